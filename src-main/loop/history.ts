import type { EventOf, LogEvent } from '../../src-shared/events';
import type { Message, ToolCall } from '../../src-shared/messages';
import { imagesToShow, withAttachments } from './attached';
import type { Transcript } from './run';

export interface Entry {
  seq: number;
  message: Message;
}

type Said = EventOf<'message' | 'reply' | 'tool_ended'>;

/** A run's events as the history that a model accepts. */
export function historyOf(transcript: Transcript): Entry[] {
  const events = transcript.events();
  const said = inReadingOrder(events);
  const shown = imagesToShow(said);
  const entries = said.map((event): Entry => {
    const { seq } = event;
    if (event.type === 'reply') return { seq, message: { role: 'assistant', reply: event.reply } };
    const text = (event.type === 'message' && event.expansion) || event.text;
    const content = withAttachments({ ...event, text }, transcript, shown);
    if (event.type === 'message') return { seq, message: { role: 'user', ...content } };
    const { callId, name, isError } = event;
    return { seq, message: { role: 'tool', callId, name, isError, ...content } };
  });
  const compaction = events.findLast((event) => event.type === 'compacted');
  return compaction ? compacted(entries, compaction) : entries;
}

/**
 * A message is logged when it is sent, which may be in the middle of a reply or a tool call, so it is placed before the
 * first reply that saw it. Results are put in the order of their calls.
 */
function inReadingOrder(events: readonly LogEvent[]): Said[] {
  const said: Said[] = [];
  let waiting: Said[] = [];
  for (const [index, event] of events.entries()) {
    if (event.type === 'message') waiting.push(event);
    if (event.type !== 'reply' || !counts(event)) continue;
    const results = resultsAfter(events, index);
    said.push(...waiting.filter(({ seq }) => seq <= event.saw), event);
    said.push(...event.reply.toolCalls.flatMap(({ id }) => results.get(id) ?? []));
    waiting = waiting.filter(({ seq }) => seq > event.saw);
  }
  return [...said, ...waiting];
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
