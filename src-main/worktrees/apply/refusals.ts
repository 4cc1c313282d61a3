import type { BigIntStats } from 'node:fs';
import { dirname } from 'node:path';
import { codeOf, messageOf } from '../../../src-shared/problem';
import { isHeld } from '../../common/held-files';
import { whyUnfit } from '../../common/path-names';
import type { Platform } from '../../common/platform';
import type { Edit } from '../git/differences';
import { shown, toText, type GitPath, type Layout } from '../paths';

/** The system will not let one file or folder be read, replaced or made. */
export class Refusal extends Error {
  readonly path: GitPath;

  /** `why` goes on from the file's name, and ends with the cure. */
  constructor(path: GitPath, why: string) {
    super(why);
    this.path = path;
  }
}

/** Returns a refusal for an error that is about the file at `path`, and any other error as it is. */
export function refusalOf(error: unknown, path: GitPath, platform: Platform): unknown {
  const code = codeOf(error);
  if (isHeld(error, platform))
    return new Refusal(path, `is open in another program, or you may not change it (${code}). Close it there`);
  if (code === 'EBUSY') return new Refusal(path, 'is in use, or has something mounted on it (EBUSY). Release it');
  if (code !== 'EPERM') return error;
  const cure = platform === 'darwin' ? 'Unlock it in Finder, under Get Info' : 'Unlock it';
  return new Refusal(path, `or its folder is locked against changes (EPERM). ${cure}`);
}

export function linkRefusal(error: unknown, path: GitPath, platform: Platform): unknown {
  if (!['EPERM', 'ENOSYS', 'ENOTSUP', 'EISDIR'].includes(codeOf(error) ?? '')) return error;
  const cure = platform === 'win32' ? 'Turn on Developer Mode, or leave' : 'Leave';
  return new Refusal(path, `is a symbolic link, which cannot be made here. ${cure} it out of what you land`);
}

/** Throws for what Windows is sure to refuse, before any file has been touched. */
export function requireWritable(
  targets: readonly (Edit & { stats: BigIntStats | undefined })[],
  platform: Platform,
): void {
  if (platform !== 'win32') return;
  for (const { path, from, stats } of targets) {
    const fault = !from && whyUnfit(toText(path), platform);
    if (fault) throw new Refusal(path, `cannot be made: ${fault}. Have it renamed, or leave it out of what you land`);
    // Perforce and others mark in this way the files that are not to be edited, so the mark is not simply cleared.
    if (stats?.isFile() && (stats.mode & 0o200n) === 0n)
      throw new Refusal(path, 'is read-only. Clear Read-only in its Properties');
  }
}

/** Gives the cause of a failed write, and its cure up to the words "and land again". */
export function describeFailure(error: unknown, layout: Layout, stagingName: string): string {
  if (error instanceof Refusal) return `${shown(layout, error.path)} ${error.message},`;
  // The system's message names a staged file, so a lack of permission names the user's folder instead.
  const paths =
    error instanceof Error && codeOf(error) === 'EACCES'
      ? ['dest', 'path'].map((key): unknown => Reflect.get(error, key))
      : [];
  const own = paths.find((path) => typeof path === 'string' && !path.includes(stagingName));
  const why =
    typeof own === 'string' ? `you have no permission to write in ${dirname(own)} (EACCES)` : messageOf(error);
  return `${layout.dir} could not be written: ${why}. Fix that`;
}
