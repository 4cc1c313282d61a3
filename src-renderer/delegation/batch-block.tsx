import { ChevronRight, Grid3x3, Network, Trophy } from 'lucide-react';
import { memo, type ReactNode } from 'react';
import { useShallow } from 'zustand/react/shallow';
import { runName, taskText } from '../../src-shared/log/run-names';
import { isActive, isVerifying, type Run } from '../../src-shared/log/runs';
import { plural } from '../../src-shared/text';
import { useTranscript } from '../conversation/conversation-store';
import { showCard, showRuns } from '../panel/panel-store';
import { HeldNotices } from '../review/held-notices';
import { LandingBadge } from '../review/landing-badge';
import { hasUnverified, isFlaky } from '../review/landing-view';
import { ResumeAllButton } from './card/run-buttons';
import { countByState, describeCounts, isSaving, shownState } from './card/run-facts';
import { STATE_LOOKS, StateIcon, StateWord } from './card/run-state';
import { useStatusLine } from './card/use-status-line';
import { QueueNote } from './queue-note';
import { groupSiblings } from './run-tree';

const MOST_ROWS = 8;
/** The order of a progress bar's segments. The ended states are not listed, so they sort first. */
const ORDER = ['landing', 'running', 'waiting', 'queued'];
const ROW = 'flex h-8 w-full items-center gap-2 border-t px-3 text-left hover:bg-hover';

const idOf = (run: Run): string => run.id;

/** Shows the subagents of one delegation in the chat. */
export function BatchBlock({ batchId }: { batchId: string }): ReactNode {
  const runs = useTranscript(
    useShallow(({ runs }) => [...runs.values()].filter((run) => run.batchId === batchId && run.parentId === null)),
  );
  const siblings = groupSiblings(runs);
  const firstHidden = siblings.at(MOST_ROWS);
  const title = plural(runs.length, 'subagent');

  return (
    <div className="py-2">
      <div role="group" aria-label={`Delegation to ${title}`} className="overflow-hidden rounded-xl border bg-raised">
        <p className="flex h-8 items-center gap-2 bg-sunken px-3">
          <Network className="text-muted" />
          <span className="shrink-0 font-medium">{title}</span>
          <span className="ml-auto truncate text-xs text-muted tabular-nums">{describeCounts(runs)}</span>
          <ResumeAllButton runs={runs} />
        </p>
        {siblings.slice(0, MOST_ROWS).map((sibling) => {
          if (sibling.kind === 'run') return <RunRow key={sibling.id} run={sibling.run} />;
          const Icon = sibling.kind === 'fan-out' ? Grid3x3 : Trophy;
          return (
            <button
              key={sibling.id}
              type="button"
              className={ROW}
              onClick={() => showRuns(sibling.runs.map(idOf), sibling.id)}
            >
              <Icon className="text-muted" />
              <span className="flex-1 truncate">{sibling.label}</span>
              <ProgressBar runs={sibling.runs} />
              <ChevronRight className="text-muted" />
            </button>
          );
        })}
        {firstHidden && (
          <button
            type="button"
            className={`${ROW} text-muted`}
            onClick={() => showRuns(runs.map(idOf), firstHidden.id)}
          >
            Show {siblings.length - MOST_ROWS} more in the panel
          </button>
        )}
        <QueueNote runs={runs} />
      </div>
      <HeldNotices runs={runs} />
    </div>
  );
}

const RunRow = memo(function RunRow({ run }: { run: Run }) {
  const status = useStatusLine(run);
  // The landing's badge replaces the state, because a green “Completed” would hide that verify has not passed.
  const needsCare =
    run.state === 'completed' &&
    (run.landing.state === 'verify_failed' || hasUnverified(run) || isFlaky(run) || isVerifying(run));
  return (
    <button type="button" title={taskText(run)} className={ROW} onClick={() => showCard(run.id)}>
      <StateIcon state={shownState(run)} />
      <span className="truncate @max-xl:flex-1 @xl:max-w-[55%] @xl:shrink-0">{runName(run)}</span>
      <span className="flex-1 truncate text-muted @max-xl:hidden">{status}</span>
      <span className="text-xs whitespace-nowrap">
        {needsCare ? <LandingBadge run={run} /> : <StateWord state={shownState(run)} saving={isSaving(run)} />}
      </span>
      <ChevronRight className="text-muted" />
    </button>
  );
});

function ProgressBar({ runs }: { runs: readonly Run[] }): ReactNode {
  const counts = countByState(runs).toSorted((a, b) => ORDER.indexOf(a.state) - ORDER.indexOf(b.state));
  return (
    <span
      role="progressbar"
      aria-label="Progress"
      aria-valuemax={runs.length}
      aria-valuenow={runs.filter((run) => !isActive(run)).length}
      aria-valuetext={describeCounts(runs)}
      className="flex h-1.5 w-24 shrink-0 overflow-hidden rounded-full"
    >
      {counts.map(({ state, count }) => (
        <span key={state} className={STATE_LOOKS[state].fill} style={{ flexGrow: count }} />
      ))}
    </span>
  );
}
