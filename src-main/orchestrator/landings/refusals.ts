import { quotedName } from '../../../src-shared/log/run-names';
import type { Run } from '../../../src-shared/log/runs';
import { ProblemError } from '../../../src-shared/problem';
import type { Journal } from '../conversation/journal';
import { wasJustDropped } from '../runs/work/kept-work';

/** Throws unless the run has work that is not in the folder, whether it waits or was given up. */
export function requireWorkToLand(journal: Journal, run: Run): void {
  if (run.landing.state === 'landed' && !run.landing.followUpDiscarded)
    throw new ProblemError(`${quotedName(run)} has already landed.`);
  if (run.change?.files.length) return;
  const why = wasJustDropped(journal, run.id) ? 'had its work dropped to free space' : 'changed no files';
  throw new ProblemError(`${quotedName(run)} ${why}, so there is nothing to land.`);
}
