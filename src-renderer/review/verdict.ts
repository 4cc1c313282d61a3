import { onMachine } from '../../src-shared/log/machine-words';
import { quotedName } from '../../src-shared/log/run-names';
import { ranWith, type Run } from '../../src-shared/log/runs';
import { listSome } from '../../src-shared/text';
import { hasUnverified } from './landing-view';

interface CurrentState {
  commands: Parameters<typeof ranWith>[1];
  runs: ReadonlyMap<string, Run>;
}

/** Names the first few of these runs, and counts the rest. */
export function nameSome(ids: readonly string[], runs: CurrentState['runs'], limit: number): string {
  const names = ids.map((id, at) => {
    const run = at < limit && runs.get(id);
    return run ? quotedName(run, 30) : id;
  });
  return listSome(names, limit);
}

/** Says how far a passed verify still holds for a run's work. Returns undefined for work that has not passed. */
export function describePass(run: Run, { commands, runs }: CurrentState): string | undefined {
  const { state, verification, together } = run.landing;
  if (verification?.outcome !== 'passed') return undefined;
  if (state !== 'landed') {
    if (!ranWith(verification, commands)) return 'Not verified with the current commands';
  } else if (together?.runIds.some((id) => runs.get(id)?.landed.length === 0)) {
    return 'Verified only with a change that was undone';
  }
  if (hasUnverified(run)) return 'Its latest work passed verify, and its earlier work is unverified';
  const passed = `Verify passed${onMachine(verification.machine)}`;
  return together ? `${passed} with ${nameSome(together.runIds, runs, 2)}` : passed;
}
