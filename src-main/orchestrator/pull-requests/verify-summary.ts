import type { Ledger } from '../../../src-shared/log/record';
import type { Run } from '../../../src-shared/log/runs';
import { plural } from '../../../src-shared/text';

/** Says what verify found of the work that is in the folder. Muster writes this, so that a model cannot improve on it. */
export function verifySummary(record: Ledger, runs: ReadonlyMap<string, Run>, command: string | null): string {
  const writes = record.filter(({ inProject }) => inProject);
  const passOf = ({ kind, runId, unverified, isReversed }: Ledger[number]): string | undefined => {
    const { verification } = runs.get(runId ?? '')?.landing ?? {};
    const passed = kind === 'landing' && !unverified && !isReversed && verification?.outcome === 'passed';
    return passed ? verification.command : undefined;
  };
  // Verify runs on the whole folder, so a pass covers all that was written before it.
  const lastPass = writes.findLast(passOf);
  const since = writes.filter(({ seq, written }) => seq > (lastPass?.seq ?? 0) && written.length > 0);
  if (!lastPass) return command ? `\`${command}\` has not passed on this work.` : 'No verify command was run.';
  const passed = `\`${passOf(lastPass)}\` passed`;
  if (since.length === 0) return `${passed} when the last change landed.`;
  return `${passed} on earlier work, and has not passed since ${plural(since.length, 'later change')}.`;
}
