import type { Message, ToolCall } from '../../../src-shared/log/messages';
import type { StepRequest } from '../models';
import { newCallId } from '../requests/call-deltas';
import { toolNamed } from './arguments';
import { CLOSING, isRunaway, jsonCalls, nameIn, NEXT_JSON, OPENING, readMarkup, type Written } from './call-formats';
import { endsInCode } from './thinking';

/** A server that misses a call may also leave in the token that ends the model's message. */
const END_OF_TURN = /(?:<\|(?:im_end|eo[mt]_id|observation)\|>|<\|tool_response>|<｜end▁of▁sentence｜>|<\/s>)$/;
const UNREADABLE =
  'The call was written as text, and is not whole or not well formed. Make it as a tool call, with less in it if it was long.';

/**
 * Returns the calls at the end of a reply that its server did not recognise, and the text before them. A call stays
 * text if it is a quotation: if it is in a code block, is followed by a sentence, or repeats what the model was shown.
 */
export function takeWrittenCalls(
  given: string,
  { tools, history }: Pick<StepRequest, 'tools' | 'history'>,
): { text: string; calls: ToolCall[] } | null {
  if (tools.length === 0) return null;
  const reply = given.trimEnd().replace(END_OF_TURN, '');
  const isOffered = ({ name }: Written): boolean => toolNamed(name, tools) !== undefined;
  const mayRead = !isRunaway(reply);
  const json = mayRead && /^\s*[[{]/.test(reply) ? jsonCalls(reply.trim()) : null;
  const bare = json?.every(isOffered) ? json : null;
  const start = bare ? 0 : reply.search(OPENING);
  const text = reply.slice(0, start);
  if (start < 0 || endsInCode(text)) return null;

  const markup = reply.slice(start).trim();
  const pieces = markup.split(CLOSING);
  const rest = !bare && pieces.length > 1 ? pieces.at(-1)?.trim() : '';
  if (rest && rest.search(OPENING) !== 0) return null;
  const written = bare ? markup.split(NEXT_JSON) : pieces.flatMap(fromOpening);
  if (mayRead && written.some((call) => wasShown(call, history))) return null;

  const isMidSentence = /[\p{L},] $/u.test(text.slice(-2));
  const calls =
    bare ??
    (rest || !mayRead ? null : readMarkup(markup)) ??
    (isMidSentence ? [] : unreadable(markup).filter(isOffered));
  if (calls.length === 0) return null;
  return { text: text.trimEnd(), calls: calls.map((call) => ({ id: newCallId(), ...call })) };
}

function fromOpening(piece: string): string[] {
  const start = piece.search(OPENING);
  return start < 0 ? [] : [piece.slice(start)];
}

/** Compares line by line, because tools put a number, a path or a diff's sign before each line that they show. */
function wasShown(call: string, history: readonly Message[]): boolean {
  const lines = call.split('\n').map((line) => line.trim());
  return history.some((message) => {
    if (message.role === 'assistant') return false;
    let from = 0;
    return lines.every((line) => {
      const at = message.text.indexOf(line, from);
      from = at + line.length;
      return at >= 0;
    });
  });
}

/** Makes a call whose error tells the model to try again, so that a broken call never passes for its answer. */
function unreadable(markup: string): Written[] {
  const name = nameIn(markup);
  return name ? [{ name, args: {}, argsError: UNREADABLE }] : [];
}
