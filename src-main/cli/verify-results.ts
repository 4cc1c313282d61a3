import type { EventOf } from '../../src-shared/log/events';
import { describePlace } from '../../src-shared/log/merge-queue';
import { pathsOf } from '../../src-shared/log/record';
import {
  isUnlanded,
  isUnverified,
  isVerifying,
  type Landing,
  type Run,
  type Selected,
  type Verification,
} from '../../src-shared/log/runs';
import { listSome } from '../../src-shared/text';

const LINES_SHOWN = 15;

interface VerifyFields {
  verify?: Pick<Verification, 'command' | 'outcome' | 'cause' | 'flaky' | 'output' | 'machine'>;
  unverified?: true;
}

/** Returns the `--json` fields about a run's verify command. A field with nothing to say is left out. */
export function verifyFields(landing: Landing): VerifyFields {
  const unverified = isUnverified(landing) || undefined;
  if (!landing.verification) return { unverified };
  const { command, outcome, cause, flaky, output, machine } = landing.verification;
  return { verify: { command, outcome, cause, flaky, output, machine }, unverified };
}

interface PartFields {
  landedFiles?: string[];
  landedUnverified?: true;
  selected?: { files: string[]; landing: Selected['state']; conflicts?: string[] } & Pick<VerifyFields, 'verify'>;
}

/** Returns the `--json` fields about work that has landed while more of it waits, and about the part that was last tried. */
export function partFields(run: Run): PartFields {
  const landed = isUnlanded(run) ? run.landed : [];
  const { selected } = run.landing;
  return {
    landedFiles: landed.length > 0 ? pathsOf(landed.flatMap(({ files }) => files)) : undefined,
    landedUnverified: landed.some(({ unverified }) => unverified) || undefined,
    selected: selected && {
      files: selected.files.map(({ path }) => path),
      landing: selected.state,
      conflicts: selected.conflicts,
      verify: verifyFields(selected).verify,
    },
  };
}

/** Returns one line for each verify, and one for each run that joins the merge queue behind others. */
export function queueProgress(
  before: ReadonlyMap<string, Run>,
  { runId, activity, verifying, convoy = [runId], queue }: EventOf<'run_activity'>,
  label: string,
): string | undefined {
  if (verifying) return runId === convoy[0] ? `${listSome(convoy)} ${activity}` : undefined;
  const run = before.get(runId);
  if (!queue || !run || isVerifying(run)) return undefined;
  const ahead = [...before.values()].filter((other) => other.queue?.destination === queue.destination).length;
  return ahead > 0 ? `${label} is ${describePlace(ahead + 1)}` : undefined;
}

/** Returns a paragraph for each cause that holds work back, with the output's end and the commands that try again. */
export function describeHeld(runs: readonly Run[]): string[] {
  const held = runs.filter(({ landing }) => landing.state === 'verify_failed');
  return [...Map.groupBy(held, ({ landing }) => landing.note ?? 'The verify command failed.')].map(([note, alike]) => {
    const { output = '', machine } = alike[0]?.landing.verification ?? {};
    const end = output ? output.split('\n').slice(-LINES_SHOWN) : [];
    const retries = alike.map(({ id }) => `To verify again: muster land ${id}`);
    return [
      `Held, not landed. ${machine ? `Verify ran on ${machine}. ` : ''}${note}`,
      ...end.map((line) => `  ${line}`),
      ...retries,
    ].join('\n');
  });
}
