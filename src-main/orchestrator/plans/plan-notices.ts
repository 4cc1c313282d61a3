import { droppedBefore, type Plan, taskNumbers, waitsOf } from '../../../src-shared/log/fold-plan';
import type { PlanTask } from '../../../src-shared/log/plans';
import { listSome, oneLine } from '../../../src-shared/text';

export const DECLINED =
  'From the app: the user has declined your plan, and nothing of it was started. Do not carry it out in another way.';

const FIELDS = ['goal', 'context', 'agent', 'model', 'models', 'forEach', 'attempts'] as const;

/** Returns the result of the call that made a plan. */
export function shownText(askAbove: number | undefined): string {
  const why = askAbove === undefined ? '' : `The user approves any fan-out of more than ${askAbove} runs. `;
  return `${why}Nothing has started: this is shown to the user as a plan, and waits for their decision. If they approve it, the app starts its tasks and tells you.`;
}

export function stillWaitsText(plan: Plan): string {
  const changes = changesOf(plan);
  return [
    'From the app: your plan still waits for the user, and nothing of it has started. If their next message asks for a change, send the whole plan again, which replaces it.',
    ...(changes.length > 0 ? ['They have edited it. Keep these edits in a revised plan:', ...changes] : []),
  ].join('\n');
}

/** `runIds` goes by place in the plan. A caller of `muster mcp` has to ask for its reports. */
export function approvedText(plan: Plan, runIds: readonly string[][], isCaller: boolean): string {
  const changes = changesOf(plan);
  const started = runIds.flatMap((ids, place) => (ids.length > 0 ? [`- Task ${place + 1}: ${listSome(ids)}`] : []));
  const steps = plan.tasks.flatMap(({ own, dropped, goal }) => (own && !dropped ? [`- ${goal}`] : []));
  const reports = isCaller
    ? 'Call subagent_control with wait for their reports'
    : 'Their reports will come by themselves';
  const section = (heading: string, lines: readonly string[]): string[] =>
    lines.length > 0 ? [heading, ...lines] : [];
  return [
    `From the app: the user has approved your plan${changes.length > 0 ? ', with these changes:' : ' as it was.'}`,
    ...changes,
    ...section(`These runs have started, so do not start them again. ${reports}:`, started),
    ...section(`Take your own steps ${started.length > 0 ? 'when you have the reports' : 'now'}:`, steps),
    'For the rest of this work you have all the tools that the mode allows.',
  ].join('\n');
}

function changesOf({ proposed, tasks }: Plan): string[] {
  return proposed.flatMap((before, place) => {
    const now = tasks[place] ?? before;
    const name = `- ${before.own ? 'Your step' : `Task ${place + 1}`} (${JSON.stringify(oneLine(before.goal, 80))})`;
    if (now.dropped) return [`${name} is dropped. Neither do it nor delegate it.`];
    const changes = [...fieldChanges(before, now), ...orderChange(proposed, tasks, place)];
    return changes.length > 0 ? [`${name}: ${changes.join('; ')}.`] : [];
  });
}

function fieldChanges(before: PlanTask, now: PlanTask): string[] {
  const changes = FIELDS.filter((field) => JSON.stringify(before[field]) !== JSON.stringify(now[field])).map((field) =>
    now[field] === undefined ? `${field} is removed` : `${field} is now ${JSON.stringify(now[field])}`,
  );
  return before.systemPrompt && !now.systemPrompt ? [...changes, 'systemPrompt is removed'] : changes;
}

function orderChange(proposed: readonly PlanTask[], tasks: readonly PlanTask[], place: number): string[] {
  const waits = waitsOf(tasks, place);
  if (waits.join() === waitsOf(proposed, place).join()) return [];
  const dropped = droppedBefore(tasks, place);
  const without = dropped.length > 0 ? `, and goes without the work of ${taskNumbers(dropped)}` : '';
  return [`it now waits for ${waits.length > 0 ? taskNumbers(waits) : 'no other task'}${without}`];
}
