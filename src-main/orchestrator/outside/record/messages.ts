import type { ContentBlock } from '@agentclientprotocol/sdk/unstable';
import type { EventOf, LogEvent } from '../../../../src-shared/log/events';
import { imagesOf, type Message, withoutImages } from '../../../../src-shared/log/messages';
import { cutMiddle } from '../../../../src-shared/text';
import { textOf } from '../../../loop/context';
import { type Entry, historyOf, readUpTo } from '../../../loop/history';
import type { Transcript } from '../../../loop/run';
import { splitRef } from '../../../models/providers/providers';
import type { Journal } from '../../conversation/journal';

const LONGEST_RECAP = 200_000;
const LONGEST_IN_RECAP = 2000;
const LONGEST_REMINDER = 20_000;
const SPEAKERS = { user: 'message-to-you', assistant: 'you', tool: 'result' };

/**
 * Returns the last prompt of the session in which this agent can go on. There is none if the session's history is not
 * the log's: after another model's steps, after a rewind, or if the agent may or may not have kept a report.
 */
export function lastPrompt(journal: Journal, runId: string | null, model: string): EventOf<'outside_prompted'> | null {
  const events = journal.eventsOf(runId);
  const last = events.findLast((event) => event.type === 'outside_prompted');
  const isOwn = (other: string): boolean => splitRef(other).providerId === splitRef(model).providerId;
  if (!last || !isOwn(last.model)) return null;
  const began = events.find((event) => event.type === 'outside_prompted' && event.sessionId === last.sessionId) ?? last;
  const replies = events.flatMap((event) => (event.type === 'reply' && event.seq > began.seq ? event : []));
  const spoke = replies.findLast(
    ({ reply }) => reply.text !== '' || reply.toolCalls.length > 0 || reply.stop === 'end',
  );
  if (!spoke || !replies.every(({ reply }) => isOwn(reply.model))) return null;

  const isInDoubt = (event: LogEvent): boolean =>
    event.type === 'tool_ended'
      ? event.delivers !== undefined && event.seq > spoke.seq
      : event.type === 'message' && event.delivers !== undefined && event.seq > spoke.saw && event.seq <= last.saw;
  const wasRewound =
    runId === null && journal.all('turn_started').some(({ replaces, seq }) => replaces && seq > last.seq);
  return wasRewound || events.some(isInDoubt) ? null : last;
}

/**
 * Reminds a session of the messages and reports of a turn that was cut short, or returns ''. Agents save their history a
 * moment after each step, so one that was killed may have lost what it had already read.
 */
export function reminderOf(events: readonly LogEvent[]): string {
  const answer = events.findLast(
    (event) => event.type === 'reply' && event.reply.stop === 'end' && event.reply.toolCalls.length === 0,
  );
  const since = answer?.type === 'reply' ? answer : { seq: 0, saw: 0 };
  const read = readUpTo(events);
  const first = events.find(({ type }) => type === 'message');
  const messages = events.flatMap((event) =>
    event.type === 'message' && event !== first && event.seq > since.saw && event.seq <= read ? event : [],
  );
  const words = messages
    .filter(({ origin }) => origin === 'user' || origin === 'parent')
    .map(({ text }) => JSON.stringify(cutMiddle(text, LONGEST_REMINDER)));
  const results = events.filter((event) => event.type === 'tool_ended').filter(({ seq }) => seq > since.seq);
  const reported = [...messages, ...results].flatMap(({ delivers = [] }) => delivers);
  const parts = [
    words.length > 0 && `You had been sent ${words.join(', then ')}.`,
    reported.length > 0 &&
      `You had been given the reports of ${reported.join(', ')}, which subagent_control can read again.`,
  ].filter(Boolean);
  return parts.length > 0
    ? `From the app: your last turn was cut short, and your history may lack its end. This is no new request. ${parts.join(' ')}`
    : '';
}

/** Returns what the session has been charged so far, in dollars. */
export function costOfSession(events: readonly LogEvent[], sessionId: string): number {
  const from = events.findIndex((event) => event.type === 'outside_prompted' && event.sessionId === sessionId);
  return events
    .slice(from < 0 ? events.length : from)
    .map((event) => (event.type === 'reply' ? event.reply.usage : event.type === 'charged' ? event.usage : null))
    .reduce((sum, usage) => sum + (usage?.costUsd ?? 0), 0);
}

function isUnsent({ event }: Entry, sent: number): boolean {
  return event?.type === 'message' && event.seq > sent;
}

/** Returns the messages that came after `sent`, as the parts of a prompt. */
export function unsentBlocks(transcript: Transcript, sent: number, takesImages: boolean): ContentBlock[] {
  return historyOf(transcript)
    .filter((entry) => isUnsent(entry, sent))
    .flatMap(({ message }): ContentBlock[] => {
      const usable = takesImages ? message : withoutImages(message, () => true, 'which you cannot be shown');
      // An agent would take a leading slash for one of its own commands, such as /logout.
      const text = textOf(usable).replace(/^\s*\//, 'Message: /');
      return [{ type: 'text', text }, ...imagesOf(usable).map((image) => ({ type: 'image' as const, ...image }))];
    });
}

/** Tells a new session what was said before it. Returns '' if nothing was. */
export function recapOf(transcript: Transcript, sent: number): string {
  const earlier = historyOf(transcript).filter((entry) => !isUnsent(entry, sent));
  if (earlier.length === 0) return '';
  const lines = earlier.map(({ message, event }) =>
    recapLine(message, event?.type === 'tool_ended' && !!event.delivers),
  );
  const story = cutMiddle(lines.join('\n'), LONGEST_RECAP);
  return `From the app: you take over work that has begun. This is the record so far, with long steps cut. Do not repeat what it shows as done.\n<record>\n${story}\n</record>`;
}

function recapLine(message: Message, holdsReports: boolean): string {
  const isWhole =
    holdsReports || message.role === 'user' || (message.role === 'assistant' && message.reply.toolCalls.length === 0);
  const text = isWhole ? textOf(message) : cutMiddle(textOf(message), LONGEST_IN_RECAP);
  const tag = SPEAKERS[message.role];
  // Text from a file or a command must not be able to pose as a message.
  return `<${tag}>${text.replaceAll(/<(?=\/?(message-to-you|you|result|record)>)/g, '&lt;')}</${tag}>`;
}
