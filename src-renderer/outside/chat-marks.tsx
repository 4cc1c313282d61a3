import { Bot } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Checklist, Outside } from '../../src-shared/log/outside';
import { agentTitle, progressOf } from '../../src-shared/log/outside-words';
import { Fold } from '../ui/fold';
import { ChecklistItems } from './checklist';
import { LimitList, limitsHeading, LimitsMark } from './limits';

/** Says in the chat that an outside agent answers from here on. */
export function OutsideMark({ seq, outside }: { seq: number; outside: Outside }): ReactNode {
  const words = <span className="truncate">{agentTitle(outside)} is the main agent</span>;
  if (outside.limits.length === 0)
    return (
      <p className="flex h-7 items-center gap-1.5 text-muted">
        <Bot />
        {words}
      </p>
    );
  return (
    <Fold
      id={`chat-${seq}`}
      summary={
        <>
          {words}
          <LimitsMark outside={outside} />
        </>
      }
    >
      <div className="pb-2 pl-5">
        <p className="caption mb-1">{limitsHeading(outside)}</p>
        <LimitList outside={outside} />
      </div>
    </Fold>
  );
}

export function ChecklistMark({ seq, checklist }: { seq: number; checklist: Checklist }): ReactNode {
  if (checklist.length === 0) return null;
  return (
    <Fold id={`chat-${seq}`} summary={`Checklist: ${progressOf(checklist)}`} startsOpen>
      <div className="pb-2 pl-5">
        <ChecklistItems checklist={checklist} />
      </div>
    </Fold>
  );
}
