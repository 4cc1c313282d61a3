import { type Attachment, isImage } from '../../src-shared/attachments';
import { isPartial } from '../../src-shared/log/deliberations';
import type { LogEvent } from '../../src-shared/log/events';
import { withoutReplaced } from '../../src-shared/log/replaced-turns';
import { cutMiddle } from '../../src-shared/text';
import { outputPath } from '../tools/saved-output';

const BRIEF = 6000;
const ONE_MESSAGE = 1500;

/** Returns the latest messages between the user and the main agent, before the present one, without tool output. */
export function briefOf(log: readonly LogEvent[]): string {
  const events = withoutReplaced(log);
  const turnStart = events.findLastIndex(({ type }) => type === 'turn_started');
  const answers = new Map(
    events.flatMap((event) => (event.type === 'deliberation_ended' ? [[event.deliberationId, event] as const] : [])),
  );
  const lines: string[] = [];
  let size = 0;
  for (const event of events.slice(0, turnStart).reverse()) {
    if (event.type === 'deliberation_ended' && answers.get(event.deliberationId) !== event) continue;
    const line = cutMiddle(lineOf(event), ONE_MESSAGE);
    if ((size += line.length) > BRIEF) break;
    if (line) lines.unshift(line);
  }
  const attached = events
    .flatMap(attachedByUser)
    .map(({ id, name }) => `The user attached ${name}: read_file "${outputPath(id)}".`);
  const parts = [...lines, ...attached];
  return parts.length ? `## The conversation so far\n\n${parts.join('\n\n')}` : '';
}

/** Returns the images that the user has attached in the last turn of these events. */
export function imagesOfTurn(events: readonly LogEvent[]): Attachment[] {
  const turnStart = events.findLastIndex(({ type }) => type === 'turn_started');
  return events
    .slice(turnStart + 1)
    .flatMap(attachedByUser)
    .filter(isImage);
}

function attachedByUser(event: LogEvent): Attachment[] {
  return event.type === 'message' && event.origin === 'user' ? (event.attachments ?? []) : [];
}

function lineOf(event: LogEvent): string {
  if (event.type === 'message' && event.runId === null && event.origin === 'user')
    return `User: ${event.expansion ?? event.text}`;
  if (event.type === 'reply' && event.runId === null && event.reply.text) return `Assistant: ${event.reply.text}`;
  if (event.type !== 'deliberation_ended' || !event.answer) return '';
  return `Assistant${isPartial(event) ? ' (a partial answer)' : ''}: ${event.answer}`;
}
