import type { BigIntStats } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { type ManagedFolder, withFiles } from '../apply/landing';
import { fields } from '../git/git';
import { editsOf, graft } from '../git/trees';
import { isContent, located, prober, shown, toBytes, toText, type GitPath } from '../paths';
import { walk } from '../walk';
import type { CommandChange, Tree } from '../worktrees';
import { isCache } from './ignored-kinds';
import { ALWAYS_IGNORED } from './listing';
import { projectIndex } from './project-snapshot';

/** An ignored file that a command names is kept for Undo up to this size. */
const LARGEST_NAMED = 10 * 2 ** 20;
/** Files get their times from a clock that lags behind the real one by up to this much. */
const CLOCK_TICK_MS = 20;
const REPORT = /\.(html?|pdf|md|txt|[ct]sv|svg|png|jpe?g|docx|xlsx|pptx|ipynb)$/i;
const REPORTS = { listed: 20, searchedInEachFolder: 2000 };

/** Not every file system knows when a file was made. */
function bornAt({ birthtimeMs, mtimeMs }: BigIntStats): number {
  return Number(birthtimeMs || mtimeMs);
}

/** Snapshots a project before a command. The function that it returns tells what has changed since. */
export async function beforeCommand(
  folder: ManagedFolder,
  named: readonly string[],
  locked: () => readonly string[],
  signal: AbortSignal,
): Promise<(folder: ManagedFolder) => Promise<CommandChange>> {
  const since = Date.now();
  const keepable = (paths: readonly GitPath[]): GitPath[] => {
    const probe = prober(folder.layout.root);
    return paths.filter((path) => !probe(path)?.isDirectory() && (probe(path)?.size ?? 0) <= LARGEST_NAMED);
  };
  const include = keepable(located(folder.layout, named));
  const [before, unread] = await withFiles(folder, async () => [await folder.take(include), locked()] as const, signal);
  // The command may destroy the only other copy of a file.
  await folder.store.sync();
  // A file that was made before the next tick would seem older than the snapshot, and so be left out of the change.
  await delay(Math.min(CLOCK_TICK_MS, Math.max(0, since + CLOCK_TICK_MS - Date.now())));
  return async () => {
    const [after, ignored] = await withFiles(
      folder,
      async () => [await folder.take(keepable(include)), await ignoredTops(folder)] as const,
    );
    // A file that was locked has an old version in the first snapshot, and Undo must not put that back.
    const base = await graft(folder.store, before, after, located(folder.layout, unread));
    return {
      ...(await reallyChanged(folder, base, after, since)),
      reports: await findReports(folder, ignored, since),
    };
  };
}

/** A change to the ignore rules makes files enter and leave the snapshots, although nobody has touched them. */
async function reallyChanged(
  { store, layout }: ManagedFolder,
  before: Tree,
  after: Tree,
  since: number,
): Promise<Omit<CommandChange, 'reports'>> {
  const probe = prober(layout.root);
  const edits = await editsOf(store, { base: before, result: after });
  const left = edits.filter(({ path, to }) => !to && isContent(probe(path))).map(({ path }) => path);
  const stillThere = new Set(left);
  const moved = new Set(edits.flatMap(({ path, from }) => (from && !stillThere.has(path) ? [from.id] : [])));
  const entered: GitPath[] = [];
  const older: string[] = [];
  for (const { path, from, to } of edits) {
    const stats = !from && to && !moved.has(to.id) && probe(path);
    if (!stats) continue;
    if (Number(stats.ctimeMs) < since) entered.push(path);
    else if (bornAt(stats) < since) older.push(shown(layout, path));
  }
  return { base: await graft(store, before, after, entered), result: await graft(store, after, before, left), older };
}

/** The files and folders that the snapshot just taken leaves out. */
async function ignoredTops({ store, layout }: ManagedFolder): Promise<string[]> {
  const args = ['ls-files', '-z', '--others', '--directory', ...ALWAYS_IGNORED.map((name) => `--exclude=${name}`)];
  const { stdout } = await store.git(args, { on: projectIndex(store, layout) });
  return [...fields(stdout)].map((path) => toText(path).replace(/\/$/, ''));
}

async function findReports(
  { store, layout }: ManagedFolder,
  tops: readonly string[],
  since: number,
): Promise<string[]> {
  const hidden = store.home.pathsIn(layout.root);
  const mayHoldReports = ({ name, path }: { name: string; path: string }): boolean =>
    !isCache(name) && name !== '.git' && !ALWAYS_IGNORED.includes(name) && !hidden.has(toBytes(path));
  const reports: string[] = [];
  for (const top of tops) {
    let searched = 0;
    for await (const { path, name, stats } of walk(layout.root, top, mayHoldReports)) {
      if (++searched > REPORTS.searchedInEachFolder) break;
      if (stats.isFile() && stats.mtimeMs >= since && REPORT.test(name)) reports.push(path);
    }
  }
  // A coverage report has a page for each source file, and the one to open lies at its top.
  const rank = (path: string): number => path.split('/').length - Number(/(^|\/)index\.html$/.test(path)) / 2;
  return reports
    .toSorted((a, b) => rank(a) - rank(b))
    .slice(0, REPORTS.listed)
    .map((path) => shown(layout, toBytes(path)));
}
