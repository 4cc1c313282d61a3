import { Play, Square } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';
import { isBusy } from '../../../src-shared/conversations';
import { isCandidate, isUndecided, wasCutShort, wasInterrupted, withUnjudged } from '../../../src-shared/log/resuming';
import { isActive, type Run } from '../../../src-shared/log/runs';
import { here, useApp } from '../../app/app-store';
import { act } from '../../app/bridge';
import { Button, IconButton } from '../../ui/button';

export function StopButton({ run }: { run: Run }): ReactNode {
  return (
    <IconButton
      icon={Square}
      label="Stop subagent"
      className="[&>.lucide-square]:size-2.5 [&>.lucide-square]:fill-current"
      onClick={() => act('run.stop', { ...here(), runId: run.id })}
    />
  );
}

export function ResumeButton({ runIds, ...button }: ComponentProps<typeof Button> & { runIds: string[] }): ReactNode {
  return <Button icon={Play} {...button} onClick={() => act('run.resume', { ...here(), runIds })} />;
}

/** Resumes every run of a batch that a Stop, a quit or a crash cut short. */
export function ResumeAllButton({ runs }: { runs: readonly Run[] }): ReactNode {
  const isCut = (run: Run): boolean => wasCutShort(run) && (run.stopped === 'together' || wasInterrupted(run));
  if (runs.some(isActive) || !runs.some(isCut)) return null;
  const runIds = withUnjudged(runs, isCut)
    .filter((run) => isCut(run) || isUndecided(runs.filter(({ group }) => group?.id === run.group?.id)))
    .map(({ id }) => id);
  if (runIds.length < 2) return null;
  return (
    <ResumeButton variant="quiet" className="-mr-2" runIds={runIds}>
      Resume all
    </ResumeButton>
  );
}

/** When the verifying of attempts is cut short, no run is left to resume, so the group has a button of its own. */
export function ResumeJudgingButton({ attempts }: { attempts: readonly Run[] }): ReactNode {
  const busy = useApp((state) => state.conversations.some((entry) => entry.id === state.openId && isBusy(entry)));
  const candidate = attempts.find(isCandidate);
  if (busy || !candidate || !isUndecided(attempts)) return null;
  return (
    <ResumeButton className="self-start" runIds={[candidate.id]}>
      Resume judging
    </ResumeButton>
  );
}
