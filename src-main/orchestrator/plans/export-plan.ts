import type { EventOf, LogEvent } from '../../../src-shared/log/events';
import { foldPlan, newPlan, type Plan, taskNumbers, waitsOf } from '../../../src-shared/log/fold-plan';
import { describeLimits, PLAN_STATES } from '../../../src-shared/log/plan-words';
import type { PlanTask } from '../../../src-shared/log/plans';
import { withoutReplaced } from '../../../src-shared/log/replaced-turns';
import { countAttempts } from '../../../src-shared/log/tasks';

/** Returns a plan as blocks of Markdown, as it stands after all of these events. */
export function exportPlan(proposal: EventOf<'plan_proposed'>, events: readonly LogEvent[]): string[] {
  const plan = events.filter(({ seq }) => seq > proposal.seq).reduce(foldPlan, newPlan(proposal));
  const isReplaced = plan.state === 'waiting' && !withoutReplaced(events).includes(proposal);
  const limits = Object.entries(plan.approval ? describeLimits(plan.approval.terms.limits, plan.tasks) : {});
  return [
    `### Plan: ${PLAN_STATES[isReplaced ? 'revised' : plan.state].toLowerCase()}`,
    plan.summary,
    plan.tasks.map((task, place) => itemOf(plan, task, place)).join('\n'),
    limits.length > 0 ? `Limits:\n\n${limits.map(([name, value]) => `- ${name}: ${value}`).join('\n')}` : '',
  ].filter(Boolean);
}

function itemOf({ tasks, approval }: Plan, task: PlanTask, place: number): string {
  const { agent, model } = approval?.terms.tasks[place] ?? task;
  const waits = waitsOf(tasks, place);
  const runIds = approval?.runIds[place] ?? [];
  const facts = [
    task.own ? 'By the main agent' : `Agent: ${agent || (task.systemPrompt ? 'specialist' : 'worker')}`,
    (model || task.models?.length) && `Model: ${model || task.models?.join(', ')}`,
    waits.length > 0 && `After ${taskNumbers(waits)}`,
    task.forEach?.length && `For each of: ${task.forEach.join(', ')}`,
    countAttempts(task) > 1 && `Attempts: ${countAttempts(task)}`,
    task.context && `Context: ${task.context}`,
    runIds.length > 0 && `Runs: ${runIds.join(', ')}`,
  ];
  const number = `${place + 1}. `;
  const lines = (task.dropped ? ['Dropped by the user'] : facts).flatMap((fact) =>
    fact ? [`- ${fact.replaceAll('\n', '\n  ')}`] : [],
  );
  return number + [task.goal, ...lines].join('\n').replaceAll('\n', `\n${' '.repeat(number.length)}`);
}
