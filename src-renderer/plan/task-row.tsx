import { Pencil, TriangleAlert, Undo2, X } from 'lucide-react';
import { memo, type ReactNode, useRef } from 'react';
import { flushSync } from 'react-dom';
import type { Plan } from '../../src-shared/log/fold-plan';
import type { PlanTask, Terms } from '../../src-shared/log/plans';
import { oneLine } from '../../src-shared/text';
import { here } from '../app/app-store';
import { act } from '../app/bridge';
import { IconButton } from '../ui/button';
import { setDraft } from './plan-store';
import { draftOf, type TaskDraft } from './task-draft';
import { TaskEditor } from './task-editor';
import { factsOf, notesOf } from './task-facts';
import { OwnProgress, TaskProgress } from './task-progress';

interface Props {
  plan: Plan;
  task: PlanTask;
  place: number;
  terms: Terms | undefined;
  /** This is set while the task's editor is open. */
  draft: TaskDraft | undefined;
}

export const TaskRow = memo(function TaskRow({ plan, task, place, terms, draft }: Props): ReactNode {
  const { id: planId, tasks, approval, state } = plan;
  const { goal, own, dropped = false } = task;
  const row = useRef<HTMLLIElement>(null);
  const resolved = terms?.tasks[place];
  const name = `task ${place + 1}`;

  /** Opens or closes the editor, and moves the focus to what has taken the place of the control that had it. */
  function edit(next?: TaskDraft): void {
    flushSync(() => setDraft(planId, place, next));
    row.current?.querySelector<HTMLElement>('textarea, button')?.focus();
  }

  return (
    <li ref={row} aria-label={`Task ${place + 1}: ${oneLine(goal, 120)}`} className="flex gap-2 border-t px-3 py-2">
      <span className="min-w-3.5 shrink-0 text-center text-xs leading-5 text-muted tabular-nums">{place + 1}</span>
      {draft && state === 'waiting' ? (
        <TaskEditor planId={planId} tasks={tasks} task={task} place={place} draft={draft} onClose={() => edit()} />
      ) : (
        <>
          <div className="min-w-0 flex-1">
            <p
              title={goal}
              className={`wrap-anywhere ${approval || dropped ? 'line-clamp-2' : 'line-clamp-6 whitespace-pre-line'} ${dropped ? 'text-muted line-through' : ''}`}
            >
              {goal}
            </p>
            <p className="text-xs wrap-anywhere text-muted">
              {dropped ? 'Dropped' : factsOf(tasks, place, resolved, terms?.limits)}
            </p>
            {!dropped &&
              notesOf(tasks, place, resolved).map((note) => (
                <p key={note} className="mt-0.5 flex gap-1 text-xs text-warn">
                  <TriangleAlert className="mt-0.5 size-3" />
                  {note}
                </p>
              ))}
          </div>
          {state === 'waiting' && (
            <div className="-my-1 -mr-1.5 flex">
              {!dropped && (
                <IconButton data-unfolds icon={Pencil} label={`Edit ${name}`} onClick={() => edit(draftOf(task))} />
              )}
              <IconButton
                icon={dropped ? Undo2 : X}
                label={`${dropped ? 'Restore' : 'Drop'} ${name}`}
                onClick={() => act('plan.edit', { ...here(), planId, index: place, edit: { dropped: !dropped } })}
              />
            </div>
          )}
          {approval &&
            !dropped &&
            (own ? <OwnProgress plan={plan} /> : <TaskProgress runIds={approval.runIds[place] ?? []} />)}
        </>
      )}
    </li>
  );
});
