import { open } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { ProblemError } from '../../../src-shared/problem';
import { listSome } from '../../../src-shared/text';
import { isHeld, whenReleased } from '../../common/held-files';
import type { Platform } from '../../common/platform';
import { git } from '../git/git';
import { indexInfo } from '../git/trees';
import { onDisk, statOf, toText, type GitPath } from '../paths';
import type { Store, Tracked } from '../store/store';

/** Thrown where going on without a locked file would lose what it holds. */
export class HeldFiles extends ProblemError {
  constructor(paths: readonly GitPath[]) {
    const [it, is] = paths.length === 1 ? ['it', 'is'] : ['them', 'are'];
    super(`${listSome(paths.map(toText))} ${is} locked by another program. Close ${it} there, and try again.`);
  }
}

/** On Windows only a read tells whether a file is locked, since `access` opens nothing. */
async function readFirstByte(path: Buffer): Promise<void> {
  await using file = await open(path);
  await file.read(Buffer.alloc(1));
}

/** Finds the files that another program has locked. */
export async function heldAmong(root: string, paths: readonly GitPath[], platform: Platform): Promise<GitPath[]> {
  const held: GitPath[] = [];
  for (const path of platform === 'win32' ? paths : []) {
    if (!statOf(onDisk(root, path))?.isFile()) continue;
    try {
      await readFirstByte(onDisk(root, path));
    } catch (error) {
      if (isHeld(error, platform)) held.push(path);
    }
  }
  return held;
}

/** Gives locked files a moment to be released, and returns those that are not. */
export async function stillHeld(root: string, held: readonly GitPath[], platform: Platform): Promise<GitPath[]> {
  await Promise.allSettled(held.map((path) => whenReleased(() => readFirstByte(onDisk(root, path)), platform)));
  return heldAmong(root, held, platform);
}

/** Indexes locked files as the user's own git last saw them. Without that, a subagent would find them deleted. */
export async function addAsStaged(store: Store, on: Tracked, paths: readonly GitPath[]): Promise<void> {
  for (const path of paths) {
    // From the file's own folder, git finds the submodule that it may lie in.
    const { dir, base } = posix.parse(toText(path));
    const options = { cwd: join(on.root, dir), exitCodes: [0, 128] };
    const { exitCode, stdout } = await git(['cat-file', 'blob', `:./${base}`], options);
    if (exitCode !== 0) continue;
    const to = { mode: '100644', id: await store.writeObject('blob', Buffer.from(stdout, 'latin1')) };
    await store.git(['update-index', '-z', '--index-info'], { on, input: indexInfo([{ path, to }]) });
  }
}
