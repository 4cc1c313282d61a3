import type { ReactNode } from 'react';
import { useShallow } from 'zustand/react/shallow';
import type { EventOf, LogEvent } from '../../../src-shared/log/events';
import { whereRunWorked } from '../../../src-shared/log/machine-words';
import { tokensOf } from '../../../src-shared/log/messages';
import { agentTitle, knownCostOf, progressOf } from '../../../src-shared/log/outside-words';
import { runName } from '../../../src-shared/log/run-names';
import { isActive, type Run } from '../../../src-shared/log/runs';
import { listSome } from '../../../src-shared/text';
import { useTranscript } from '../../conversation/conversation-store';
import { useLiveText, useWatch } from '../../conversation/live-store';
import { Markdown } from '../../markdown/markdown';
import { ChecklistItems } from '../../outside/checklist';
import { LimitList, limitsHeading } from '../../outside/limits';
import { ReviewerAnswer } from '../../review/comments/reviewer-answer';
import { ConvoyLine } from '../../review/convoy-line';
import { LandingNotes } from '../../review/landing-notes';
import { FactList } from '../../ui/fact-list';
import { formatCost, formatCount, formatDuration } from '../../ui/format';
import { Notice } from '../../ui/notice';
import { Output } from '../../ui/output';
import { Evidence } from './evidence';
import { RetryLine } from './retry-line';
import { isSaving, statusLine } from './run-facts';
import { useWait } from './use-status-line';
import { UserMessages } from './user-messages';
import { WaitLine } from './wait-line';

/** The live box shows only the end of the output, because laying out more in every frame would slow the window. */
const LIVE_TAIL = 4000;
const LATEST_CALLS = 4;

export function RunDetails({ run }: { run: Run }): ReactNode {
  const wait = useWait(run);
  const usesMachines = useTranscript((transcript) => transcript.usesMachines);
  const { outside, checklist = [] } = run;
  return (
    <>
      {wait && <Notice tone="info">{wait}</Notice>}
      {run.reason && <Notice tone={run.state === 'aborted' ? 'info' : 'warn'}>{run.reason}</Notice>}
      {run.retry && <RetryLine retry={run.retry} />}
      {run.waiting && <WaitLine waiting={run.waiting} />}
      {run.machineWait && <Notice tone="info">{run.machineWait}</Notice>}
      {(isSaving(run) || run.queue) && <Notice tone="info">{statusLine(run)}</Notice>}
      <ConvoyLine run={run} />
      {run.state === 'running' && !isSaving(run) && !run.queue && !wait && <LiveOutput run={run} />}
      {checklist.length > 0 && (
        <Part title={`Checklist: ${progressOf(checklist)}`}>
          <ChecklistItems checklist={checklist} />
        </Part>
      )}
      {run.state === 'running' && run.evidence.toolCalls > 0 && (
        <Part title="Latest tool calls">
          <LatestCalls runId={run.id} />
        </Part>
      )}
      {run.summary && !isActive(run) && (
        <Part title={run.state === 'completed' ? 'Summary' : 'What it had so far'}>
          <Summary run={run} />
        </Part>
      )}
      {run.steers && (
        <Part title="You told it">
          <UserMessages run={run} />
        </Part>
      )}
      <LandingNotes run={run} />
      {run.spans.length > 0 && (
        <Part
          title={outside ? `Evidence, with calls as ${outside.name} reported them` : 'Evidence, recorded by Muster'}
        >
          <Evidence run={run} usesMachines={usesMachines} />
        </Part>
      )}
      {outside && outside.limits.length > 0 && (
        <Part title={limitsHeading(outside)}>
          <LimitList outside={outside} />
        </Part>
      )}
      {run.notes.length > 0 && <Notice tone="info">{run.notes.join('\n')}</Notice>}
      <Facts run={run} />
    </>
  );
}

function Summary({ run: { reviews, state, outputSchema, summary } }: { run: Run }): ReactNode {
  if (reviews && state === 'completed') return <ReviewerAnswer summary={summary} />;
  return outputSchema ? <Output label="Summary">{summary}</Output> : <Markdown text={summary} />;
}

function Part({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <div>
      <p className="caption mb-1">{title}</p>
      {children}
    </div>
  );
}

function LiveOutput({ run }: { run: Run }): ReactNode {
  useWatch(run.id);
  const terminal = useLiveText(run.id, 'terminal');
  const text = useLiveText(run.id, 'text');
  const thinking = useLiveText(run.id, 'thinking');
  const output = run.activity
    ? `› ${run.activity}\n${terminal.slice(-LIVE_TAIL)}`
    : (text || thinking).slice(-LIVE_TAIL);
  return (
    <Output label="Live output" follow prose={!run.activity}>
      {output || 'Waiting for the model…'}
    </Output>
  );
}

function Facts({ run }: { run: Run }): ReactNode {
  const after = useTranscript(
    useShallow(({ runs }) => run.after.flatMap((id) => runs.get(id) ?? []).map((other) => runName(other))),
  );
  const usesMachines = useTranscript((transcript) => transcript.usesMachines);
  const { inputTokens, outputTokens, cachedTokens } = run.usage;
  const costUsd = knownCostOf(run);
  const unknown = run.outside && isActive(run) ? 'Not known yet' : 'Unknown';
  const cached = cachedTokens ? ` (${formatCount(cachedTokens)} cached)` : '';
  const spent = tokensOf(run.usage) > 0;
  const facts = {
    Run: run.id,
    After: listSome(after),
    'Done by': run.outside && agentTitle(run.outside),
    Model: run.model,
    Machine: usesMachines && whereRunWorked(run),
    Tokens: spent && `${formatCount(inputTokens)} in${cached} · ${formatCount(outputTokens)} out`,
    Cost: spent && (costUsd === null ? unknown : formatCost(costUsd)),
    Waited: run.waitedMs !== undefined && `${formatDuration(run.waitedMs)}, for its turn to run commands`,
    Tools: run.tools.join(', ') || 'None',
    Sealed: run.sealedFiles && `Reads only ${listSome(run.sealedFiles) || 'its task'}`,
    Isolation:
      run.spans.length > 0 && (run.isolation?.detail ?? 'It has no terminal, and its file tools stay in its folder.'),
  };
  return <FactList facts={facts} className="gap-x-4 text-xs" />;
}

function LatestCalls({ runId }: { runId: string }): ReactNode {
  const isCall = (event: LogEvent): event is EventOf<'tool_started'> =>
    event.type === 'tool_started' && event.runId === runId;
  const calls = useTranscript(useShallow(({ events }) => events.filter(isCall).slice(-LATEST_CALLS)));
  return (
    <ol className="font-mono text-xs leading-normal">
      {calls.map(({ seq, name, subject }) => (
        <li key={seq} title={subject} className="truncate">
          <span className="text-muted">{name}</span> {subject}
        </li>
      ))}
    </ol>
  );
}
