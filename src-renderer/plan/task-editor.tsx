import { type KeyboardEvent, type ReactNode, useState } from 'react';
import type { PlanTask } from '../../src-shared/log/plans';
import { MAX_ATTEMPTS } from '../../src-shared/log/tasks';
import type { Problem } from '../../src-shared/problem';
import { oneLine } from '../../src-shared/text';
import { here, useProject } from '../app/app-store';
import { call } from '../app/bridge';
import { ProblemNotice } from '../app/problem-notice';
import { usePushes } from '../app/use-pushes';
import { useRequest } from '../app/use-request';
import { modelOptions, TIER_OPTIONS } from '../settings/fields/choice-fields';
import { Button } from '../ui/button';
import { Field } from '../ui/field';
import { handleSubmit } from '../ui/submit';
import { setDraft } from './plan-store';
import { editOf, isChanged, type TaskDraft, withAttempts } from './task-draft';

const TEXT_BOX = 'field h-auto! max-h-40 flex-none field-sizing-content resize-none py-1.5';
const ATTEMPTS = Array.from({ length: MAX_ATTEMPTS }, (_, index) => String(index + 1));
/** This option is no model's name, which cannot hold a space at its start. */
const EACH_ITS_OWN: Option = [' each', 'One for each attempt'];

interface Props {
  planId: string;
  tasks: readonly PlanTask[];
  task: PlanTask;
  place: number;
  draft: TaskDraft;
  onClose: () => void;
}

/** Edits one task. If the edit is refused, the editor stays open with the cause and all that was typed. */
export function TaskEditor({ planId, tasks, task, place, draft, onClose }: Props): ReactNode {
  const [problem, setProblem] = useState<Problem | null>(null);

  function change(changes: Partial<TaskDraft>): void {
    setProblem(null);
    setDraft(planId, place, { ...draft, ...changes });
  }

  async function save(): Promise<void> {
    if (!isChanged(task, draft)) return onClose();
    const saved = await call('plan.edit', { ...here(), planId, index: place, edit: editOf(task, draft) });
    if (saved.ok) onClose();
    else setProblem(saved.problem);
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.nativeEvent.isComposing) return;
    if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) void save();
    // Escape closes only an editor in which nothing would be lost.
    else if (event.key === 'Escape' && !isChanged(task, draft)) onClose();
    else if (event.key !== 'Escape') return;
    event.preventDefault();
    event.stopPropagation();
  }

  return (
    <form
      aria-label={`Task ${place + 1}`}
      onSubmit={handleSubmit(save)}
      onKeyDown={onKeyDown}
      className="flex min-w-0 flex-1 flex-col gap-2 pb-1"
    >
      <Field label="Goal">
        <textarea value={draft.goal} onChange={({ target }) => change({ goal: target.value })} className={TEXT_BOX} />
      </Field>
      {!task.own && (
        <>
          <Field label="Context">
            <textarea
              value={draft.context}
              placeholder="What the subagent needs to know"
              onChange={({ target }) => change({ context: target.value })}
              className={TEXT_BOX}
            />
          </Field>
          {task.forEach?.length ? (
            <Field label="Items, one on each line">
              <textarea
                value={draft.items}
                onChange={({ target }) => change({ items: target.value })}
                className={TEXT_BOX}
              />
            </Field>
          ) : null}
          <WhoFields task={task} draft={draft} onChange={change} />
          <WaitsField tasks={tasks} place={place} chosen={draft.waitsFor} onChange={change} />
        </>
      )}
      {problem && <ProblemNotice problem={problem} />}
      <div className="flex gap-1.5">
        <Button type="submit" variant="primary">
          Save task
        </Button>
        <Button onClick={onClose}>Cancel</Button>
      </div>
    </form>
  );
}

type OnChange = (changes: Partial<TaskDraft>) => void;

function WhoFields({ task, draft, onChange }: { task: PlanTask; draft: TaskDraft; onChange: OnChange }): ReactNode {
  const agents = useRequest('agents.list', { project: useProject() }, usePushes('agents')).value?.agents ?? [];
  const models = [...TIER_OPTIONS, ...modelOptions(useRequest('models.list', {}).value)].map(
    ([value, name]): Option => [String(value), name],
  );
  const chooseModel = (model: string): void =>
    onChange(
      model === EACH_ITS_OWN[0]
        ? { models: Array.from({ length: draft.attempts }, () => draft.model || 'inherit') }
        : { model, models: undefined },
    );
  return (
    <>
      <div className="flex gap-2">
        <Choice
          label="Agent"
          value={draft.agent}
          options={[
            ['', task.systemPrompt ? 'Its own specialist' : 'General worker'],
            ...agents.map(({ name }): Option => [name, name]),
          ]}
          onChange={(agent) => onChange({ agent })}
        />
        <Choice
          label="Model"
          value={draft.models ? EACH_ITS_OWN[0] : draft.model}
          options={[['', 'Default'], ...(draft.attempts > 1 ? [EACH_ITS_OWN] : []), ...models]}
          onChange={chooseModel}
        />
        {!task.forEach?.length && !task.sealed && (
          <div className="w-20">
            <Choice
              label="Attempts"
              value={String(draft.attempts)}
              options={ATTEMPTS.map((count) => [count, count])}
              onChange={(count) => onChange(withAttempts(draft, Number(count)))}
            />
          </div>
        )}
      </div>
      {draft.models && (
        <div className="grid grid-cols-3 gap-2">
          {draft.models.map((model, index) => (
            <Choice
              key={index}
              label={`Model of attempt ${index + 1}`}
              value={model}
              options={[['inherit', "The main agent's"], ...models]}
              onChange={(chosen) => onChange({ models: draft.models?.with(index, chosen) })}
            />
          ))}
        </div>
      )}
    </>
  );
}

type Option = [value: string, name: string];

function Choice(props: {
  label: string;
  value: string;
  options: Option[];
  onChange: (value: string) => void;
}): ReactNode {
  const { label, value, options, onChange } = props;
  // The plan may name what is not on offer, such as an agent that has since been deleted.
  const all = options.some(([option]) => option === value) ? options : [...options, [value, value]];
  return (
    <Field label={label}>
      <select value={value} onChange={({ target }) => onChange(target.value)} className="field truncate">
        {all.map(([option, name]) => (
          <option key={option} value={option}>
            {name}
          </option>
        ))}
      </select>
    </Field>
  );
}

function WaitsField(props: {
  tasks: readonly PlanTask[];
  place: number;
  chosen: number[];
  onChange: OnChange;
}): ReactNode {
  const { tasks, place, chosen, onChange } = props;
  const others = [...tasks.entries()].filter(([other, { own }]) => other !== place && !own);
  if (others.length === 0) return null;
  return (
    <fieldset className="min-w-0">
      <legend className="mb-1 text-xs text-muted">Waits for</legend>
      <div className="max-h-28 overflow-y-auto">
        {others.map(([other, { goal, dropped }]) => (
          <label key={other} className="flex h-6 items-center gap-2">
            <input
              type="checkbox"
              checked={chosen.includes(other)}
              onChange={({ target }) =>
                onChange({ waitsFor: target.checked ? [...chosen, other] : chosen.filter((each) => each !== other) })
              }
            />
            <span className={`truncate ${dropped ? 'text-muted' : ''}`}>
              {other + 1}. {dropped && '(Dropped) '}
              {oneLine(goal, 120)}
            </span>
          </label>
        ))}
      </div>
    </fieldset>
  );
}
