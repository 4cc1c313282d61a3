import type { Code } from '../problem';
import type { EventOf } from './events';

const WORDS: Partial<Record<Code, string>> = {
  declined: 'declined',
  passed_over: 'not answered',
  stopped: 'stopped',
  interrupted: 'interrupted',
};

/** Returns why a call ended early, if the user or a quit ended it. The model reads such a result as an error. */
export function cutShortBy({ code, interrupted }: EventOf<'tool_ended'>): Code | undefined {
  if (interrupted) return 'interrupted';
  return code && code in WORDS ? code : undefined;
}

/** Returns the word to show in place of "failed" for such a call. */
export function cutShortWord(result: EventOf<'tool_ended'>): string | undefined {
  const code = cutShortBy(result);
  return code && WORDS[code];
}

/** Returns the heading of a call's result, for the Log and for exports. */
export function resultHeading(result: EventOf<'tool_ended'>): string {
  const word = cutShortWord(result);
  if (word) return `Call of ${result.name}, ${word}`;
  return `${result.isError ? 'Error from' : 'Result of'} ${result.name}`;
}
