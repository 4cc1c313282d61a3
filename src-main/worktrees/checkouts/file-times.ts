import { execFile } from 'node:child_process';
import { lstatSync, lutimesSync, type Stats } from 'node:fs';
import { promisify } from 'node:util';
import { paced } from '../../common/pacing';
import { fields } from '../git/git';
import { editsOf } from '../git/trees';
import { onDisk, parentsOf, type GitPath } from '../paths';
import type { Store, Tracked } from '../store/store';
import type { Tree } from '../worktrees';

/** A file system's clock lags the process's by up to a tick. */
const CLOCK_LAG_MS = 20;

/** A snapshot of the user's folder, and when it began, in milliseconds since 1970. */
export interface TimedSnapshot {
  tree: Tree;
  at: number;
}

export interface Alignment {
  /** The worktree, whose index holds `tree`. */
  on: Tracked;
  tree: Tree;
  original: string;
  latest: TimedSnapshot;
  /** If false, only the files that differ are looked at, which is enough where there is no build to reuse. */
  everyFile: boolean;
}

/**
 * Build tools tell by file times what to build again. A file that is the same as the user's gets their time, so that
 * their build output serves. Any other is made newer than all of that output, so that none of it is taken for current.
 */
export async function alignTimes(store: Store, { on, tree, original, latest, everyFile }: Alignment): Promise<void> {
  const edits = tree === latest.tree ? [] : await editsOf(store, { base: latest.tree, result: tree });
  const differing = new Set(edits.flatMap(({ path }) => [...parentsOf(path), path]));
  const paths = new Set(differing);
  if (everyFile) {
    for (const path of fields((await store.git(['ls-files', '-z'], { on })).stdout)) {
      for (const each of [...parentsOf(path), path]) paths.add(each);
    }
  }
  const now = Date.now();
  let retimed = 0;
  const align = (path: GitPath): void => {
    const own = isReached(on.root, path, differing) ? statAt(on.root, path) : undefined;
    const theirs = statAt(original, path);
    if (!own) return;
    const isSame = theirs && !differing.has(path) && theirs.ctimeMs < latest.at - CLOCK_LAG_MS;
    // Python keeps whole seconds, and would take another file of the same second and size for the user's.
    const time = isSame ? theirs.mtimeMs : Math.max(now, Math.min(nextSecond(theirs?.mtimeMs ?? 0), now + 1000));
    if (Math.abs(own.mtimeMs - time) < 1) return;
    lutimesSync(onDisk(on.root, path), own.atimeMs / 1000, time / 1000);
    retimed++;
  };
  for (const path of paths) await paced(() => align(path));
  // Git would otherwise read each of these files again at every capture, and write it again at the next checkout.
  if (everyFile && retimed > 0) await store.git(['update-index', '-q', '--refresh'], { on, exitCodes: [0, 1] });
}

/** Whether the path is reached through folders alone. Only where the trees differ can a link stand for a folder. */
function isReached(root: string, path: GitPath, differing: ReadonlySet<GitPath>): boolean {
  return !differing.has(path) || parentsOf(path).every((parent) => statAt(root, parent)?.isDirectory());
}

function nextSecond(milliseconds: number): number {
  return Math.floor(milliseconds / 1000) * 1000 + 1001;
}

function statAt(root: string, path: GitPath): Stats | undefined {
  try {
    return lstatSync(onDisk(root, path), { throwIfNoEntry: false });
  } catch {
    // A file stands where the path has a folder, or the user cannot read the folder.
    return undefined;
  }
}

/**
 * Whether anything in a mounted folder of the user's is newer than the file `stamp`. Only Linux mounts folders, and its
 * `find` is many times quicker than a walk from here. Looking at folders alone finds all but files rewritten in place.
 */
export async function changedSince(folder: string, stamp: string, { foldersOnly = false } = {}): Promise<boolean> {
  const args = [folder, ...(foldersOnly ? ['-type', 'd'] : []), '-newer', stamp, '-print', '-quit'];
  // A file that vanishes under `find` fails it, and is a change too.
  return promisify(execFile)('find', args).then(
    ({ stdout }) => stdout !== '',
    () => true,
  );
}
