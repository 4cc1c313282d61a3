import type { Attachment } from '../../src-shared/attachments';
import { placeName } from '../../src-shared/comments';
import { UNREPORTED } from '../../src-shared/log/command-ending';
import { cutShortBy, resultHeading } from '../../src-shared/log/cut-short';
import type { LogEvent } from '../../src-shared/log/events';
import { machineTitle } from '../../src-shared/log/machine-words';
import { agentTitle, checklistText, progressOf } from '../../src-shared/log/outside-words';
import { hasBuiltInTask, runName } from '../../src-shared/log/run-names';
import { isUnverified, WAIT_WORDS } from '../../src-shared/log/runs';
import { describeSelected } from '../../src-shared/log/selected-words';
import { listSome, oneLine, plural } from '../../src-shared/text';
import { describeClosing } from '../chat/approval-words';
import { EVERYONE, MAIN_AGENT } from '../panel/panel-store';
import { describePlanEvent } from '../plan/describe-plan-event';
import { describeTryoutEvent } from '../tryout/describe-tryout-event';
import { formatDuration } from '../ui/format';

const SENDERS = {
  user: 'From the user',
  parent: 'From its parent',
  reports: 'Reports',
  app: 'From Muster',
  notice: 'Notice',
};

export interface LogLine {
  title: string;
  /** The full text, of which the title shows only the start. */
  body?: string;
  outputId?: string;
  attachments?: Attachment[];
  failed?: boolean;
}

export function runOf(event: LogEvent): string | null {
  return 'runId' in event ? event.runId : null;
}

export function filterLog(events: readonly LogEvent[], filter: string): readonly LogEvent[] {
  if (filter === EVERYONE) return events;
  return events.filter((event) => runOf(event) === (filter === MAIN_AGENT ? null : filter));
}

function paragraphs(...parts: (string | null | undefined)[]): string {
  return parts.filter(Boolean).join('\n\n');
}

function line(label: string, text: string, body = text): LogLine {
  return { title: text.trim() ? `${label}: ${oneLine(text, 160)}` : label, body };
}

/** With `usesMachines`, what was done on this computer says so too. */
export function describeEvent(event: LogEvent, usesMachines = false): LogLine {
  const on = (machine: string | undefined): string => (machine || usesMachines ? ` on ${machineTitle(machine)}` : '');
  switch (event.type) {
    case 'turn_started':
      return { title: 'Turn started' };
    case 'main_started':
      return { title: 'Started' };
    case 'main_ended':
      return { ...line(`Ended, ${event.outcome}`, event.problem?.message ?? ''), failed: event.outcome === 'failed' };
    case 'message': {
      const { origin, text, attachments = [] } = event;
      const names = attachments.map(({ name }) => name);
      const attached = names.length > 0 ? `Attached: ${listSome(names, 20)}` : null;
      return { ...line(SENDERS[origin], paragraphs(text, event.expansion, attached)), attachments };
    }
    case 'reply': {
      const { text, thinking, toolCalls, model, usage } = event.reply;
      const calls = toolCalls.map(({ name, args }) => `${name} ${JSON.stringify(args, null, 2)}`);
      const cached = usage.cachedTokens ? ` (${usage.cachedTokens} cached)` : '';
      const spent = `${model}: ${usage.inputTokens} tokens in${cached}, ${usage.outputTokens} out`;
      const gist = text.trim() || listSome(toolCalls.map(({ name }) => name));
      return line('Reply', gist, paragraphs(thinking && `Reasoning: ${thinking}`, text, ...calls, spent));
    }
    case 'charged':
      return line('Unused reply', `${event.usage.inputTokens} tokens in, ${event.usage.outputTokens} out`);
    case 'outside_started':
      return { title: `${agentTitle(event.outside)} started`, body: event.outside.limits.join('\n') };
    case 'outside_prompted':
      return { title: `Sent to ${event.model}` };
    case 'checklist_changed':
      return line('Checklist', progressOf(event.checklist), checklistText(event.checklist));
    case 'retrying':
      return line(`Retry ${event.attempt}`, event.reason);
    case 'tool_started':
      return line(event.name, event.subject);
    case 'tool_ended': {
      const command = event.detail?.kind === 'command' ? event.detail : null;
      const code = command && (command.isUnreported ? UNREPORTED : `exit ${command.exitCode ?? 'none'}`);
      const label = resultHeading(event) + (code ? `, ${code}` : '');
      return {
        ...line(label, event.text),
        outputId: event.outputId,
        attachments: event.attachments,
        failed: event.isError && !cutShortBy(event),
      };
    }
    case 'command_waiting':
      return line(WAIT_WORDS[event.cause], event.command);
    case 'command_waited':
      return { title: `Waited ${formatDuration(event.ms)}, which does not count against its time` };
    case 'machine_waiting':
      return { title: event.cause ?? 'No longer waiting for its machine' };
    case 'files_refused':
      return event.paths.length > 0
        ? line('Cannot be fetched', event.paths.join(', '))
        : { title: 'All of its files can be fetched' };
    case 'job_ended':
      return line(`Job ${event.job} ended`, event.exitCode === null ? '' : `Exit code: ${event.exitCode}`);
    case 'compacted':
      return event.shed
        ? line('Set aside', plural(event.shed.length, 'older result'))
        : line('Summed up', event.summary);
    case 'warning':
      return line('Warning', event.problem.message);
    case 'plan_proposed':
    case 'plan_edited':
    case 'plan_approved':
    case 'plan_declined':
    case 'plan_closed':
      return describePlanEvent(event);
    case 'approval_asked':
      return line('Asked for approval', event.approval.subject);
    case 'approval_answered':
      return { title: describeClosing(event) };
    case 'run_queued': {
      const { goal, context, agent, model, tools } = event.spec;
      const task = hasBuiltInTask(event.spec) ? [] : [goal, context];
      return line(
        'Queued',
        runName(event.spec),
        paragraphs(...task, `${agent.name} on ${model}`, `Tools: ${tools.join(', ')}`),
      );
    }
    case 'run_resumed':
      return { title: 'Resumed' };
    case 'run_started':
      return line(`Started${on(event.machine)}`, event.isolation?.detail ?? '');
    case 'run_activity':
      return { title: `Activity: ${event.activity ?? 'done'}` };
    case 'worktree_taken':
      return { title: 'Took a worktree' };
    case 'rework_saved':
      return { title: 'Saved the merged state that it works on' };
    case 'leftovers':
      return line('Kept beside its change', event.notes.join('\n'));
    case 'run_captured': {
      const { files } = event.change;
      return {
        title: `Captured ${plural(files.length, 'file')}`,
        body: files.map(({ status, path }) => `${status} ${path}`).join('\n'),
      };
    }
    case 'run_ended': {
      const body = paragraphs(event.reason, event.summary);
      return { ...line(`Ended, ${event.state.replace('_', ' ')}`, body), failed: event.state === 'failed' };
    }
    case 'landing_changed': {
      const { state, warning, note, conflicts, verification, selected } = event.landing;
      const where = verification && on(verification.machine);
      const part = selected && (describeSelected(selected) ?? 'The selected part has landed.');
      return {
        title: `Landing: ${state.replace('_', ' ')}${isUnverified(event.landing) ? ', unverified' : ''}${where ? `, verify ran${where}` : ''}`,
        body: paragraphs(
          warning,
          note,
          conflicts?.join('\n'),
          verification?.output,
          part,
          selected?.verification?.output,
        ),
      };
    }
    case 'landing_returned':
      return { title: `Sent back to its author: ${event.cause}` };
    case 'attempts_ranked':
      return { title: 'Attempts ranked', body: event.ranking.join('\n') };
    case 'runs_stopped':
      return { title: `Stopped ${plural(event.runIds.length, 'subagent')}` };
    case 'runs_cleared':
      return { title: `Cleared ${plural(event.runIds.length, 'card')}` };
    case 'applied':
      return {
        title: `Recorded: ${[...new Set(event.entries.map(({ kind }) => kind))].join(' and ')}`,
        body: event.entries.flatMap(({ files }) => files.map(({ status, path }) => `${status} ${path}`)).join('\n'),
      };
    case 'project_edited':
      return line('Changed', event.paths.join('\n'));
    case 'branch_opened':
      return { title: `Working on the branch ${event.name}`, body: event.commit };
    case 'branch_brought':
      return line('Brought into your folder', event.paths.join('\n'));
    case 'branch_taken_back':
      return { title: 'Taken out of your folder again' };
    case 'branch_archived':
      return { title: 'Archived', body: event.commit };
    case 'branch_restored':
      return { title: 'Restored' };
    case 'commit_started':
      return { title: `Committing: ${event.subject}` };
    case 'commit_failed':
      return { title: `Not committed: ${event.subject}`, body: paragraphs(event.message, event.output), failed: true };
    case 'commit_handed_over':
      return { title: 'Failed commit handed to the agent' };
    case 'committed':
      return { title: `Committed: ${event.subject}`, body: [event.commit, ...event.paths].join('\n') };
    case 'pushed':
      return { title: `Pushed ${event.branch} to ${event.head} on ${event.remote}`, body: event.commit };
    case 'pull_request_opened':
      return line('Pull request', event.pullRequest.title, paragraphs(event.pullRequest.url, event.pullRequest.body));
    case 'feedback_handed':
      return { title: 'Handed over from the pull request', body: event.feedbackId };
    case 'comment_saved':
      return line(`Comment on ${placeName(event.comment) || 'a change'}`, event.comment.text);
    case 'comment_removed':
      return { title: 'Comment removed' };
    case 'finding_dismissed':
      return { title: 'Finding dismissed' };
    case 'change_seen':
      return { title: 'You looked at a change' };
    case 'tryout_opened':
    case 'tryout_edited':
    case 'tryout_updating':
    case 'tryout_updated':
    case 'tryout_closed':
      return describeTryoutEvent(event);
    case 'turn_undone':
      return { title: 'Turn undone' };
    case 'deliberation_started':
      return line(`Question for ${event.strategy}`, event.question);
    case 'point_added':
      return line('Your point', event.text);
    case 'deliberation_ended':
      return line('Answer', event.answer);
  }
}
