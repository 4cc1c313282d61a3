import { z } from 'zod';
import { isActive, isUnjudged, type Run } from '../../../../src-shared/log/runs';
import { ProblemError } from '../../../../src-shared/problem';
import { changesFiles } from '../../../../src-shared/settings/toolsets';
import { listSome, plural } from '../../../../src-shared/text';
import { abortable } from '../../../common/abortable';
import { Ending } from '../../../loop/run';
import { defineTool, type Tool, type ToolContext, type ToolResult } from '../../../tools/tool';
import type { Journal } from '../../conversation/journal';
import type { Landings } from '../../landings/landings';
import { diffOfRun } from '../../landings/run-diff';
import type { Plans } from '../../plans/plans';
import type { OpenProject } from '../../projects/open-project';
import { awaitedBatches, idsOf, waitUnlessAddressed } from '../delivery';
import { nameOf } from '../dependencies';
import { requireRoom } from '../refusals';
import { describeLanding, formatList, formatReports, verifyOutputOf } from '../reports';
import type { Scheduler } from '../scheduler';
import type { Steering } from '../steering';
import type { Delegator } from './delegator';
import type { Parent } from './parent';
import { delegationSchema } from './tasks';

const LATER = 'Their reports will come by themselves, as one message. Do not poll for them.';

export const controlSchema = z.object({
  action: z.enum(['list', 'wait', 'read', 'diff', 'land', 'steer', 'resume', 'stop']),
  runId: z.string().optional(),
  runIds: z.array(z.string()).optional().describe('For land: runs that pass verify only together'),
  message: z.string().optional().describe('For steer and resume'),
});
type Control = z.infer<typeof controlSchema>;

/** These actions change files, or have a run change them. */
const CHANGING = new Set<Control['action']>(['land', 'steer', 'resume']);

interface Uses {
  journal: Journal;
  project: OpenProject;
  scheduler: Scheduler;
  landings: Landings;
  steering: Steering;
  delegator: Delegator;
  plans: Plans;
}

export function delegationTools(uses: Uses, parent: Parent): Tool[] {
  const { journal, delegator, plans } = uses;
  return [
    defineTool({
      name: 'subagent',
      description:
        'Hand tasks to subagents that work in parallel, and get their reports. Most tasks need only a goal, so leave the other fields out: {"tasks":[{"goal":"…"},{"goal":"…"}]}',
      schema: delegationSchema,
      concurrent: true,
      async run({ tasks, background }, context) {
        const { signal } = context;
        const shown = plans.holdBack(parent, signal);
        if (shown) return shown;
        const ids = await delegator.delegate(parent, tasks, signal);
        if (!background) return collect(uses, parent, ids, context);
        return {
          text: `Started ${plural(ids.length, 'run')}. ${context.howReportsCome ?? LATER}\n${list(journal, ids)}`,
        };
      },
    }),
    defineTool({
      name: 'subagent_control',
      description:
        'Manage your subagents. list them; wait for reports; read a full summary; diff or land its changes; steer a live run; resume an ended one; stop one.',
      schema: controlSchema,
      run: (args, context) => control(uses, parent, args, context),
    }),
  ];
}

function list(journal: Journal, ids: readonly string[]): string {
  return formatList(ids.map((id) => journal.run(id)));
}

async function collect(uses: Uses, parent: Parent, ids: readonly string[], context: ToolContext): Promise<ToolResult> {
  const { journal, scheduler } = uses;
  const { signal, due } = context;
  const settled = scheduler.settled(ids);
  const over = due ? Promise.allSettled([abortable(settled, due)]) : settled;
  await parent.idle(waitUnlessAddressed(journal, parent.id, over, signal));
  if (!scheduler.isSettled(ids)) {
    const why = due?.aborted ? 'This call can wait no longer.' : 'A message has come for you, so answer that now.';
    return {
      text: `${why} These runs go on. ${context.howReportsCome ?? LATER}\n${list(journal, ids)}`,
      isInterim: true,
    };
  }
  const wanted = new Set(ids);
  const groups = new Set(ids.map((id) => journal.run(id).group?.id));
  const runs = journal.runsWhere(
    ({ id, group, delivered }) => !delivered && (wanted.has(id) || (group?.kind === 'judge' && groups.has(group.id))),
  );
  if (runs.length === 0) return { text: 'No report is outstanding. Use read to see a summary again.', isInterim: true };
  return {
    text: formatReports(runs, parent.reportLimit()),
    delivers: idsOf(runs.filter(({ parentId }) => parentId === parent.id)),
  };
}

async function control(
  uses: Uses,
  parent: Parent,
  { action, runId, runIds = [], message }: Control,
  context: ToolContext,
): Promise<ToolResult> {
  const { journal, project, scheduler, steering, plans } = uses;
  if (parent.id === null && plans.onlyReads && CHANGING.has(action))
    throw new ProblemError(`Refused: you only read until the user has approved a plan, so you cannot ${action} a run.`);
  if (runIds.length > 0 && action !== 'land')
    throw new ProblemError(`runIds is only for land. ${action} takes one runId.`);
  const own = journal.runsWhere((run) => journal.descendsFrom(run, parent.id));
  if (action === 'list') return { text: formatList(own) || 'You have started no subagents.' };
  if (action === 'wait' && !runId)
    return collect(uses, parent, idsOf(awaitedBatches(journal, parent.id).flat()), context);

  const find = (name: string | undefined): Run => {
    const found = own.find(({ id }) => id === name) ?? own.findLast(({ taskId, group }) => taskId === name && !group);
    if (found) return found;
    const known = listSome(idsOf(own).reverse(), 20) || 'none';
    throw new ProblemError(`${action} needs the runId of one of your subagents. Yours are: ${known}.`);
  };
  const run = find(runId || runIds[0]);
  switch (action) {
    case 'wait':
      return collect(uses, parent, [run.id], context);
    case 'read':
      return { text: isActive(run) ? `Run ${run.id} is ${run.state}, and has no summary yet.` : summaryOf(run) };
    case 'diff':
      return { text: (await diffOfRun(project.folder(), run)) || 'It has no saved changes.' };
    case 'land':
      return land(uses, parent, [...new Set([run, ...runIds.map(find)])], context);
    case 'steer':
      if (!message) throw new ProblemError('steer needs a message.');
      if (!isActive(run)) throw new ProblemError(`Run ${run.id} has ended. Use resume to give it more to do.`);
      steering.send(run.id, 'parent', message);
      return { text: `Run ${run.id} will read that before its next step.` };
    case 'resume':
      if (isActive(run)) throw new ProblemError(`Run ${run.id} has not ended. Use steer to send it a message.`);
      if (run.parentId !== parent.id)
        throw new ProblemError(`Run ${run.id} is not your child. Resume its parent, ${run.parentId}.`);
      return collect(uses, parent, resume(uses, parent, run.id, message), context);
    case 'stop':
      await scheduler.stop(run.id, new Ending('aborted', 'Stopped by its parent.'));
      return { text: `Run ${run.id} is ${journal.run(run.id).state}.` };
  }
}

/** Returns the runs whose reports will follow. */
function resume({ journal, project, steering }: Uses, parent: Parent, runId: string, message?: string): string[] {
  if (!message) return steering.resumeRun(runId, (runs) => requireRoom(journal, project, parent.id, runs));
  requireRoom(journal, project, parent.id, 1);
  steering.send(runId, 'parent', message);
  return [runId];
}

async function land(uses: Uses, parent: Parent, runs: readonly Run[], context: ToolContext): Promise<ToolResult> {
  const { journal, scheduler, landings } = uses;
  if (!changesFiles(parent.toolNames()))
    throw new ProblemError('Refused: you cannot change files, so you cannot land.');
  if (parent.id !== null && runs.some(({ parentId }) => parentId !== parent.id))
    throw new ProblemError('You can land only the work of your own children.');
  const ids = idsOf(runs);
  const names = runs.map(nameOf).join(', ');
  const together = runs.length > 1;
  await context.approve({
    kind: 'change',
    subject: together ? `Land runs ${names} together` : `Land run ${names}`,
    scope: null,
  });
  await landings.land(ids, { signal: context.signal, together, turnId: journal.spending.payer(parent.id) });
  // A conflict goes back to the run, which needs a permit to resolve it.
  await parent.idle(waitUnlessAddressed(journal, parent.id, scheduler.settled(ids), context.signal));
  const lines = ids.flatMap((id) => {
    const { landing } = journal.run(id);
    const line = `Landing${together ? ` of ${id}` : ''}: ${describeLanding(landing)}`;
    return [line, ...(isUnjudged(landing) ? verifyOutputOf(landing) : [])];
  });
  return { text: lines.join('\n') };
}

function summaryOf(run: Run): string {
  return run.summary || `Run ${run.id} is ${run.state}, and left no summary.`;
}
