import { ListChecks } from 'lucide-react';
import type { ReactNode } from 'react';
import { agentTitle, progressOf } from '../../src-shared/log/outside-words';
import { ownModelOf } from '../../src-shared/log/run-names';
import type { Run } from '../../src-shared/log/runs';
import { AGENTS_OWN_MODEL } from '../../src-shared/settings/outside-agents';
import { LimitsMark } from './limits';

/** Names who does a run, where that is an outside agent or a model that its rival attempts do not share. */
export function Doer({ run }: { run: Run }): ReactNode {
  const { outside } = run;
  const model = ownModelOf(run);
  if (!outside)
    return (
      model && (
        <span className="truncate" title={model}>
          {model}
        </span>
      )
    );
  const name = model && !model.endsWith(`/${AGENTS_OWN_MODEL}`) ? model : outside.name;
  return (
    <span className="flex min-w-0 items-center">
      <span title={`${agentTitle(outside)}, as ${run.model}`} className="mr-1 truncate">
        {name}
      </span>
      <LimitsMark outside={outside} />
    </span>
  );
}

export function ChecklistCount({ run: { checklist = [] } }: { run: Run }): ReactNode {
  if (checklist.length === 0) return null;
  const words = `Checklist: ${progressOf(checklist)}`;
  return (
    <span role="img" aria-label={words} title={words} className="flex shrink-0 items-center gap-1 tabular-nums">
      <ListChecks className="size-3" />
      {checklist.filter(({ state }) => state === 'completed').length}/{checklist.length}
    </span>
  );
}
