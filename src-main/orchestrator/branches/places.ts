import { basename, join } from 'node:path';
import type { Branch, ConversationInfo } from '../../../src-shared/conversations';
import { ProblemError } from '../../../src-shared/problem';
import { within } from '../../common/within';
import type { Roots } from '../../worktrees/copies/copy-files';
import { branchesFolder } from '../../worktrees/home';
import { layoutAt } from '../../worktrees/layout';

/** Where a conversation's branch is on the disk. */
export interface Place extends Branch, Roots {
  /** The folder of Muster's that holds the worktree, and the links to the siblings of the user's checkout. */
  holder: string;
  /** The way from `root` to `dir`, with forward slashes. */
  prefix: string;
}

/** The worktree has the name of the user's checkout, because tools such as Docker Compose go by that name. */
export function newPlace(home: string, { id, project }: ConversationInfo, checkout: string, name: string): Place {
  const holder = join(branchesFolder(home), id);
  const [root, prefix] = [join(holder, basename(checkout)), within(checkout, project) ?? ''];
  return { name, dir: join(root, prefix), holder, root, prefix, checkout };
}

function placeAround(home: string, project: string, dir: string): Omit<Place, keyof Branch> {
  const [id, , ...below] = within(branchesFolder(home), dir)?.split('/') ?? [];
  const prefix = below.join('/');
  const [root, checkout] = [layoutAt(dir, prefix).root, layoutAt(project, prefix).root];
  return { holder: join(branchesFolder(home), id ?? basename(dir)), prefix, root, checkout };
}

export function placeOf(home: string, { project, branch }: ConversationInfo): Place | null {
  return branch && { ...branch, ...placeAround(home, project, branch.dir) };
}

/** Returns what a terminal needs to know of a branch, whose worktree lies in the home that a sandbox hides. */
export function branchSurroundings(
  home: string,
  { path, dir }: { path: string; dir: string },
): { readable: string[]; checkout?: string } {
  if (dir === path) return { readable: [] };
  const { holder, checkout } = placeAround(home, path, dir);
  return { readable: [holder], checkout };
}

export function requirePlace(home: string, entry: ConversationInfo): Place {
  const place = placeOf(home, entry);
  if (!place) throw new ProblemError('This conversation has no branch of its own. Its work is in your folder already.');
  return place;
}
