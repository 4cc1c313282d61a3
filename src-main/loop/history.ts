import type { EventOf, LogEvent } from '../../src-shared/events';
import type { Message, ToolCall } from '../../src-shared/messages';
import { imagesToShow, withAttachments } from './attached';
import type { Transcript } from './run';

export interface Entry {
  seq: number;
  message: Message;
}

/**
 * A run's events as the history that a model accepts. A message is logged when it is sent, which may be in the
 * middle of a reply or a tool call, so it is placed before the first reply that saw it.
 */
export function historyOf(transcript: Transcript): Entry[] {
  const events = transcript.events();
  const shown = imagesToShow(events);
  const entries: Entry[] = [];
  let waiting: Entry[] = [];
  let compaction: EventOf<'compacted'> | undefined;

  for (const [index, event] of events.entries()) {
    if (event.type === 'message')
      waiting.push({ seq: event.seq, message: { role: 'user', ...withAttachments(event, transcript, shown) } });
    if (event.type === 'compacted') compaction = event;
    if (event.type !== 'reply' || !counts(event)) continue;
    entries.push(...waiting.filter(({ seq }) => seq <= event.saw));
    waiting = waiting.filter(({ seq }) => seq > event.saw);
    entries.push({ seq: event.seq, message: { role: 'assistant', reply: event.reply } });
    const results = resultsAfter(events, index);
    for (const call of event.reply.toolCalls) {
      const result = results.get(call.id);
      if (!result) continue;
      const { seq, callId, name, isError } = result;
      entries.push({
        seq,
        message: { role: 'tool', callId, name, isError, ...withAttachments(result, transcript, shown) },
      });
    }
  }
  entries.push(...waiting);
  return compaction ? compacted(entries, compaction) : entries;
}

function counts({ reply }: EventOf<'reply'>): boolean {
  return reply.stop !== 'error' && (reply.text.trim() !== '' || reply.toolCalls.length > 0);
}

function resultsAfter(events: readonly LogEvent[], replyIndex: number): Map<string, EventOf<'tool_ended'>> {
  const results = new Map<string, EventOf<'tool_ended'>>();
  for (let index = replyIndex + 1; index < events.length; index++) {
    const event = events[index];
    if (event?.type === 'reply') break;
    if (event?.type === 'tool_ended') results.set(event.callId, event);
  }
  return results;
}

/** The first message stays, because it holds the task. The summary takes `upTo`, so that a later one can end on it. */
function compacted(entries: Entry[], { summary, upTo }: EventOf<'compacted'>): Entry[] {
  const text = `[The conversation from here to the next message was too long to keep. This is a summary of it.]\n${summary}`;
  const rest = entries.slice(entries.findIndex((entry) => entry.seq === upTo) + 1);
  return [...entries.slice(0, 1), { seq: upTo, message: { role: 'user', text } }, ...rest];
}

/** Whether a message calls for a step that has not been taken. */
export function hasUnread(events: readonly LogEvent[]): boolean {
  const saw = events.findLast((event) => event.type === 'reply')?.saw ?? 0;
  const latest = events.findLast((event) => event.type === 'message' && event.origin !== 'notice');
  return latest !== undefined && latest.seq > saw;
}

/** The calls of the last reply that have no result, as a crash leaves them. */
export function openCalls(events: readonly LogEvent[]): ToolCall[] {
  const index = events.findLastIndex((event) => event.type === 'reply');
  const last = events[index];
  if (last?.type !== 'reply') return [];
  const results = resultsAfter(events, index);
  return last.reply.toolCalls.filter((call) => !results.has(call.id));
}

/** The last thing that the model wrote, whole or not. */
export function lastText(events: readonly LogEvent[]): string {
  const last = events.findLast((event) => event.type === 'reply' && event.reply.text.trim() !== '');
  return last?.type === 'reply' ? last.reply.text : '';
}
