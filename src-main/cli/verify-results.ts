import { isUnverified, type Landing, type Run, type Verification } from '../../src-shared/log/runs';

const LINES_SHOWN = 15;

interface VerifyFields {
  verify?: Pick<Verification, 'command' | 'outcome' | 'cause' | 'output'>;
  unverified?: true;
}

/** Returns the `--json` fields about a run's verify command. A field with nothing to say is left out. */
export function verifyFields(landing: Landing): VerifyFields {
  const unverified = isUnverified(landing) || undefined;
  if (!landing.verification) return { unverified };
  const { command, outcome, cause, output } = landing.verification;
  return { verify: { command, outcome, cause, output }, unverified };
}

/** Returns a paragraph for each cause that holds work back, with the output's end and the commands that try again. */
export function describeHeld(runs: readonly Run[]): string[] {
  const held = runs.filter(({ landing }) => landing.state === 'verify_failed');
  return [...Map.groupBy(held, ({ landing }) => landing.note ?? 'The verify command failed.')].map(([note, alike]) => {
    const output = alike[0]?.landing.verification?.output ?? '';
    const end = output ? output.split('\n').slice(-LINES_SHOWN) : [];
    const retries = alike.map(({ id }) => `To verify again: muster land ${id}`);
    return [`Held, not landed. ${note}`, ...end.map((line) => `  ${line}`), ...retries].join('\n');
  });
}
