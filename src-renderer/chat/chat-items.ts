import type { Attachment } from '../../src-shared/attachments';
import { cutShortBy } from '../../src-shared/log/cut-short';
import type { Answer, Approval, EventOf, LogEvent, Strategy } from '../../src-shared/log/events';
import type { Reply } from '../../src-shared/log/messages';
import type { Checklist, Outside } from '../../src-shared/log/outside';
import type { Code, Problem } from '../../src-shared/problem';
import { oneLine } from '../../src-shared/text';
import { type DeliberationItem, foldDeliberation } from '../deliberation/fold-deliberation';
import { foldPlanItems, type PlanItem } from '../plan/plan-items';

export interface ToolItem {
  kind: 'tool';
  callId: string;
  name: string;
  subject: string;
  args: Record<string, unknown>;
  result: EventOf<'tool_ended'> | null;
  /** Whether subagents were queued by this call. */
  delegated?: boolean;
}

export interface UserItem {
  kind: 'user';
  text: string;
  attachments: readonly Attachment[];
  turnId: string | null;
  strategy: Strategy;
  agents: string[] | undefined;
  /** The turns that left the chat when this message was sent in their place. */
  replaced: readonly string[];
}

type Body =
  | UserItem
  | { kind: 'compacted'; summary: string; shed: number }
  | { kind: 'reply'; reply: Reply }
  | { kind: 'outside'; outside: Outside }
  | { kind: 'checklist'; checklist: Checklist }
  | ToolItem
  | DeliberationItem
  | PlanItem
  /** An aside is a message that Muster wrote for the model to read. */
  | { kind: 'aside'; isReports: boolean; text: string }
  | { kind: 'commit'; event: EventOf<'committed' | 'commit_failed'> }
  | { kind: 'shipping'; event: EventOf<'pushed' | 'pull_request_opened'> }
  | { kind: 'batch'; batchId: string }
  | { kind: 'answer'; approval: Approval; answer: Answer; code: Code | undefined }
  /** What the user wrote to one subagent. */
  | { kind: 'steer'; runId: string; text: string }
  | { kind: 'warning' | 'failure'; problem: Problem }
  | { kind: 'stopped' | 'undone' | 'redone' };

/** `seq` is the sequence number of the event that made the item. */
export type ChatItem = Body & { seq: number };

/** Applies one event, which comes after `earlier`, to the main agent's chat. An item is replaced, never mutated. */
export function foldChat(items: ChatItem[], event: LogEvent, earlier: readonly LogEvent[]): void {
  const add = (body: Body, index = items.length): void => void items.splice(index, 0, { ...body, seq: event.seq });

  if (foldPlanItems(items, event)) return;
  if (foldDeliberation(items, event, earlier)) return;
  if (event.type === 'run_queued') {
    const { parentId, batchId } = event.spec;
    const known = items.findLast((item) => item.kind === 'batch' && item.batchId === batchId);
    if (parentId !== null || known) return;
    const index = items.findLastIndex((item) => item.kind === 'tool');
    const call = items[index];
    if (call?.kind === 'tool' && !call.result) items[index] = { ...call, delegated: true };
    return add({ kind: 'batch', batchId });
  }
  if (event.type === 'message' && event.runId !== null && event.origin === 'user')
    return add({ kind: 'steer', runId: event.runId, text: event.text });
  if ('runId' in event && event.runId !== null) return;

  switch (event.type) {
    case 'turn_started':
      if (event.replaces) {
        const from = startOf(event.replaces, earlier)?.seq ?? Infinity;
        items.splice(0, items.length, ...items.filter(({ seq }) => seq < from));
      }
      return;
    case 'message': {
      const { origin, text } = event;
      // These notices repeat what another row of the chat says.
      if (event.topic === 'steered' || event.topic === 'committed') return;
      if (origin !== 'user') {
        const isReports = origin === 'reports';
        const last = items.at(-1);
        // Consecutive asides are merged, because landing a hundred runs makes a hundred notes.
        if (last?.kind === 'aside' && last.isReports === isReports)
          items[items.length - 1] = { ...last, text: `${last.text}\n\n${text}` };
        else add({ kind: 'aside', isReports, text });
        return;
      }
      return add(userItem(event, earlier));
    }
    case 'reply':
      if (event.reply.text.trim() || event.reply.thinking.trim()) {
        add({ kind: 'reply', reply: event.reply }, placeOfReply(items, event.saw));
      }
      return;
    case 'tool_started':
      return add(toolItem(event, event.subject, earlier));
    case 'tool_ended': {
      const index = items.findLastIndex((item) => item.kind === 'tool' && item.callId === event.callId && !item.result);
      const started = items[index];
      // A call that was stopped, or lost in a crash, before it began has a result but no start.
      if (started?.kind === 'tool') items[index] = { ...started, result: event };
      else add({ ...toolItem(event, '', earlier), result: event });
      // Older logs record a question that nobody answered as a no. Only the result of its call tells them apart.
      const last = items.at(-1);
      const code = cutShortBy(event);
      if (last?.kind === 'answer' && last.answer === 'no' && code && code !== 'declined')
        items[items.length - 1] = { ...last, code };
      return;
    }
    case 'approval_answered': {
      const asked = earlier.findLast((old) => old.type === 'approval_asked' && old.approval.id === event.approvalId);
      if (asked?.type === 'approval_asked')
        add({ kind: 'answer', approval: asked.approval, answer: event.answer, code: event.code });
      return;
    }
    case 'outside_started':
      return add({ kind: 'outside', outside: event.outside });
    case 'checklist_changed': {
      // A turn has one checklist, which is ticked off where it first appeared.
      const index = items.findLastIndex(({ kind }) => kind === 'checklist' || kind === 'user');
      const shown = items[index];
      if (shown?.kind === 'checklist') items[index] = { ...shown, checklist: event.checklist };
      else add({ kind: 'checklist', checklist: event.checklist });
      return;
    }
    case 'compacted':
      return add({ kind: 'compacted', summary: event.summary, shed: event.shed?.length ?? 0 });
    case 'warning':
      return add({ kind: 'warning', problem: event.problem });
    case 'main_ended':
      // A failed `/compact` is only a warning, because a failure's Retry would answer the last message again.
      if (event.problem && earlier.findLast((old) => old.type === 'main_started')?.compacting)
        add({ kind: 'warning', problem: event.problem });
      else if (event.outcome === 'failed')
        add({ kind: 'failure', problem: event.problem ?? { message: 'The reply failed.' } });
      else if (event.problem) add({ kind: 'failure', problem: event.problem });
      else if (event.outcome === 'stopped') add({ kind: 'stopped' });
      return;
    case 'applied':
      if (event.entries.some(({ kind, runId }) => kind === 'redo' && runId === null)) add({ kind: 'redone' });
      return;
    case 'pushed':
    case 'pull_request_opened':
      return add({ kind: 'shipping', event });
    case 'committed':
    case 'commit_failed':
      return add({ kind: 'commit', event });
    case 'turn_undone':
      return add({ kind: 'undone' });
    default:
      return;
  }
}

/** Returns the index for a reply. It goes before the messages sent while it was written, which it does not answer. */
export function placeOfReply(items: readonly ChatItem[], saw: number): number {
  const afterSeen = items.findLastIndex((item) => item.seq <= saw) + 1;
  const unseen = items.slice(afterSeen).findIndex((item) => item.kind === 'user');
  return unseen < 0 ? items.length : afterSeen + unseen;
}

function startOf(turnId: string, earlier: readonly LogEvent[]): LogEvent | undefined {
  return earlier.findLast((old) => old.type === 'turn_started' && old.turnId === turnId);
}

function userItem({ text, attachments = [] }: EventOf<'message'>, earlier: readonly LogEvent[]): UserItem {
  const turn = earlier.findLast((old) => old.type === 'turn_started');
  const { turnId = null, strategy = 'chat', agents } = turn ?? {};
  return { kind: 'user', text, attachments, turnId, strategy, agents, replaced: turn ? replacedBy(turn, earlier) : [] };
}

function replacedBy(turn: EventOf<'turn_started'>, earlier: readonly LogEvent[]): string[] {
  const first = turn.replaces ? startOf(turn.replaces, earlier) : undefined;
  if (first?.type !== 'turn_started') return [];
  const between = earlier.filter(({ seq }) => seq >= first.seq && seq < turn.seq);
  return [
    ...replacedBy(first, earlier),
    ...between.flatMap((old) => (old.type === 'turn_started' ? [old.turnId] : [])),
  ];
}

function toolItem(call: { callId: string; name: string }, subject: string, earlier: readonly LogEvent[]): ToolItem {
  const asked = earlier.findLast((old) => old.type === 'reply' && old.runId === null);
  const calls = asked?.type === 'reply' ? asked.reply.toolCalls : [];
  const args = calls.find(({ id }) => id === call.callId)?.args ?? {};
  return { kind: 'tool', callId: call.callId, name: call.name, subject: oneLine(subject, 200), args, result: null };
}
