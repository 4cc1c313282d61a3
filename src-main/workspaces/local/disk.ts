import { closeSync, constants, existsSync, lstatSync, openSync, readlinkSync, realpathSync, type Stats } from 'node:fs';
import { mkdir, open, rename } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { codeOf, ProblemError } from '../../../src-shared/problem';
import { draftName } from '../../common/drafts';
import { removeFile, whenReleased } from '../../common/held-files';
import { THIS_PLATFORM, type Platform } from '../../common/platform';
import type { ReadResult } from '../file-operations';
import type { Resolved } from './paths';

const DESCRIPTORS = '/proc/self/fd';
/** An overlay is reached through the process that mounted it. A descriptor's link omits this prefix. */
const ANOTHER_NAMESPACE = /^\/proc\/\d+\/root(?=\/)/;
const namesDescriptors = THIS_PLATFORM === 'linux' && existsSync(DESCRIPTORS);

const CAUSES: Record<string, string> = {
  EACCES: 'its permissions forbid it',
  EPERM: 'its permissions forbid it, or another program holds it',
  EBUSY: 'another program holds it',
  ENOTDIR: 'part of its path is a file, not a folder',
  ENAMETOOLONG: 'its name is too long',
  ENOSPC: 'the disk is full',
  EROFS: 'the disk is read-only',
  ELOOP: 'it has just become a link',
};

function explain(error: unknown, verb: string, file: Resolved): unknown {
  const cause = CAUSES[codeOf(error) ?? ''];
  return cause ? new ProblemError(`Cannot ${verb} ${file.path}: ${cause}.`) : error;
}

/**
 * Runs `act` in a checked folder. File tools run outside the sandbox, and a run's background process could swap the
 * folder for a link. On Linux a descriptor holds the folder, which closes that gap. Elsewhere it is only checked again.
 */
async function inFolder<Value>(dir: string, act: (held: string) => Promise<Value>): Promise<Value> {
  using opened = new DisposableStack();
  const held = namesDescriptors
    ? `${DESCRIPTORS}/${opened.adopt(openSync(dir, constants.O_RDONLY | constants.O_DIRECTORY), closeSync)}`
    : dir;
  const found = namesDescriptors ? readlinkSync(held) : realpathSync.native(held);
  // HFS+ stores a new folder's accents apart from their letters, however they were given.
  if (found.normalize() !== dir.replace(ANOTHER_NAMESPACE, '').normalize()) throw moved(dir);
  return await act(held);
}

/** Returns null when nothing is there. Throws for anything but a file or a folder: reading a pipe would never end. */
export function statOf(file: Resolved): Stats | null {
  let stats: Stats | undefined;
  try {
    stats = lstatSync(file.real, { throwIfNoEntry: false });
  } catch (error) {
    throw explain(error, 'open', file);
  }
  if (!stats || stats.isFile() || stats.isDirectory()) return stats ?? null;
  throw new ProblemError(`${file.path} is a pipe, a socket or a device, not a regular file.`);
}

export function moved(path: string): ProblemError {
  return new ProblemError(`${path} moved while it was in use. Try again.`);
}

export async function readPart(file: Resolved, offset: number, length: number): Promise<ReadResult['content']> {
  const stats = statOf(file);
  if (!stats) return null;
  if (stats.isDirectory()) {
    throw new ProblemError(`${file.path} is a folder. List its files with glob and the pattern ${file.path}/**`);
  }
  const flags = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
  try {
    await using handle = await inFolder(dirname(file.real), (held) => open(join(held, basename(file.real)), flags));
    const { size } = await handle.stat();
    return { size, bytes: await buffer(handle.createReadStream({ start: offset, end: offset + length - 1 })) };
  } catch (error) {
    throw explain(error, 'read', file);
  }
}

async function makeFolders(dir: string): Promise<void> {
  if (existsSync(dir)) return;
  await makeFolders(dirname(dir));
  await inFolder(dirname(dir), (held) => mkdir(join(held, basename(dir)), { recursive: true }));
}

/**
 * Writes by rename, so that a reader never sees half a file and a hard link's other names keep their bytes.
 * `writeWhole` cannot do this: it resolves the path again, and so would follow a link that a run had planted since the
 * check.
 */
export async function replaceFile(file: Resolved, bytes: Uint8Array, platform: Platform): Promise<void> {
  try {
    const old = statOf(file);
    if (platform === 'win32' && old?.isFile() && (old.mode & 0o200) === 0)
      throw new ProblemError(
        `Cannot write ${file.path}: it is marked read-only, and Windows does not replace such a file.`,
      );
    await makeFolders(dirname(file.real));
    await inFolder(dirname(file.real), async (held) => {
      const name = draftName();
      const draft = join(held, name);
      try {
        await writeDraft(draft, bytes, old);
        if (old && file.upper) await syncBeneathOverlay(join(dirname(file.upper), name));
        await whenReleased(() => rename(draft, join(held, basename(file.real))), platform);
      } catch (error) {
        await removeFile(draft);
        throw error;
      }
    });
  } catch (error) {
    throw explain(error, 'write', file);
  }
}

/** An overlay is mounted so that it syncs nothing. */
async function syncBeneathOverlay(path: string): Promise<void> {
  await using file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  await file.datasync();
}

async function writeDraft(path: string, bytes: Uint8Array, old: Stats | null): Promise<void> {
  await using file = await open(path, 'wx', old ? 0o600 : 0o666);
  await file.writeFile(bytes);
  if (!old) return;
  // Only root can give a file away, and some disks have no owners or modes at all.
  await file.chown(old.uid, old.gid).catch(() => undefined);
  await file.chmod(old.mode & 0o777).catch(() => undefined);
  // A power cut must not leave an empty file in the old one's place.
  await file.datasync();
}
