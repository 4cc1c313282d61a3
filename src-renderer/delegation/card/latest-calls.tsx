import type { ReactNode } from 'react';
import { useShallow } from 'zustand/react/shallow';
import type { EventOf, LogEvent } from '../../../src-shared/log/events';
import { useTranscript } from '../../conversation/conversation-store';

const SHOWN = 4;

export function LatestCalls({ runId }: { runId: string }): ReactNode {
  const isCall = (event: LogEvent): event is EventOf<'tool_started'> =>
    event.type === 'tool_started' && event.runId === runId;
  const calls = useTranscript(useShallow(({ events }) => events.filter(isCall).slice(-SHOWN)));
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
