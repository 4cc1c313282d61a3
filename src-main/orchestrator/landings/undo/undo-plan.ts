import {
  type Choices,
  type FilePreview,
  type Part,
  pathsOf,
  type Recorded,
  redoable,
  type Target,
  workOfTurn,
} from '../../../../src-shared/log/record';
import { quotedName } from '../../../../src-shared/log/run-names';
import { landedInProject } from '../../../../src-shared/log/runs';
import { ProblemError } from '../../../../src-shared/problem';
import type { ProjectFolder, Reversal, Tree } from '../../../worktrees/worktrees';
import type { Journal } from '../../conversation/journal';
import { namedWrites, unaccounted } from '../../conversation/main-agent/named-writes';
import type { OpenProject } from '../../projects/open-project';
import type { Workspaces } from '../../runs/work/workspaces';
import { rivalsOf } from '../landing-receipt';

/** An undo or a redo that has not been applied to the folder yet. */
export interface Plan {
  turnId: string;
  /** This is null when the plan covers a whole turn. */
  runId: string | null;
  /** The parent in whose worktree the plan is written, or null for the project. */
  destination: string | null;
  /** The parts of landings and edits that the plan undoes or redoes. */
  parts: Part[];
  reversal: Reversal;
  /** For a redo, this is the id of the undo that it reverses. */
  undoId?: string;
  /** The files that changed during a command but may have been changed by someone else, each with that command. */
  doubts: Map<string, string>;
  /** The files that the user has chosen by name. */
  named: Set<string>;
  /** For a redo, this is the branch on which the work was undone. */
  branch?: string;
  /** Whether the run's work that still waits is given up too, as when another attempt takes its place. */
  givesUp?: boolean;
}

interface Uses {
  journal: Journal;
  project: OpenProject;
  workspaces: Workspaces;
}

/** With `all`, the plan covers every file, as a preview does. */
type Wish = Choices | 'all';

function choiceFor(wish: Wish, path: string): Choices[string] | undefined {
  if (wish === 'all') return 'undo';
  return Object.hasOwn(wish, path) ? wish[path] : undefined;
}

function narrowed(parts: readonly Part[], wish: Wish, doubts: Plan['doubts']): Part[] {
  const isChosen = (path: string): boolean =>
    (choiceFor(wish, path) ?? (doubts.has(path) ? 'keep' : 'undo')) !== 'keep';
  return parts.flatMap(({ id, paths }) => {
    const taken = paths.filter(isChosen);
    return taken.length > 0 || paths.length === 0 ? [{ id, paths: taken }] : [];
  });
}

function toRestore(wish: Wish): string[] {
  return wish === 'all' ? [] : Object.keys(wish).filter((path) => wish[path] === 'restore');
}

export function planUndo(uses: Uses, target: Target, wish: Wish = {}): Plan {
  const { journal } = uses;
  const entries = 'runId' in target ? undoableOfRun(journal, target) : undoableOfTurn(journal, target.turnId);
  const doubts = new Map(entries.flatMap((entry) => doubtsOf(uses, entry)));
  const whole = entries.map(({ id, files }) => ({ id, paths: pathsOf(files) }));
  const parts = narrowed(whole, wish, doubts);
  const chosen = new Map(parts.map(({ id, paths }) => [id, paths]));
  const reverses = entries.toReversed().flatMap(({ id, kind, change }) => {
    const paths = chosen.get(id);
    return paths ? [{ change, paths, followsRenames: kind === 'landing' }] : [];
  });
  return {
    ...subjectOf(uses, target, entries.at(-1)),
    parts,
    reversal: { reverses, restore: toRestore(wish) },
    doubts,
    named: namedIn(wish),
  };
}

export function planRedo(uses: Uses, target: Target, wish: Wish = {}): Plan {
  const { journal } = uses;
  const undo = redoable(journal.record, target);
  if (!undo) throw new ProblemError('There is no undo to redo here.');
  const parts = narrowed(undo.notRedone, wish, new Map());
  for (const run of runsIn(journal, parts).map((id) => journal.run(id))) {
    const chosen = rivalsOf(journal, run).find(({ landed }) => landed.length > 0);
    if (chosen) throw new ProblemError(`Another attempt at ${quotedName(chosen)} has landed since. Undo that first.`);
  }
  // The undo may have followed a file to a new name, so the redo goes by the files that were not chosen.
  const left = pathsIn(undo.parts ?? []).difference(pathsIn(parts));
  // If a file also holds work that is not being redone, each chosen part of that file is redone separately.
  const own = new Set(parts.map(({ id }) => id));
  const shared = pathsIn(undo.parts?.filter(({ id }) => !own.has(id)) ?? []).intersection(pathsIn(parts));
  const paths = pathsOf(undo.written).filter(
    (path) => !left.has(path) && !shared.has(path) && choiceFor(wish, path) !== 'keep',
  );
  const singly = parts.flatMap((part) =>
    journal.record
      .filter(({ id }) => id === part.id)
      .map(({ change }) => ({
        change: { base: change.result, result: change.base },
        paths: part.paths.filter((path) => shared.has(path)),
        followsRenames: false,
      })),
  );
  const reverses = [{ change: undo.change, paths, followsRenames: true }, ...(shared.size > 0 ? singly : [])];
  const reversal = { reverses, restore: toRestore(wish) };
  const { id: undoId, branch } = undo;
  return { ...subjectOf(uses, target, undo), parts, reversal, undoId, branch, doubts: new Map(), named: namedIn(wish) };
}

function namedIn(wish: Wish): Set<string> {
  return new Set(wish === 'all' ? [] : Object.keys(wish).filter((path) => wish[path] !== 'keep'));
}

/**
 * Returns the parts that a plan has really dealt with. A file that had nothing to undo stays on the record, because a
 * stash or another branch may bring it back, unless the user has chosen it by name. A redo that finds its lines already
 * in the file counts as done.
 */
export function partsDone({ parts, named, undoId }: Plan, files: readonly FilePreview[]): Part[] {
  const missed = files.filter(({ outcome }) => outcome === 'gone' || (outcome === 'absent' && !undoId));
  const left = new Set(missed.map(({ path }) => path)).difference(named);
  return narrowed(parts, Object.fromEntries([...left].map((path) => [path, 'keep'])), new Map());
}

/** Returns the branch on which a redo's work was undone, if the project is on another branch now. */
export async function otherBranchOf(folder: ProjectFolder, { branch }: Plan): Promise<string | undefined> {
  return branch === ((await folder.head()) ?? branch) ? undefined : branch;
}

function pathsIn(parts: readonly Part[]): Set<string> {
  return new Set(parts.flatMap(({ paths }) => paths));
}

/** Returns the runs whose landings are among these parts. */
export function runsIn(journal: Journal, parts: readonly Part[]): string[] {
  const ids = new Set(parts.map(({ id }) => id));
  return [...new Set(journal.record.flatMap(({ id, runId }) => (ids.has(id) && runId !== null ? [runId] : [])))];
}

function subjectOf(
  { journal, workspaces }: Uses,
  target: Target,
  latest: Recorded | undefined,
): Pick<Plan, 'turnId' | 'runId' | 'destination'> {
  if (!('runId' in target)) return { turnId: target.turnId, runId: null, destination: null };
  const run = journal.run(target.runId);
  const { id, parentId, turnId } = run;
  if (!latest?.inProject && !workspaces.get(parentId)) {
    const parent = parentId === null ? 'its parent' : quotedName(journal.run(parentId));
    throw new ProblemError(`${quotedName(run)} landed in the worktree of ${parent}. Undo or discard that run instead.`);
  }
  return { turnId: latest?.turnId ?? turnId, runId: id, destination: latest?.inProject ? null : parentId };
}

function undoableOfRun(journal: Journal, { runId, entryId }: { runId: string; entryId?: string }): Recorded[] {
  const run = journal.run(runId);
  if (run.landed.length === 0)
    throw new ProblemError(`${quotedName(run)} has no landing to undo: its landing is ${run.landing.state}.`);
  const inProject = landedInProject(run);
  const entries = (inProject.length > 0 ? inProject : run.landed).filter(({ id }) => id === (entryId ?? id));
  if (entries.length === 0) throw new ProblemError(`That part of ${quotedName(run)} has already been undone.`);
  return entries;
}

/** An edit that only wrote reports has nothing to take back. */
function undoableOfTurn(journal: Journal, turnId: string): Recorded[] {
  const entries = workOfTurn(journal.record, turnId).filter(
    ({ kind, files }) => kind === 'landing' || files.length > 0,
  );
  if (entries.length === 0) throw new ProblemError('This turn has no changes in the project to undo.');
  return entries;
}

function doubtsOf(uses: Uses, entry: Recorded): [path: string, command: string][] {
  const { command, unproven = [] } = entry.kind === 'edit' && entry.isInferred ? asOfVersion1(uses, entry) : entry;
  const standing = new Set(pathsOf(entry.files));
  return unproven.filter((path) => standing.has(path)).map((path) => [path, command ?? '']);
}

/** Version 1 did not record which edits came from commands, but the last call that began before an edit tells. */
function asOfVersion1(uses: Uses, { seq, files }: Recorded): Pick<Recorded, 'command' | 'unproven'> {
  const { journal, project } = uses;
  const call = journal.all('tool_started').findLast((event) => event.runId === null && event.seq < seq);
  if (call?.name !== 'terminal') return {};
  // Version 1's record does not tell a new file from a changed one, so a named write may account for either.
  const writes = namedWrites(call.subject, project.dir).filter(({ isSure }) => isSure);
  return { command: call.subject, unproven: unaccounted(files, writes, []) };
}

/** Returns what a plan would do to the folder as it is now. */
export async function previewPlan(uses: Uses, plan: Plan): Promise<{ base: Tree; result: Tree; files: FilePreview[] }> {
  const { project, workspaces } = uses;
  const { destination, reversal, doubts } = plan;
  const branch = await otherBranchOf(project.folder(), plan);
  const include = reversal.reverses.flatMap(({ paths }) => paths);
  const base = await (await workspaces.folderOf(destination)).snapshot({ include });
  const { tree, files } = await project.folder().previewReversal(base, reversal);
  const sorted = files.toSorted((a, b) => (a.path < b.path ? -1 : 1));
  return { base, result: tree, files: sorted.map((file) => ({ ...file, during: doubts.get(file.path), branch })) };
}
