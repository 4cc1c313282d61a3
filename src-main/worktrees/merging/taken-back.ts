import { hash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Change } from '../../../src-shared/log/runs';
import { paced } from '../../common/pacing';
import { streamBlobs } from '../git/blobs';
import {
  committedFiles,
  convertedFiles,
  readFromGit,
  repositoryFinder,
  sparseFiles,
  stagedFiles,
} from '../git/committed';
import { differenceOf, type Edit, isSameVersion, type Version } from '../git/differences';
import { gone } from '../git/git';
import { gitDirOf } from '../git/git-dir';
import { inspectRepository, untouchedFiles } from '../git/inspect-repository';
import { editsOf } from '../git/trees';
import { isRepository } from '../layout';
import { onDisk, shown, statOf, toText, type GitPath, type Layout } from '../paths';
import type { Store } from '../store/store';
import type { Question } from '../worktrees';
import { dropsUsersSide } from './dropped-side';
import type { Lines } from './hunks';
import { isSameText, reversesAnEdit, splitLines, withoutEdit } from './line-edits';
import { fileMovesOf } from './moves';

const SMALL_BYTES = 256 * 1024;

export interface Subject extends Question {
  store: Store;
  /** The worktree, and the user's folder that it is a copy of. */
  layout: Layout;
  original: string;
}

/** An edit to a file that differed from its committed version, and so may hold the user's uncommitted work. */
interface Suspect extends Edit {
  isBinary: boolean;
  /** The file's path within its own repository. */
  name: GitPath;
  committed: Version | null;
  /** Whether `to` is the version at the path to which the change moved the file. */
  isMoved?: boolean;
}

/** A repository in the user's folder, or the folder itself if it is a plain one. */
interface UsersRepository {
  dir: string;
  hasGit: boolean;
  isTop: boolean;
}

/** Returns the paths at which a change reverses work that the user has not committed. */
export async function takenBack(subject: Subject): Promise<GitPath[]> {
  const { store, original, change, head, mayBeReset, settles } = subject;
  const { edits, counts } = await differenceOf(store, change);
  if (edits.length === 0) return [];
  if (!existsSync(original)) throw gone(original);
  const repositoryOf = repositoryFinder(original);
  const all = edits.map((edit, at) => ({ ...edit, isBinary: counts[at]?.[0] === '-' }));
  const groups: { repository: UsersRepository; suspects: Suspect[]; found: Suspect[] }[] = [];
  for (const [top, group] of Map.groupBy(all, ({ path }) => repositoryOf(path))) {
    const dir = join(original, toText(top));
    const hasGit = isRepository(dir);
    // In a plain folder every file is uncommitted, so deleting one is ordinary work, unless `git clean` did it.
    const isJudged = hasGit || mayBeReset;
    if (!isJudged && !settles) continue;
    const files = hasGit ? await committedFiles(dir, top ? undefined : head) : new Map<GitPath, Version>();
    const sparse = await sparseFiles(dir);
    const suspects = group.flatMap((edit) => {
      const name = edit.path.slice(top.length);
      if (!edit.from && sparse.has(name)) return [];
      const committed = files.get(name) ?? null;
      return isClean(original, edit, committed) ? [] : [{ ...edit, name, committed }];
    });
    if (suspects.length === 0) continue;
    const repository = { dir, hasGit, isTop: top === '' };
    groups.push({ repository, suspects, found: isJudged ? await judge(subject, repository, suspects) : [] });
  }

  const found = groups.flatMap((group) => group.found);
  const moves = settles || found.some(({ to }) => !to) ? await fileMovesOf(store, change) : new Map<GitPath, GitPath>();
  const results = new Map(edits.map(({ path, to }) => [path, to]));
  const followed = (suspect: Suspect): Suspect => {
    const to = results.get(moves.get(suspect.path) ?? '');
    return to ? { ...suspect, to, isMoved: true } : suspect;
  };
  const paths = new Set(found.map(({ path }) => path));
  // A move excuses a deletion, unless that move itself takes back a move of the user's.
  const moved = new Set([...moves].flatMap(([from, to]) => (paths.has(to) ? [] : from)));
  for (const group of groups) {
    // A file that was moved is not deleted, but what arrived must still hold the user's work.
    const arrived = group.found.filter(({ path }) => moved.has(path)).map(followed);
    for (const { path } of arrived) paths.delete(path);
    if (arrived.length > 0) for (const { path } of await judge(subject, group.repository, arrived)) paths.add(path);
    for (const path of await droppedInConflicts(subject, group.repository, group.suspects.map(followed)))
      paths.add(path);
  }
  return [...paths];
}

function blobId(content: string): string {
  return hash('sha1', Buffer.from(`blob ${content.length}\0${content}`, 'latin1'));
}

/** Whether the edit started from the committed file. Most edits do, and this check starts no process. */
function isClean(original: string, { path, from, to }: Edit, committed: Version | null): boolean {
  if (!from || !committed) return from === committed;
  if (from.mode !== committed.mode && to?.mode === committed.mode) return false;
  if (from.id === committed.id) return true;
  const stats = statOf(onDisk(original, path));
  if (!stats?.isFile() || stats.size > SMALL_BYTES || (stats.mode & 0o400n) === 0n) return false;
  const content = readFileSync(onDisk(original, path), 'latin1');
  return blobId(content) === from.id && blobId(content.replaceAll('\r\n', '\n')) === committed.id;
}

/** Reads these versions from the store and from the user's repository in `dir`, and returns a lookup of their lines. */
async function readLines(
  store: Store,
  dir: string,
  { inStore, inGit }: Record<'inStore' | 'inGit', (Version | null)[]>,
): Promise<(version: Version | null) => Lines> {
  const lines = new Map<string, Lines>();
  const unread = (versions: (Version | null)[]): string[] =>
    [...new Set(versions.flatMap((version) => version?.id ?? []))].filter((id) => !lines.has(id));
  const blobs = unread(inStore).map((id) => ({ id }));
  await streamBlobs(store, blobs, async ({ id }, parts) => {
    lines.set(id, splitLines(Buffer.concat(await Array.fromAsync(parts)).toString('latin1')));
  });
  for (const [id, content] of await readFromGit(dir, unread(inGit))) lines.set(id, splitLines(content));
  return (version) => (version && lines.get(version.id)) ?? [];
}

/** Returns the edits that agents have made to these files, the latest first. */
async function agentsEdits({ store, layout, byAgents }: Subject, paths: readonly GitPath[]): Promise<Edit[]> {
  const names = new Set(paths.map((path) => shown(layout, path)));
  const wanted = new Set(paths);
  const edits = await Promise.allSettled(
    byAgents.toReversed().map(async (change) => {
      const own = change.paths && new Set(change.paths.filter((path) => names.has(path)));
      const all = own?.size === 0 ? [] : await editsOf(store, change);
      return all.filter(({ path }) => wanted.has(path) && (own?.has(shown(layout, path)) ?? true));
    }),
  );
  // A change whose trees were dropped cannot be told from the user's work, and so counts as theirs.
  return edits.flatMap((each) => (each.status === 'fulfilled' ? each.value : []));
}

async function judge(
  subject: Subject,
  { dir, hasGit, isTop }: UsersRepository,
  suspects: readonly Suspect[],
): Promise<Suspect[]> {
  const { store, layout, mayBeReset } = subject;
  const paths = suspects.map(({ path }) => path);
  const history = Map.groupBy(await agentsEdits(subject, paths), ({ path }) => path);
  const index = hasGit ? await stagedFiles(dir) : new Map<GitPath, Version>();
  const found: Suspect[] = [];
  const unclear: (Suspect & { users: Version; mixed: Edit[]; saved: Version[] })[] = [];

  for (const suspect of suspects) {
    const { path, name, from, to, committed } = suspect;
    // Undoing the agents' edits in turn leaves the user's version. Edits that the user has built on go into `mixed`.
    let users = from;
    const mixed: Edit[] = [];
    for (const edit of history.get(path) ?? []) {
      if (mixed.length === 0 && isSameVersion(users, edit.to)) users = edit.from;
      else if (users && edit.to && edit.from && !isSameVersion(users, edit.from)) mixed.push(edit);
    }
    // `git restore` goes back to what is staged, and `git stash` to what is committed.
    const saved = [committed, index.get(name)].filter((version) => !!version);
    if (isSameVersion(users, committed)) continue;
    if (!users) {
      if (!from) found.push(suspect);
    } else if (!from) continue;
    else if (!to && !committed) found.push(suspect);
    // The user may have moved and edited the file, so after a reset only an identical file surely holds their work.
    else if (suspect.isMoved && !committed && mayBeReset && to?.id !== from.id) found.push(suspect);
    else if (to && saved.some(({ mode }) => mode === to.mode && mode !== users.mode && mode !== from.mode))
      found.push(suspect);
    else if (mixed.length === 0 && saved.some(({ id }) => id === to?.id && id !== users.id && id !== from.id))
      found.push(suspect);
    else if (saved.some(({ id }) => id !== users.id)) unclear.push({ ...suspect, users, mixed, saved });
  }
  if (unclear.length === 0) return found;

  const hasAttributes = index.keys().some((path) => path.endsWith('.gitattributes'));
  const names = unclear.map(({ name }) => name);
  const converted = hasAttributes ? await convertedFiles(dir, names) : new Set();
  const { opaque = [], text = [] } = Object.groupBy(unclear, ({ name, isBinary }) =>
    isBinary || converted.has(name) ? 'opaque' : 'text',
  );
  // Git's filters are programs, and are never run here. Each index tells which files are still as git wrote them.
  const untouched = (root: string, gitDir: string): Promise<Map<GitPath, string>> =>
    inspectRepository(store, { root, gitDir }, untouchedFiles);
  const runsGit = join(layout.root, '.git');
  const mayAskRun = isTop && mayBeReset && opaque.length > 0 && statOf(runsGit)?.isDirectory();
  const ofRun = mayAskRun ? await untouched(layout.root, runsGit) : null;
  // No index tells what a file held before it was moved, so after a reset a moved file that differs counts as deleted.
  const isGone = ({ from, to, isMoved }: Suspect): boolean => !to || (!!isMoved && mayBeReset && to.id !== from?.id);
  const doubted = opaque.filter((each) => isGone(each) || each.saved.some(({ id }) => id === ofRun?.get(each.name)));
  const ofUser = doubted.length > 0 ? await untouched(dir, gitDirOf(dir)) : null;
  for (const suspect of doubted) {
    const { name, committed } = suspect;
    if (ofUser?.get(name) !== (isGone(suspect) ? committed?.id : ofRun?.get(name))) found.push(suspect);
  }

  const linesOf = await readLines(store, dir, {
    inStore: text.flatMap(({ users, from, to, mixed }) => [
      users,
      from,
      to,
      ...mixed.flatMap((edit) => [edit.from, edit.to]),
    ]),
    inGit: text.flatMap(({ saved }) => saved),
  });
  for (const suspect of text) {
    const { from, to, committed, mixed, saved } = suspect;
    const users = mixed.reduce(
      (lines, edit) => withoutEdit(lines, { before: linesOf(edit.from), after: linesOf(edit.to) }),
      linesOf(suspect.users),
    );
    const versions = { users, before: linesOf(from), after: linesOf(to) };
    const isTaken = to
      ? await paced(() => saved.some((version) => reversesAnEdit({ ...versions, saved: linesOf(version) }, mayBeReset)))
      : !isSameText(users, linesOf(committed));
    if (isTaken) found.push(suspect);
  }
  return found;
}

/** Returns what an author's earlier change did to each file, by the path at which the folder now has the file. */
async function authorsEdits(store: Store, earlier: Change, folder: string): Promise<Map<GitPath, Edit>> {
  const edits = new Map((await editsOf(store, earlier)).map((edit) => [edit.path, edit]));
  const byAuthor = await fileMovesOf(store, earlier);
  const inFolder = await fileMovesOf(store, { base: earlier.base, result: folder });
  return new Map(
    edits.values().map((edit) => {
      const to = edit.to ?? edits.get(byAuthor.get(edit.path) ?? '')?.to ?? null;
      return [inFolder.get(edit.path) ?? edit.path, { ...edit, to }];
    }),
  );
}

/** Returns the files in which the author, settling a conflict, left out what the user had done since the run began. */
async function droppedInConflicts(
  subject: Subject,
  { dir }: UsersRepository,
  suspects: readonly Suspect[],
): Promise<GitPath[]> {
  const { store, change, settles } = subject;
  if (!settles) return [];
  const dropped: GitPath[] = [];
  for (const earlier of settles.changes) {
    const own = await authorsEdits(store, earlier, change.base);
    for (const { path, from, to, committed, isBinary } of suspects) {
      const authors = own.get(path);
      if (!authors || from?.id === authors.from?.id || from?.id === to?.id || (!from && committed)) continue;
      const byAgents = await agentsEdits({ ...subject, byAgents: settles.byAgents }, [path, authors.path]);
      if (isBinary) {
        if (!byAgents.some((edit) => edit.to?.id === from?.id)) dropped.push(path);
        continue;
      }
      const inStore = [{ from, to }, authors, ...byAgents].flatMap((edit) => [edit.from, edit.to]);
      const linesOf = await readLines(store, dir, { inStore, inGit: [committed] });
      const others = [...byAgents, ...(committed ? [{ from: authors.from, to: committed }] : [])];
      const isDropped = await paced(() =>
        dropsUsersSide({
          base: linesOf(authors.from),
          authors: linesOf(authors.to),
          folders: linesOf(from),
          settled: linesOf(to),
          others: others.map((edit) => ({ before: linesOf(edit.from), after: linesOf(edit.to) })),
        }),
      );
      if (isDropped) dropped.push(path);
    }
  }
  return dropped;
}
