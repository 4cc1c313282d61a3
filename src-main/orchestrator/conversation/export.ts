import type { ConversationInfo } from '../../../src-shared/conversations';
import { resultHeading } from '../../../src-shared/log/cut-short';
import { withLatestAnswers } from '../../../src-shared/log/deliberations';
import { type LogEvent, publicEvent } from '../../../src-shared/log/events';
import { agentTitle, checklistText, progressOf } from '../../../src-shared/log/outside-words';
import { givesBuiltInTask, runName } from '../../../src-shared/log/run-names';
import { filesOfRun, type Run } from '../../../src-shared/log/runs';
import { oneLine } from '../../../src-shared/text';
import { exportPlan } from '../plans/export-plan';
import { describeLanding } from '../runs/reports';
import type { Journal } from './journal';

/** Exports the whole log, with its attachments and the full text of cut outputs, so that no database is needed. */
export function exportJson(journal: Journal, { title, project }: ConversationInfo): string {
  const ids = journal.events.flatMap((event) => {
    if (event.type === 'message') return event.attachments?.map((attachment) => attachment.id) ?? [];
    if (event.type === 'run_queued') return event.spec.attachments?.map((attachment) => attachment.id) ?? [];
    if (event.type !== 'tool_ended') return [];
    return [event.outputId ?? [], event.attachments?.map((attachment) => attachment.id) ?? []].flat();
  });
  const outputs = Object.fromEntries(ids.map((outputId) => [outputId, journal.output(outputId)]));
  const whole = {
    format: 1,
    id: journal.conversationId,
    title,
    project,
    runs: [...journal.runs.values()],
    events: journal.events.map(publicEvent),
    outputs,
  };
  return `${JSON.stringify(whole, null, 2)}\n`;
}

/** Exports the chat, followed by each subagent's transcript. */
export function exportMarkdown(journal: Journal, { title, project }: ConversationInfo): string {
  const chat = withLatestAnswers(journal.events, journal.events).filter(
    (event) => !('runId' in event) || event.runId === null,
  );
  const subagents = [...journal.runs.values()].flatMap((run) => [
    ...headOf(run),
    ...journal
      .eventsOf(run.id)
      .filter((event) => !givesBuiltInTask(event, run))
      .flatMap(blocksOf),
  ]);
  const blocks = chat.flatMap((event) =>
    event.type === 'plan_proposed' ? exportPlan(event, journal.events) : blocksOf(event),
  );
  return `${[`# ${oneLine(title, 200)}`, `Project: ${project}`, ...blocks, ...subagents].join('\n\n')}\n`;
}

function headOf(run: Run): string[] {
  const facts = [
    `Run ${run.id}${run.parentId ? `, a child of ${run.parentId}` : ''}, on ${run.model}`,
    `State: ${run.state}${run.reason ? `. ${oneLine(run.reason, 1000)}` : ''}`,
    `Landing: ${describeLanding(run.landing)}`,
    ...filesOfRun(run).map(({ path, status }) => `${status}: ${path}`),
  ];
  return [
    `## Subagent ${run.role ? '' : `${run.agent.name}: `}${runName(run, 80)}`,
    facts.map((fact) => `- ${fact}`).join('\n'),
  ];
}

const SPEAKERS = { user: 'User', parent: 'Parent', reports: 'Reports', app: 'Muster', notice: 'Muster' };

function blocksOf(event: LogEvent): string[] {
  switch (event.type) {
    case 'turn_started':
      return event.replaces ? ['*The next message replaced an earlier one, and what followed it.*'] : [];
    case 'message': {
      // This notice only tells the main agent to leave a message to a strategy or to a named agent.
      if (event.topic === 'handed_over') return [];
      const attached = (event.attachments ?? []).map(({ name }) => `Attached: ${name}`);
      return [
        `### ${SPEAKERS[event.origin]}`,
        event.origin === 'reports' ? fenced(event.text) : event.text,
        ...attached,
      ];
    }
    case 'reply': {
      const calls = event.reply.toolCalls.map(
        ({ name, args }) => `Calls ${name}:\n\n${fenced(JSON.stringify(args, null, 2))}`,
      );
      return ['### Agent', event.reply.text, ...calls].filter(Boolean);
    }
    case 'tool_ended':
      return [`${resultHeading(event)}:`, fenced(event.text)];
    case 'outside_started': {
      const { limits } = event.outside;
      const heading = `${agentTitle(event.outside)}, an outside agent, does this work.`;
      if (limits.length === 0) return [heading];
      return [`${heading} What is weaker with it:`, limits.map((limit) => `- ${limit}`).join('\n')];
    }
    case 'checklist_changed':
      return event.checklist.length > 0
        ? [`Checklist, ${progressOf(event.checklist)}:`, checklistText(event.checklist)]
        : [];
    case 'point_added':
      return ['### User, to the debate', event.text];
    case 'warning':
    case 'main_ended':
      return event.problem ? [`> ${oneLine(event.problem.message, 2000)}`] : [];
    default:
      return [];
  }
}

/** The fence is longer than any run of backticks inside it. */
function fenced(text: string): string {
  const longest = [...text.matchAll(/`+/g)].reduce((most, [ticks]) => Math.max(most, ticks.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}\n${text.trimEnd()}\n${fence}`;
}
