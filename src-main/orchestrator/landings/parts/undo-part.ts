import { landingOfCapture } from '../../../../src-shared/log/landing-states';
import { pathsOf, type Recorded } from '../../../../src-shared/log/record';
import { isUnlanded, type Landing, type Run } from '../../../../src-shared/log/runs';
import { listSome } from '../../../../src-shared/text';
import type { ProjectFolder } from '../../../worktrees/worktrees';
import type { Journal } from '../../conversation/journal';
import type { Receipt } from '../receipts';
import { move, restDiscarded } from '../transitions';
import { applyAll, reworkAfter, warningFor, withTrees } from './part';
import { noticesOfPart } from './part-receipt';

type Logged = Omit<Receipt, 'entries'>;

/** Makes parts that are being undone wait with the rest again. Returns null if they no longer fit the run's change. */
export async function returnParts(
  journal: Journal,
  folder: ProjectFolder,
  run: Run,
  entries: readonly Recorded[],
): Promise<Logged | null> {
  const { change } = run;
  const parts = entries.flatMap(({ selected }) => selected ?? []);
  const back = parts.toReversed().map(({ base, result }) => ({ base: result, result: base }));
  const base = change && parts.length > 0 && (await applyAll(folder, change.base, back));
  if (!base) return null;
  const takesBack = [change, ...parts].flatMap((each) => each.takesBack ?? []);
  const whole = await withTrees(folder, { ...change, takesBack }, { base, result: change.result });
  // The run may since have taken out all that the parts put in.
  if (whole.files.length === 0) return null;
  const landing = { ...run.landing, selected: undefined, warning: warningFor(run, whole) };
  return {
    moves: [move('undoPart', run, landing, { change: whole, paths: pathsOf(whole.files) })],
    events: [
      ...(await reworkAfter(journal, folder, run.id, back)),
      ...noticesOfPart(journal, run, 'undone', `${namesOf(entries)}. That waits with the rest again.`),
    ],
  };
}

/** Takes parts that are being redone out of the work that waits. `now` is that work, after anything else that is redone. */
export async function retakeParts(
  journal: Journal,
  folder: ProjectFolder,
  run: Run,
  now: Pick<Run, 'change' | 'landing'>,
  entries: readonly Recorded[],
): Promise<Logged | null> {
  const { change } = now;
  const parts = entries.flatMap(({ selected }) => selected ?? []);
  const base = change?.files.length && parts.length > 0 && (await applyAll(folder, change.base, parts));
  if (!base) return null;
  const rest = await withTrees(folder, change, { base, result: change.result });
  const unverified = entries.some((entry) => entry.unverified) || undefined;
  const landingOf = (): Landing => {
    if (rest.files.length === 0) return landingOfCapture({ ...run, landed: [...entries] }, rest);
    if (!isUnlanded({ ...run, ...now })) return restDiscarded(rest, { unverified, inProject: entries[0]?.inProject });
    return { ...now.landing, selected: undefined, warning: warningFor(now, rest) };
  };
  const landing = landingOf();
  const paths = pathsOf(landing.state === 'landed' ? entries.flatMap(({ written }) => written) : rest.files);
  return {
    moves: [move('landPart', run, landing, { change: rest, paths })],
    events: [
      ...(await reworkAfter(journal, folder, run.id, parts)),
      ...noticesOfPart(journal, run, 'redone', `${namesOf(entries)}. That is in the folder again.`),
    ],
  };
}

function namesOf(entries: readonly Recorded[]): string {
  return listSome(pathsOf(entries.flatMap(({ written }) => written)), 20) || 'no file';
}
