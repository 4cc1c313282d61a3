import type { Change, FileChange } from '../../../../src-shared/log/changes';
import type { Start } from '../../../../src-shared/log/events';
import { pathsOf } from '../../../../src-shared/log/record';
import type { Captured, Run } from '../../../../src-shared/log/runs';
import { messageOf } from '../../../../src-shared/problem';
import { listSome } from '../../../../src-shared/text';
import type { Question, Tree, Worktree } from '../../../worktrees/worktrees';
import type { Journal } from '../../conversation/journal';
import type { OpenWorkspace } from './workspace-factory';

const RESETS =
  /\bgit\b[^\n;&|]*\b((stash|checkout|restore|reset|clean|switch|read-tree|revert|rebase)\b|apply\b.* (-R|--reverse)|show\b.*>)/;
const DELETES = /\b(rm|unlink|del|Remove-Item)\s|\s-delete\b/;

/** A run's worktree, and what it was made from. */
export interface Held {
  worktree: Worktree;
  start: Start;
  /** Whether a run that was settling a conflict finished by itself. */
  hasFinished?: boolean;
  /** Whether the run goes on in a new workspace, where it makes up for what could not be fetched. */
  goesOn?: boolean;
}

/** Returns the changes in a run's base that are not the user's: those of its ancestors and of runs it built on. */
function inheritedBy(journal: Journal, run: Run, { base, builtOn, beforeSetUp }: Start): Question['byAgents'] {
  const given = beforeSetUp ?? base;
  const parents = journal.eventsOf(run.parentId).findLast((event) => event.type === 'worktree_taken')?.start;
  // A run that was resumed after its parent had ended works from the project.
  const startedAt = journal
    .eventsOf(run.id)
    .find((event) => event.type === 'worktree_taken' && event.start.base === base);
  const parentEnd = journal
    .eventsOf(run.parentId)
    .findLast(({ type }) => type === 'run_ended' || type === 'run_started');
  const isFromProject = parentEnd?.type === 'run_ended' && parentEnd.seq < (startedAt?.seq ?? Infinity);
  const above =
    run.parentId !== null && parents && !isFromProject
      ? [...inheritedBy(journal, journal.run(run.parentId), parents), { base: parents.base, result: given }]
      : builtOn.flatMap((id) => journal.run(id).change ?? []);
  return [...above, { base: given, result: base }];
}

/** Returns the changes that were sent back to a run with a conflict, since its work last landed. */
function conflictedChanges(journal: Journal, runId: string): Change[] {
  const conflicted = new Set<Change>();
  let latest: Change | undefined;
  for (const event of journal.eventsOf(runId)) {
    if (event.type === 'run_captured') latest = event.change;
    else if (event.type === 'worktree_taken' && event.start.conflicts.length > 0 && latest) conflicted.add(latest);
    else if (event.type === 'landing_changed' && event.landing.state === 'landed') {
      conflicted.clear();
      latest = undefined;
    }
  }
  return [...conflicted];
}

function questionAbout(journal: Journal, runId: string, start: Start, isResetting = false): Omit<Question, 'change'> {
  const run = journal.run(runId);
  const commands = journal.family(runId).flatMap(({ evidence }) => evidence.commands);
  const mayBeReset = isResetting || commands.some(({ command }) => RESETS.test(command));
  const applied = journal.record
    .filter(({ kind, inProject }) => inProject && (kind === 'landing' || kind === 'edit'))
    .map(({ change, files, unproven }) => ({
      ...change,
      paths: [...new Set(pathsOf(files)).difference(new Set(unproven))],
    }));
  const inherited = inheritedBy(journal, run, start);
  const byAgents = [...applied, ...inherited];
  const changes = conflictedChanges(journal, runId);
  return {
    head: start.head,
    // Editing what agents put in the project is ordinary work, but git sweeping it away is a loss like any other.
    byAgents: mayBeReset ? inherited : byAgents,
    mayBeReset,
    settles: changes.length > 0 ? { changes, byAgents } : undefined,
  };
}

/** Returns the files in which a change takes back the user's uncommitted work, or may do so if the check fails. */
export async function takesBackOf(
  journal: Journal,
  runId: string,
  { worktree, start }: Held,
  { tree, files }: { tree: Tree; files: readonly FileChange[] },
): Promise<Pick<Captured, 'takesBack' | 'isUnchecked'>> {
  if (files.length === 0) return { takesBack: undefined };
  let isUnchecked: true | undefined;
  const question = questionAbout(journal, runId, start);
  const paths = await worktree
    .takenBack({ ...question, change: { base: start.base, result: tree } })
    .catch((error: unknown) => {
      journal.warn(runId, `Whether it takes back uncommitted work could not be checked: ${messageOf(error)}`);
      isUnchecked = true;
      const isAllInDoubt = question.mayBeReset || question.settles !== undefined;
      return files.filter(({ status }) => isAllInDoubt || status === 'deleted').map(({ path }) => path);
    });
  return paths.length > 0 ? { takesBack: paths, isUnchecked } : { takesBack: undefined };
}

/** Returns the function that tells a run, after a command, if that took the user's uncommitted work out of its copy. */
export function usersWorkWatcher(
  journal: Journal,
  runId: string,
): (command: string, held: Held & Pick<OpenWorkspace, 'remote'>) => Promise<string | null> {
  let told = new Set<string>();
  const warningAfter = async (
    command: string,
    { worktree, start, remote }: Held & Pick<OpenWorkspace, 'remote'>,
  ): Promise<string | null> => {
    const isResetting = RESETS.test(command);
    if (!isResetting && !DELETES.test(command)) return null;
    const change = { base: start.base, result: await worktree.peek() };
    // Conflicts may still be open, so how they were settled is judged only at the end.
    const question = { ...questionAbout(journal, runId, start, isResetting), settles: undefined };
    const paths = await worktree.takenBack({ ...question, change });
    const fresh = paths.filter((path) => !told.has(path));
    told = new Set(paths);
    if (fresh.length === 0) return null;
    const { folder, absent } = await worktree.offerCopies(start.base, fresh);
    if (folder) await remote?.sendFolder(folder);
    const ways = [
      /\bstash\b/.test(command) && 'If you stashed it, run `git stash pop` before you finish.',
      folder && `The files as you got them are in ${folder}, to copy or merge back.`,
      absent.length > 0 && `The user had deleted ${listSome(absent, 20)}.`,
      'Unless it is put back, your change waits for the user and does not land. If your task asks for this, say so in your summary.',
    ];
    return `Warning: your copy no longer has the user's uncommitted work in ${listSome(fresh, 20)}. ${ways.filter(Boolean).join(' ')}`;
  };
  return (command, held) =>
    warningAfter(command, held).catch(
      (error: unknown) =>
        `Check that the user's uncommitted work is still there. The app could not: ${messageOf(error)}`,
    );
}
