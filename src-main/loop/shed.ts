import { imagesOf, type Message } from '../../src-shared/log/messages';
import { sizeOf } from './context';
import { type Entry, shedNote } from './history';

/** A shorter output takes hardly more room than the note that would stand for it. */
const SHORTEST_SHED = 400;

/** What leaves the history before anything is summarised: tools' output and images, which can be read again. */
export function sheddable(entries: readonly Entry[]): Entry[] {
  return entries.filter((entry) => entry.event && (losesText(entry) || imagesOf(entry.message).length > 0));
}

/** Reports are already summaries, and a skill's text says how the work is to be done. */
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
