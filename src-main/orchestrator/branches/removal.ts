import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { removeFileSync } from '../../common/held-files';
import { readJsonObject } from '../../storage/json-file';
import { namesIn, removeAll, writeWholeSynced } from '../../worktrees/files';
import { branchesFolder } from '../../worktrees/home';
import { asUser } from '../projects/as-user';
import type { Place } from './places';

const SUFFIX = '.remove';

const noteSchema = z.object({
  name: z.string(),
  dir: z.string(),
  root: z.string(),
  checkout: z.string(),
  /** The commit at which Muster made the branch, if the branch is to go too. */
  madeAt: z.string().optional(),
});

function noteFile(home: string, id: string): string {
  return join(branchesFolder(home), id + SUFFIX);
}

/**
 * Notes that a conversation's worktree is to be removed, even after a crash. A worktree has this note while it is being
 * made or removed, and none is ever removed without it.
 */
export async function noteRemoval(home: string, id: string, place: Place, madeAt?: string): Promise<void> {
  await mkdir(branchesFolder(home), { recursive: true });
  await writeWholeSynced(noteFile(home, id), JSON.stringify(noteSchema.parse({ ...place, madeAt })));
}

export function isNoted(home: string, id: string): boolean {
  return existsSync(noteFile(home, id));
}

export function cancelRemoval(home: string, id: string): void {
  removeFileSync(noteFile(home, id));
}

/** Returns the conversations that have such a note, each with its folder. */
export function notedRemovals(home: string): { id: string; dir: string }[] {
  const ids = namesIn(branchesFolder(home)).flatMap((name) =>
    name.endsWith(SUFFIX) ? name.slice(0, -SUFFIX.length) : [],
  );
  return ids.map((id) => ({ id, dir: noteSchema.parse(readJsonObject(noteFile(home, id))).dir }));
}

/** Carries out the note, if there is one. The caller holds the conversation's lock. */
export async function removeNoted(home: string, id: string): Promise<void> {
  if (!isNoted(home, id)) return;
  const { name, root, checkout, madeAt } = noteSchema.parse(readJsonObject(noteFile(home, id)));
  await removeAll(join(branchesFolder(home), id));
  if (existsSync(checkout)) {
    // Git may never have known the worktree, or the user may have pruned it. The branch stays if it has moved on.
    await asUser(checkout, undefined, async (git) => {
      await git(['worktree', 'remove', '--force', '--force', root], { exitCodes: [0, 128] });
      if (!madeAt) return;
      const { stdout } = await git(['for-each-ref', '--format=%(objectname)%(worktreepath)', `refs/heads/${name}`], {
        exitCodes: [0, 128],
      });
      if (stdout.trim() === madeAt) await git(['update-ref', '-d', `refs/heads/${name}`, madeAt]);
    });
  }
  cancelRemoval(home, id);
}
