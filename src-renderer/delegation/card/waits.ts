import { quotedName } from '../../../src-shared/log/run-names';
import { isActive, type Run } from '../../../src-shared/log/runs';
import { listSome } from '../../../src-shared/text';

type Runs = ReadonlyMap<string, Run>;

/** Returns the runs that must end before this one can start. Attempts are not over until they have been ranked. */
function awaitedBy({ after, spans }: Run, runs: Runs): Run[] {
  if (spans.length > 0) return [];
  const named = after.flatMap((id) => runs.get(id) ?? []);
  const contests = new Set(named.flatMap(({ group }) => (group?.kind === 'attempts' ? group.id : [])));
  const judges = contests.size
    ? [...runs.values()].filter(({ group }) => group?.kind === 'judge' && contests.has(group.id))
    : [];
  return [...named, ...judges].filter(isActive);
}

/** Says which other runs this one waits for, if it does. `cap` says how many subagents may work at once. */
export function describeWait(run: Run, runs: Runs, cap: string): string | null {
  if (run.stopped || run.machineWait) return null;
  if (run.state === 'queued') {
    const names = [...new Set(awaitedBy(run, runs).map((other) => quotedName(other, 40)))];
    return names.length > 0 ? `Waiting for ${listSome(names, 2)}` : `Waiting for its turn: ${cap}`;
  }
  if (run.state !== 'running' || run.retry || !(run.delegating?.length || run.hasAnswered)) return null;
  const children = [...runs.values()].filter((other) => other.parentId === run.id && isActive(other));
  const [only, second] = children;
  if (!only) return null;
  return second ? `Waiting for its ${children.length} subagents` : `Waiting for its subagent ${quotedName(only, 60)}`;
}

/** Says why those of `some` that are queued have not started. Returns an empty text if none is queued. */
export function describeQueued(some: readonly Run[], runs: Runs, cap: string): string {
  const queued = some.filter(({ state, stopped }) => state === 'queued' && !stopped);
  const dependent = queued.filter((run) => awaitedBy(run, runs).length > 0).length;
  const capped = queued.length - dependent;
  return [
    capped > 0 && `${capped} ${capped === 1 ? 'waits its' : 'wait their'} turn: ${cap}, in all conversations together.`,
    dependent > 0 &&
      `${dependent} ${dependent === 1 ? 'waits for the work that it builds' : 'wait for the work that they build'} on.`,
  ]
    .filter(Boolean)
    .join(' ');
}
