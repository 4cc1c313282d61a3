import { ChevronDown, ScrollText, Server, Stethoscope } from 'lucide-react';
import { memo, type ReactNode } from 'react';
import { runName, taskText } from '../../../src-shared/log/run-names';
import { awaitsReview, filesOfRun, isActive, type Run } from '../../../src-shared/log/runs';
import { ChecklistCount, Doer } from '../../outside/card-facts';
import { showTranscript, toggleCard, usePanel } from '../../panel/panel-store';
import { useSought } from '../../panel/use-sought';
import { LandingActions } from '../../review/landing-actions';
import { LandingBadge, LineCounts } from '../../review/landing-badge';
import { asideOf, hasChanges } from '../../review/landing-view';
import { PassNote } from '../../review/pass-note';
import { openSettings } from '../../settings/settings-store';
import { Button } from '../../ui/button';
import { CodeSpans } from '../../ui/code-spans';
import { AttemptFacts } from '../attempt-facts';
import { TerminalButton } from '../terminal/run-terminal';
import { MachineMark } from './machine-mark';
import { MessageRun } from './message-run';
import { ResumeButton, StopButton } from './run-buttons';
import { RunDetails } from './run-details';
import { canResume, isSaving, shownState } from './run-facts';
import { Duration, StateIcon, StateWord } from './run-state';
import { useStatusLine } from './use-status-line';

export const RunCard = memo(function RunCard({ run }: { run: Run }) {
  const expanded = usePanel((state) => state.expanded.has(run.id));
  const card = useSought('Subagents', run.id);
  const status = useStatusLine(run);
  const aside = asideOf(run) || run.leftoverNotes?.join(' ');
  const files = filesOfRun(run);

  return (
    <article
      ref={card}
      tabIndex={-1}
      aria-label={runName(run, 500)}
      className={`overflow-hidden rounded-xl border bg-raised ${expanded ? '' : '[contain-intrinsic-size:auto_4rem] [content-visibility:auto]'}`}
    >
      <div className="flex items-start">
        <button
          type="button"
          aria-expanded={expanded}
          onClick={() => toggleCard(run.id)}
          className="flex min-w-0 flex-1 gap-2 rounded-xl px-3 py-2.5 text-left"
        >
          <span className="mt-0.75">
            <StateIcon state={shownState(run)} />
          </span>
          <span className="min-w-0 flex-1">
            <span className="flex items-start gap-2">
              <span
                className={`min-w-0 flex-1 font-medium wrap-anywhere ${expanded ? 'line-clamp-6' : 'line-clamp-1'}`}
              >
                {expanded ? taskText(run) : runName(run, 200)}
              </span>
              <span className="mt-0.5 flex max-w-[55%] gap-2 text-xs text-muted empty:hidden">
                <Doer run={run} />
                <MachineMark run={run} />
              </span>
            </span>
            <span className="mt-0.5 flex gap-1.5 text-xs text-muted *:not-first:before:mr-1.5 *:not-first:before:text-muted *:not-first:before:content-['·'_/_'']">
              <StateWord state={shownState(run)} saving={isSaving(run)} />
              <span className="truncate">{run.agent.name}</span>
              <Duration run={run} />
              <AttemptFacts run={run} />
              {run.isolation?.kind === 'none' && <span className="shrink-0 text-warn">No sandbox</span>}
              {run.isolation?.kind === 'shared-container' && (
                <span className="truncate text-warn">Shared container</span>
              )}
            </span>
            {!expanded && status && (
              <span className="mt-1 flex gap-1.5 text-xs text-muted">
                <ChecklistCount run={run} />
                <span className="truncate">{status}</span>
              </span>
            )}
          </span>
          <ChevronDown className={`mt-0.75 text-muted transition-transform ${expanded ? 'rotate-180' : ''}`} />
        </button>
        <div className="py-1.5 pr-2 empty:hidden">
          {isActive(run) && !isSaving(run) && <StopButton run={run} />}
          {canResume(run) && <ResumeButton runIds={[run.id]}>Resume</ResumeButton>}
        </div>
      </div>
      {expanded && (
        <div className="flex flex-col gap-3 border-t p-3">
          <RunDetails run={run} />
          <RunActions run={run} />
        </div>
      )}
      {!expanded && aside && !isActive(run) && (
        <p className="line-clamp-2 -mt-1 mb-2 pr-3 pl-8.5 text-xs wrap-anywhere text-warn">
          <CodeSpans text={aside} />
        </p>
      )}
      {hasChanges(run) && !isActive(run) && (
        <div className="flex min-h-10 flex-wrap items-center gap-x-2.5 gap-y-1.5 border-t py-1.5 pr-2 pl-3">
          <LandingBadge run={run} />
          <LineCounts files={files} />
          {awaitsReview(run) && <PassNote run={run} />}
          <div className="ml-auto">
            <LandingActions run={run} brief />
          </div>
        </div>
      )}
    </article>
  );
});

function RunActions({ run }: { run: Run }): ReactNode {
  const [label, placeholder] = isActive(run) ? ['Steer', 'Tell it something…'] : ['Follow up', 'Give it more to do…'];
  const cureTab = run.machine ? 'Machines' : 'Doctor';
  return (
    <div className="flex flex-col gap-1.5">
      <MessageRun id={`card:${run.id}`} runId={run.id} label={label} placeholder={placeholder} />
      <div className="-mb-1 -ml-1.5 flex gap-1">
        {run.isolation && <TerminalButton run={run} />}
        <Button variant="quiet" icon={ScrollText} onClick={() => showTranscript(run.id)}>
          Open transcript
        </Button>
        {run.isolation?.kind === 'none' && (
          <Button variant="quiet" icon={run.machine ? Server : Stethoscope} onClick={() => openSettings(cureTab)}>
            {cureTab}
          </Button>
        )}
      </div>
    </div>
  );
}
