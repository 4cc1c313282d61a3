import type { LogEvent } from '../../src-shared/log/events';
import { foldRuns } from '../../src-shared/log/fold-runs';
import { addUsage } from '../../src-shared/log/messages';
import { awaitsReview, isActive } from '../../src-shared/log/runs';
import { foldChat } from '../chat/chat-items';
import { foldContext } from '../chat/context-use';
import type { Transcript } from './transcript';

/** Applies new events. Known ones are skipped, because a pushed frame can repeat events of the first load. */
export function foldTranscript(previous: Transcript, incoming: readonly LogEvent[]): Transcript {
  const known = previous.events.at(-1)?.seq ?? -1;
  const fresh = incoming.filter(({ seq }) => seq > known);
  if (!fresh.length) return previous;

  const events = [...previous.events];
  const runs = new Map(previous.runs);
  const items = [...previous.items];
  const next = { ...previous, events };
  for (const event of fresh) {
    next.record = foldRuns(runs, next.record, event);
    foldChat(items, event, events);
    Object.assign(next, changeOf(next, event));
    if (changesNotes(event, runs)) next.notesSeq = event.seq;
    next.context = foldContext(next.context, event, events);
    events.push(event);
  }

  const sameItems = items.length === previous.items.length && items.every((item, at) => previous.items[at] === item);
  const all = [...runs.values()];
  return {
    ...next,
    runs: all.every((run) => previous.runs.get(run.id) === run) ? previous.runs : runs,
    items: sameItems ? previous.items : items,
    active: all.filter(isActive).length,
    unlanded: all.filter(awaitsReview).length,
  };
}

function changeOf(transcript: Transcript, event: LogEvent): Partial<Transcript> | null {
  switch (event.type) {
    case 'main_started':
      return { busy: true, compacting: event.compacting ?? false };
    case 'main_ended':
      return { busy: false, isOutside: false, retry: null };
    case 'outside_prompted':
      return event.runId === null ? { isOutside: true } : null;
    case 'run_started':
      return event.machine ? { usesMachines: true } : null;
    case 'landing_changed':
      return event.landing.verification?.machine ? { usesMachines: true } : null;
    case 'retrying':
      return event.runId === null ? { retry: event } : null;
    case 'reply': {
      const usage = addUsage(transcript.usage, event.reply.usage);
      return event.runId === null ? { usage, retry: null } : { usage };
    }
    case 'charged':
    case 'compacted':
      return { usage: addUsage(transcript.usage, event.usage) };
    case 'approval_asked':
      return {
        approvals: [...transcript.approvals, event.approval],
        previews: [...transcript.previews, { seq: event.seq, preview: event.approval.preview }],
      };
    case 'approval_answered':
      return { approvals: transcript.approvals.filter(({ id }) => id !== event.approvalId) };
    case 'pushed':
    case 'pull_request_opened':
    case 'feedback_handed':
      return { shipping: [...transcript.shipping, event] };
    default:
      return null;
  }
}

function changesNotes(event: LogEvent, runs: Transcript['runs']): boolean {
  if (event.type === 'run_queued' || event.type === 'run_ended') return runs.get(event.runId)?.reviews !== undefined;
  if (event.type === 'message') return event.comments !== undefined;
  return event.type === 'comment_saved' || event.type === 'comment_removed' || event.type === 'finding_dismissed';
}
