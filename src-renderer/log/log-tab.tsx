import { ScrollText } from 'lucide-react';
import { memo, type ReactNode, useMemo } from 'react';
import { useShallow } from 'zustand/react/shallow';
import type { LogEvent } from '../../src-shared/log/events';
import { givesBuiltInTask, runNameAmong } from '../../src-shared/log/run-names';
import type { Run } from '../../src-shared/log/runs';
import { plural } from '../../src-shared/text';
import { useTranscript } from '../conversation/conversation-store';
import { shortLabels } from '../delegation/short-labels';
import { EVERYONE, MAIN_AGENT, showTranscript, usePanel } from '../panel/panel-store';
import { EmptyState } from '../ui/empty-state';
import { Fold } from '../ui/fold';
import { useThrottled } from '../ui/use-throttled';
import { VirtualList } from '../ui/virtual-list';
import { AttachedImages } from './attached-images';
import { describeEvent, filterLog, runOf } from './describe-event';
import { ToolOutput } from './tool-output';

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' });

const seqOf = (event: LogEvent): number => event.seq;
const nameOf = (run: Run, _index: number, all: Run[]): string =>
  `${run.role ? '' : `${run.agent.name}: `}${runNameAmong(run, all, 60)}`;

export function LogTab(): ReactNode {
  const { events: all, runs } = useThrottled(
    useTranscript((transcript) => transcript),
    150,
  );
  const filter = usePanel((state) => state.logFilter);
  const events = useMemo(() => filterLog(all, filter), [all, filter]);

  const labels = useMemo(() => shortLabels(runs.values()), [runs]);

  if (!all.length) {
    return (
      <EmptyState icon={ScrollText} title="Nothing logged yet">
        Every message, tool call and result of every agent is kept here, in order.
      </EmptyState>
    );
  }
  return (
    <>
      <div className="flex shrink-0 items-center gap-3 border-b px-3 py-2">
        <Filter filter={filter} />
        <span className="shrink-0 text-xs text-muted tabular-nums">{plural(events.length, 'event')}</span>
      </div>
      <VirtualList
        key={filter}
        label="Transcript"
        items={events}
        keyOf={seqOf}
        rowHeight={28}
        follow={filter}
        className="*:px-3"
      >
        {(event) => <Row event={event} who={filter === EVERYONE ? (labels.get(runOf(event) ?? '') ?? 'main') : null} />}
      </VirtualList>
    </>
  );
}

const Filter = memo(function Filter({ filter }: { filter: string }) {
  const ids = useTranscript(useShallow(({ runs }) => [...runs.keys()]));
  const names = useTranscript(useShallow(({ runs }) => [...runs.values()].map(nameOf)));
  return (
    <select
      aria-label="Show the log of"
      value={filter}
      onChange={(event) => showTranscript(event.target.value)}
      className="field flex-1"
    >
      <option value={EVERYONE}>All agents</option>
      <option value={MAIN_AGENT}>Main agent</option>
      {ids.map((id, index) => (
        <option key={id} value={id}>
          {names[index]}
        </option>
      ))}
    </select>
  );
});

const Row = memo(function Row({ event, who }: { event: LogEvent; who: string | null }) {
  const isBuiltIn = useTranscript(({ runs }) => {
    const run = runs.get(runOf(event) ?? '');
    return run !== undefined && givesBuiltInTask(event, run);
  });
  const usesMachines = useTranscript((transcript) => transcript.usesMachines);
  const line = describeEvent(event, usesMachines);
  const { body, outputId, attachments, failed } = line;
  const title = isBuiltIn ? 'Instructions from Muster' : line.title;
  const summary = (
    <>
      <time className="shrink-0 text-xs text-muted tabular-nums">{clock.format(event.at)}</time>
      {who && (
        <span title={who} className="w-1/5 shrink-0 truncate text-xs text-muted">
          {who}
        </span>
      )}
      <span className={`truncate text-xs ${failed ? 'text-bad' : body ? 'text-ink' : 'text-muted'}`}>{title}</span>
    </>
  );
  if (!body) return <p className="flex h-7 items-center gap-1.5 before:w-3.5 before:shrink-0">{summary}</p>;
  return (
    <Fold id={`log-${event.seq}`} summary={summary}>
      <div className="flex flex-col gap-1.5 pb-2">
        <ToolOutput text={body} outputId={outputId} />
        <AttachedImages attachments={attachments} />
      </div>
    </Fold>
  );
});
