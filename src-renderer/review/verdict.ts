import { ranWith, type Run } from '../../src-shared/log/runs';
import { hasUnverified } from './landing-view';

interface CurrentState {
  commands: Parameters<typeof ranWith>[1];
  runs: ReadonlyMap<string, Run>;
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
  return hasUnverified(run) ? 'Its latest work passed verify, and its earlier work is unverified' : 'Verify passed';
}
