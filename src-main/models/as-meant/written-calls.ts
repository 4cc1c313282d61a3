import { z } from 'zod';
import type { ToolCall } from '../../../src-shared/messages';
import { newCallId } from '../call-deltas';
import type { StepRequest } from '../models';
import { parseJson } from './arguments';
import { endsInCode } from './thinking';

type Written = Pick<ToolCall, 'name' | 'args' | 'argsError'>;

/** The prefix of a tag: MiniMax's, Seed's and others' with a colon, and DeepSeek's between bars. */
const NS = String.raw`(?:\w+:|[｜|]+DSML[｜|]+)?`;
const WRAPPER = String.raw`${NS}(?:tool_calls?|function_calls)`;
const OPENING = new RegExp(
  String.raw`(?<!\x60)(?:<${WRAPPER}>|<function=|<${NS}invoke name=|\[TOOL_CALLS\]|<\|python_tag\|>)`,
);
/** Markup that a sentence follows was an example. */
const CLOSED = new RegExp(String.raw`</(?:${WRAPPER}|function|${NS}invoke)>`, 'g');
const FUNCTION = new RegExp(
  String.raw`<(?:function=|${NS}invoke name=)"?([^>"]+)"?>(.*?)</(?:function|${NS}invoke)>`,
  'gs',
);
const PARAMETER = new RegExp(String.raw`<${NS}parameter(?:=| name=)"?([^>"]+)"?[^>]*>(.*?)</${NS}parameter>`, 'gs');
const TOOL_CALL = /<tool_call>(.*?)(?:<\/tool_call>|$)/gs;
const KEY_AND_VALUE = /<arg_key>(.*?)<\/arg_key>\s*<arg_value>(.*?)<\/arg_value>/gs;
const UNREADABLE =
  'The call was written as text, and is not whole or not well formed. Make it as a tool call, with less in it if it was long.';

const argumentsSchema = z.preprocess(
  (value) => (typeof value === 'string' ? parseJson(value) : value),
  z.record(z.string(), z.unknown()),
);
const jsonCallSchema = z.union([
  z.object({ name: z.string(), arguments: argumentsSchema }),
  z.object({ name: z.string(), parameters: argumentsSchema }),
]);

/**
 * The calls at the end of a reply that its server did not recognise, and the text before them. A call in a code block, one
 * that a sentence follows, and one that repeats what the model was shown are quotations, and stay text.
 */
export function takeWrittenCalls(
  reply: string,
  { tools, history }: Pick<StepRequest, 'tools' | 'history'>,
): { text: string; calls: ToolCall[] } | null {
  const isOffered = ({ name }: Written): boolean => tools.some((tool) => tool.name === name);
  const bare = jsonCalls(reply);
  const start = bare?.every(isOffered) ? 0 : reply.search(OPENING);
  if (start < 0 || tools.length === 0 || endsInCode(reply.slice(0, start))) return null;
  const markup = reply.slice(start).trim();
  if (history.some((message) => message.role !== 'assistant' && message.text.includes(markup))) return null;

  const closed = [...markup.matchAll(CLOSED)].at(-1);
  const rest = closed ? markup.slice(closed.index + closed[0].length).trim() : '';
  if (!bare && rest && rest.search(OPENING) !== 0) return null;
  const calls = bare ?? (rest ? null : readMarkup(markup)) ?? unreadable(markup).filter(isOffered);
  if (calls.length === 0) return null;
  return { text: reply.slice(0, start).trimEnd(), calls: calls.map((call) => ({ id: newCallId(), ...call })) };
}

/** Null unless every call in it can be read. */
function readMarkup(markup: string): Written[] | null {
  const functions = [...markup.matchAll(FUNCTION)];
  const calls =
    functions.length > 0
      ? functions.map(([, name = '', body = '']) => named(name, body, PARAMETER))
      : markup.startsWith('<tool_call>')
        ? [...markup.matchAll(TOOL_CALL)].map(([, body = '']) => inToolCall(body))
        : markup
            .split(/\[TOOL_CALLS\]|<\|python_tag\|>/)
            .filter(Boolean)
            .map(afterToken);
  return calls.every((each) => each !== null) ? calls.flat() : null;
}

/** Hermes writes JSON there, and GLM a name with pairs of keys and values. */
function inToolCall(body: string): Written[] | null {
  const [, name, pairs = ''] = /^\s*([\w.-]+)\s*(<arg_key>.*)?$/s.exec(body) ?? [];
  return name ? named(name, pairs, KEY_AND_VALUE) : jsonCalls(body);
}

/** Llama and older Mistral models write JSON there, and newer ones `NAME[ARGS]{…}`. */
function afterToken(body: string): Written[] | null {
  const [, name, json = ''] = /^\s*([\w.-]+)(?:\[ARGS\])?(\{.*)$/s.exec(body) ?? [];
  return name ? named(name, json, PARAMETER) : jsonCalls(body);
}

/** The body is JSON, or tags with nothing between them. A value on lines of its own loses one line break at each end. */
function named(name: string, body: string, pair: RegExp): Written[] | null {
  const json = argumentsSchema.safeParse(body).data;
  if (json) return [{ name: name.trim(), args: json }];
  if (body.replaceAll(pair, '').trim()) return null;
  const pairs = [...body.matchAll(pair)].map(([, key = '', value = '']) => [
    key.trim(),
    value.replace(/^\r?\n(.*?)(?:\r?\n)?$/s, '$1'),
  ]);
  return [{ name: name.trim(), args: Object.fromEntries(pairs) as ToolCall['args'] }];
}

function jsonCalls(text: string): Written[] | null {
  const calls = z
    .array(jsonCallSchema)
    .min(1)
    .safeParse([parseJson(text)].flat()).data;
  return (
    calls?.map((call) => ({ name: call.name, args: 'arguments' in call ? call.arguments : call.parameters })) ?? null
  );
}

/** The model is told to try again, so that a broken call never passes for its answer. */
function unreadable(markup: string): Written[] {
  const name = /(?:"name"\s*:\s*"|function="?|invoke name="?|<tool_call>\s*|\[TOOL_CALLS\])([\w.-]+)/.exec(markup)?.[1];
  return name ? [{ name, args: {}, argsError: UNREADABLE }] : [];
}
