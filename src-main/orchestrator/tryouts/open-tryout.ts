import { quotedName } from '../../../src-shared/log/run-names';
import { isActive, isGivenUp, type Run } from '../../../src-shared/log/runs';
import { ProblemError } from '../../../src-shared/problem';
import { newId } from '../../storage/ids';
import type { Tree, Worktree } from '../../worktrees/worktrees';
import type { Journal } from '../conversation/journal';
import type { OpenProject } from '../projects/open-project';
import { setUp } from '../runs/work/project-commands';
import { hasOpenChange, stackOnFolder, withRunsBelow } from './stack';
import type { Tryout } from './tryout';
import { placeOf, type UserTerminals } from './user-terminals';

interface Uses {
  journal: Journal;
  project: OpenProject;
  terminals: UserTerminals;
}

/** Returns the runs that a tryout of these would hold, in order. Throws if one of them has nothing to try. */
export function runsToTry(journal: Journal, runIds: readonly string[]): Run[] {
  const runs = journal.runsWhere(({ id }) => runIds.includes(id));
  for (const run of runIds.map((id) => journal.run(id))) {
    const name = quotedName(run);
    if (isActive(run)) throw new ProblemError(`${name} is still at work. Try it when it has ended.`);
    if (hasOpenChange(run)) continue;
    throw new ProblemError(
      run.landing.state === 'landed'
        ? `${name} has landed. Try it in the terminal of the conversation's folder.`
        : `${name} has no change to try.`,
    );
  }
  return withRunsBelow(journal, runs);
}

/** Returns the runs whose work a tryout should have by now. Work that was given up goes, unless there is no other. */
export function runsToHold(journal: Journal, { runIds }: Tryout): Run[] {
  const runs = runIds.map((id) => journal.run(id));
  return runs.every(isGivenUp) ? runs : runs.filter((run) => !isGivenUp(run));
}

export function resultsOf(runs: readonly Run[]): Tryout['results'] {
  return Object.fromEntries(runs.flatMap(({ id, change }) => (change ? [[id, change.result]] : [])));
}

/** Makes a tryout's folder, runs the set-up command in it, and logs it. After a failure or a Stop, nothing is left. */
export async function openTryout(uses: Uses, runs: readonly Run[], signal: AbortSignal): Promise<string> {
  const { journal, project, terminals } = uses;
  const folder = project.folder();
  const merged = await stackOnFolder(folder, runs, signal);
  const link = !(await terminals.mountsBorrowed());
  // An overlay shows only inside its sandbox, and an editor has to see the files.
  // Nothing confines that editor, so it must find no link through which it could change the user's packages.
  const options = {
    link,
    commands: 'unconfined' as const,
    overlay: false,
    generated: runs[0]?.change?.generated,
    signal,
  };
  const tryoutId = newId();
  await using failing = new AsyncDisposableStack();
  await using worktree = await folder.checkout(merged, options);
  failing.defer(() => Promise.all([folder.tryouts.remove(worktree.id), terminals.remove(tryoutId)]).then(() => {}));
  await folder.tryouts.linkDependencies(worktree);
  await runSetUp(uses, tryoutId, worktree, signal);
  const tree = await worktree.begin();
  signal.throwIfAborted();
  // The mark comes before the log names the folder, so that no crash leaves a tryout whose folder can be reused.
  worktree.keep();
  await worktree[Symbol.asyncDispose]();
  journal.append({
    type: 'tryout_opened',
    tryoutId,
    worktreeId: worktree.id,
    runIds: runs.map(({ id }) => id),
    tree,
    results: resultsOf(runs),
    setUp: { base: merged, result: tree },
    head: worktree.head,
  });
  failing.move();
  return tryoutId;
}

async function runSetUp(
  { journal, project, terminals }: Uses,
  tryoutId: string,
  worktree: Worktree,
  signal: AbortSignal,
): Promise<void> {
  const command = project.setupCommand();
  if (!command) return;
  const { screen } = terminals.get(tryoutId);
  if (!(await terminals.maySetUp()))
    return screen.remark(`The set-up command was not run, because nothing would confine it: ${command}`);
  await using terminal = terminals.inTryout(placeOf(journal.home, project, worktree));
  const { ok, output } = await setUp(terminal, command, signal);
  screen.remark(`The set-up command ${ok ? 'has run' : 'failed'}: ${command}`);
  if (!ok) screen.print(`${output.replaceAll('\n', '\r\n')}\r\n`);
}

/** Returns the tree that a new tryout of the same runs would have. Work that has landed since is in the folder. */
export async function treeToday(
  { journal, project }: Omit<Uses, 'terminals'>,
  tryout: Tryout,
  signal: AbortSignal,
): Promise<Tree> {
  const folder = project.folder();
  const runs = runsToHold(journal, tryout).filter(hasOpenChange);
  const merged = await stackOnFolder(folder, withRunsBelow(journal, runs), signal);
  const { tree, conflicts } = await folder.merge(merged, tryout.setUp);
  return conflicts.length > 0 ? merged : tree;
}
