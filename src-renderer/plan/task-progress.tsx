import { ChevronRight } from 'lucide-react';
import { memo, type ReactNode } from 'react';
import { useShallow } from 'zustand/react/shallow';
import type { Plan } from '../../src-shared/log/fold-plan';
import { isActive, type Run } from '../../src-shared/log/runs';
import { useTranscript } from '../conversation/conversation-store';
import { isSaving, type ShownState, shownState, statusLine } from '../delegation/card/run-facts';
import { STATE_LOOKS, StateIcon, StateWord } from '../delegation/card/run-state';
import { showCard, showRuns } from '../panel/panel-store';
import { LandingBadge } from '../review/landing-badge';
import { describeProgress, stateOfAll } from './progress-words';

export function useRuns(runIds: readonly string[]): Run[] {
  return useTranscript(useShallow(({ runs }) => runIds.flatMap((id) => runs.get(id) ?? [])));
}

/** Shows how far a task's runs have come, and opens them in the panel. It is drawn again only when they change. */
export const TaskProgress = memo(function TaskProgress({ runIds }: { runIds: readonly string[] }): ReactNode {
  const runs = useRuns(runIds);
  const [first] = runs;
  if (!first) return null;
  const only = runs.length === 1 ? first : undefined;
  return (
    <button
      type="button"
      data-repeatable
      title={only ? statusLine(only) : describeProgress(runs)}
      onClick={() => (only ? showCard(only.id) : showRuns(runIds, first.group?.id ?? first.id))}
      className="-my-1 -mr-1.5 flex h-7 max-w-[50%] shrink-0 items-center gap-1 rounded-md px-1.5 text-xs hover:bg-hover"
    >
      {only ? (
        <RunProgress run={only} />
      ) : (
        <>
          <StateIcon state={stateOfAll(runs)} />
          <span className="truncate text-muted tabular-nums">{describeProgress(runs)}</span>
        </>
      )}
      <ChevronRight className="text-muted" />
    </button>
  );
});

function RunProgress({ run }: { run: Run }): ReactNode {
  if (run.state === 'completed' && run.landing.state !== 'none') return <LandingBadge run={run} />;
  return (
    <>
      <StateIcon state={shownState(run)} />
      <StateWord state={shownState(run)} saving={isSaving(run)} />
    </>
  );
}

const OUTCOMES = {
  answered: ['completed', 'Finished'],
  failed: ['failed', 'Failed'],
  stopped: ['aborted', 'Stopped'],
} as const;

/** The app cannot tell one step of the main agent's from the next, so all of them show the main agent's state. */
export function OwnProgress({ plan: { approval, isOpen, ownOutcome } }: { plan: Plan }): ReactNode {
  const hasActiveRuns = useRuns(approval?.runIds.flat() ?? []).some(isActive);
  const isAtWork = useTranscript(({ busy }) => busy) && isOpen;
  let [state, word]: readonly [ShownState, string] = ownOutcome ? OUTCOMES[ownOutcome] : ['queued', 'Not started'];
  if (hasActiveRuns) [state, word] = ['queued', 'Queued'];
  else if (isAtWork) [state, word] = ['running', 'Running'];
  return (
    <span className={`flex h-5 shrink-0 items-center gap-1 pr-4.5 text-xs ${STATE_LOOKS[state].text}`}>
      <StateIcon state={state} />
      {word}
    </span>
  );
}
