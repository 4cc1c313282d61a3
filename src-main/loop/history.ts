import type { EventOf, LogEvent } from '../../src-shared/log/events';
import type { Message, ToolCall } from '../../src-shared/log/messages';
import { outputPath } from '../tools/saved-output';
import { imagesToShow, withAttachments } from './attached';
import type { Transcript } from './run';

export type Said = EventOf<'message' | 'reply' | 'tool_ended'>;

export interface Entry {
  seq: number;
  message: Message;
  /** The event is absent for a summary, and for an entry that has been shed. */
  event?: Said;
}

const SUMMARY =
  '[From the app: earlier messages and steps, also those that followed any request above, no longer fit. This is a summary of them.]';

/** Turns a run's events into a history that a model accepts. */
export function historyOf(transcript: Transcript): Entry[] {
  const events = transcript.events();
  const compactions = events.filter((event) => event.type === 'compacted');
  const shed = new Map(compactions.flatMap((event) => event.shed ?? []).map(({ seq, outputId }) => [seq, outputId]));
  const summary = compactions.findLast((event) => !event.shed);
  const said = inReadingOrder(events);
  const end = summary ? said.findIndex(({ seq }) => seq === summary.upTo) + 1 : 0;
  const requests = summary ? requestsAt(said, summary, transcript.runId) : [];
  if (!summary?.coversFirst) requests.push(...said.slice(0, 1));
  const [before, after] = [said.slice(0, end).filter((event) => requests.includes(event)), said.slice(end)];
  const shown = imagesToShow([...before, ...after].filter(({ seq }) => !shed.has(seq)));

  const entryOf = (event: Said): Entry => {
    const { seq } = event;
    if (event.type === 'reply') return { seq, event, message: { role: 'assistant', reply: event.reply } };
    const outputId = shed.get(seq);
    const text = outputId ? shedNote(outputId) : (event.type === 'message' && event.expansion) || event.text;
    const content = withAttachments({ text, attachments: event.attachments }, transcript, shown);
    const message: Message =
      event.type === 'message'
        ? { role: 'user', ...content }
        : { role: 'tool', callId: event.callId, name: event.name, isError: event.isError, ...content };
    return { seq, message, ...(!shed.has(seq) && { event }) };
  };
  // The summary's `seq` is its `upTo`, so that a later summary can end on this entry.
  const summed: Entry[] = summary
    ? [{ seq: summary.upTo, message: { role: 'user', text: `${SUMMARY}\n${summary.summary}` } }]
    : [];
  return [...before.map(entryOf), ...summed, ...after.map(entryOf)];
}

export function shedNote(outputId: string): string {
  return `[Left out to make room. read_file "${outputPath(outputId)}" has it.]`;
}

/** Returns the `seq` of each message that says what the run is to do now. Compaction keeps those messages verbatim. */
export function currentRequests(transcript: Transcript): Set<number> {
  return new Set(requestsIn(inReadingOrder(transcript.events()), transcript.runId).map(({ seq }) => seq));
}

/**
 * Returns a subagent's task, the latest request, and the unanswered requests just before it. A request that was handed
 * to another agent would read as still open, so it is kept only if it is the latest, together with the notice that says
 * who took it.
 */
function requestsIn(said: readonly Said[], runId: string | null): Said[] {
  const isRequest = (event: Said): boolean =>
    event.type === 'message' && (event.origin === 'user' || event.origin === 'parent');
  const end = said.findLastIndex(isRequest) + 1;
  const start = said.slice(0, end).findLastIndex(isAnswer) + 1;
  const open = said.slice(start, end).filter((event, index, all) => isRequest(event) && !isHandOver(all[index + 1]));
  return runId === null ? [...open, ...said.slice(end, end + 1).filter(isHandOver)] : [...said.slice(0, 1), ...open];
}

/** Returns the requests that were current at a summary. A summary of a whole, answered chat leaves none. */
function requestsAt(said: readonly Said[], summary: EventOf<'compacted'>, runId: string | null): Said[] {
  const earlier = said.filter(({ seq }) => seq < summary.seq);
  const last = earlier.at(-1);
  const requests = requestsIn(earlier, runId);
  const coversAll = runId === null && last?.seq === summary.upTo;
  return coversAll && (isAnswer(last) || requests.some(isHandOver)) ? [] : requests;
}

function isHandOver(event: Said | undefined): boolean {
  return event?.type === 'message' && event.topic === 'handed_over';
}

function isAnswer(event: Said): boolean {
  return event.type === 'reply' && event.reply.stop === 'end' && event.reply.toolCalls.length === 0;
}

/**
 * Puts messages, replies and results in the order in which the model read them. A message is logged when it is sent,
 * which may be in the middle of a reply or a tool call, so it is placed before the first reply that saw it. Results
 * follow the order of their calls.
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
  const asked = events[replyIndex];
  const ids = new Set(asked?.type === 'reply' ? asked.reply.toolCalls.map(({ id }) => id) : []);
  for (let index = replyIndex + 1; index < events.length && results.size < ids.size; index++) {
    const event = events[index];
    // An outside agent may go on while its earlier calls are still open.
    if (event?.type === 'reply' && !event.outside) break;
    if (event?.type === 'tool_ended' && ids.has(event.callId)) results.set(event.callId, event);
  }
  return results;
}

/** Returns the `seq` up to which the run's replies have seen its messages. */
export function readUpTo(events: readonly LogEvent[]): number {
  return events.findLast((event) => event.type === 'reply')?.saw ?? 0;
}

/** Whether a message other than a notice has come after `saw`, so that the run must take another step. */
export function hasUnread(events: readonly LogEvent[], saw = readUpTo(events)): boolean {
  const latest = events.findLast((event) => event.type === 'message' && event.origin !== 'notice');
  return latest !== undefined && latest.seq > saw;
}

/** Returns the calls that a crash left with no result: those of the last reply, or of an outside agent's last replies. */
export function openCalls(events: readonly LogEvent[]): ToolCall[] {
  const open: ToolCall[] = [];
  for (let index = events.length - 1; index >= 0; index--) {
    const event = events[index];
    if (event?.type !== 'reply') continue;
    const results = resultsAfter(events, index);
    open.unshift(...event.reply.toolCalls.filter((call) => !results.has(call.id)));
    if (!event.outside) break;
  }
  return open;
}

/** Returns the last text that the model wrote, even if it was cut short. */
export function lastText(events: readonly LogEvent[]): string {
  const last = events.findLast((event) => event.type === 'reply' && event.reply.text.trim() !== '');
  return last?.type === 'reply' ? last.reply.text : '';
}
