import { imagesOf, type Message } from '../../src-shared/log/messages';
import { sizeOf } from './context';
import { type Entry, shedNote } from './history';

/** A shorter output takes hardly more room than the note that would replace it. */
const SHORTEST_SHED = 400;

/** Returns the entries with tool output or images, which are shed first because the model can read them again. */
export function sheddable(entries: readonly Entry[]): Entry[] {
  return entries.filter((entry) => entry.event && (losesText(entry) || imagesOf(entry.message).length > 0));
}

/** Whether shedding drops the text. A report is already a summary, and a skill says how to work, so both stay. */
export function losesText({ event }: Entry): boolean {
  return event?.type === 'tool_ended' && event.text.length > SHORTEST_SHED && !event.delivers && event.name !== 'skill';
}

export function sizeSaved(entries: readonly Entry[]): number {
  const lighter = entries.map((entry): Message => {
    const { message } = entry;
    if (message.role === 'assistant') return message;
    return { ...message, images: [], ...(losesText(entry) && { text: shedNote('an output id') }) };
  });
  return sizeOf(entries.map(({ message }) => message)) - sizeOf(lighter);
}
