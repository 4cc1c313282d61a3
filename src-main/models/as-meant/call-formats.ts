import { z } from 'zod';
import type { ToolCall } from '../../../src-shared/log/messages';
import { parseJson } from '../../common/parse-json';

export type Written = Pick<ToolCall, 'name' | 'args' | 'argsError'>;

const anyOf = (...patterns: string[]): RegExp => new RegExp(patterns.join('|'));

/** Matches a tag's prefix, which ends in a colon for MiniMax, Seed and others, and is between bars for DeepSeek. */
const NS = String.raw`(?:\w+:|[｜|]+DSML[｜|]+ ?)?`;
const WRAPPER = String.raw`${NS}(?:tool_calls?|function_calls|(?<=[｜|] ?)calls)`;
const NAME = String.raw`[\w.:-]{1,128}`;
/** Matches what Mistral, Llama, Kimi, DeepSeek, Gemma and gpt-oss put before a call's name or JSON. */
const CALL_TOKEN = anyOf(
  String.raw`\[TOOL_CALLS\]|<\|python_tag\|>`,
  String.raw`(?:<[｜|]tool[▁_]calls(?:_section)?[▁_]begin[｜|]>\s*)?<[｜|]tool[▁_]call[▁_]begin[｜|]>(?:function<｜tool▁sep｜>)?`,
  String.raw`<\|tool_call>call:`,
  String.raw`(?:<\|start\|>assistant)?<\|channel\|>(?:commentary|analysis) to=`,
);
const END_TOKEN = anyOf(
  String.raw`<[｜|]tool[▁_]calls?(?:_section)?[▁_]end[｜|]>`,
  String.raw`<tool_call\|>|<\|call\|>`,
);
const BEFORE_JSON = /\[ARGS\]|<[｜|][\w▁]+[｜|]>|```|json|\s/g;
/** More openings than this mean that the model is repeating itself, and reading them all would hold up the window. */
const MAX_OPENINGS = 1000;
const GEMMA_QUOTE = '<|"|>';

export const OPENING = new RegExp(
  String.raw`(?<!\x60)(?:<${WRAPPER}>|<function=|<${NS}invoke name=|${CALL_TOKEN.source})`,
);
export const NEXT_JSON = /\n(?=\{)/;
export const CLOSING = anyOf(`</(?:${WRAPPER}|function|${NS}invoke)>`, END_TOKEN.source);

/** The opening tag gives the name. A text is split at the closing tags, which stays quick however many are missing. */
interface Element {
  opening: RegExp;
  closing: RegExp;
}
const FUNCTION: Element = {
  opening: new RegExp(`<(?:function=|${NS}invoke name=)"? ?(${NAME}) ?"?>`),
  closing: new RegExp(`</(?:function|${NS}invoke)>`),
};
const PARAMETER: Element = {
  opening: new RegExp(`^[ \\t]*<${NS}parameter(?:=| name=)"?([^<>"]{1,128})"?[^<>]{0,40}>`, 'm'),
  closing: new RegExp(`</${NS}parameter>`),
};
const KEY_AND_VALUE: Element = {
  opening: /^[ \t]*<arg_key>([^<]*)<\/arg_key>\s*<arg_value>/m,
  closing: /<\/arg_value>/,
};

const argumentsSchema = z.preprocess(
  (value) => (typeof value === 'string' ? parseJson(value) : value),
  z.record(z.string(), z.unknown()),
);
const jsonCallSchema = z.union([
  z.object({ name: z.string(), arguments: argumentsSchema }),
  z.object({ name: z.string(), parameters: argumentsSchema }),
]);

export function isRunaway(text: string): boolean {
  return [OPENING, NEXT_JSON].some((each) => text.split(each, MAX_OPENINGS + 1).length > MAX_OPENINGS);
}

/** Returns the calls in the markup, or null unless every one of them can be read. */
export function readMarkup(markup: string): Written[] | null {
  const calls = callsIn(markup);
  return calls.length > 0 && calls.every((each) => each !== null) ? calls.flat() : null;
}

function callsIn(markup: string): (Written[] | null)[] {
  if (markup.search(CALL_TOKEN) === 0) return markup.split(CALL_TOKEN).slice(1).map(afterToken);
  const functions = markup.split(FUNCTION.closing).slice(0, -1);
  if (functions.length === 0) return markup.split('<tool_call>').slice(1).map(inToolCall);
  return functions.map((piece) => {
    const tag = FUNCTION.opening.exec(piece);
    return tag && named(tag[1] ?? '', piece.slice(tag.index + tag[0].length), PARAMETER);
  });
}

/** Reads the inside of a `<tool_call>`, where Hermes writes JSON, and GLM a name with pairs of keys and values. */
function inToolCall(piece: string): Written[] | null {
  const [body = ''] = piece.split('</tool_call>');
  const [, name, pairs = ''] = /^\s*([\w.-]+)\s*(<arg_key>.*)?$/s.exec(body) ?? [];
  return name ? named(name, pairs, KEY_AND_VALUE) : jsonCalls(body);
}

/** Llama and older Mistral models write the whole call as JSON, and the others its name and then its arguments. */
function afterToken(piece: string): Written[] | null {
  const [body = ''] = piece.split(END_TOKEN);
  const [, name, between = '', json = ''] = /^\s*([\w.:-]{1,128})([^{]{0,100})(\{.*)$/s.exec(body) ?? [];
  if (!name) return jsonCalls(body);
  if (between.replaceAll(BEFORE_JSON, '')) return null;
  const bare = json.trimEnd().replace(/```$/, '');
  const args = argumentsSchema.safeParse(parseJson(bare) ?? fromGemma(bare)).data;
  return args ? [{ name, args }] : null;
}

/** Converts Gemma's arguments to JSON. Gemma leaves keys bare, and puts a string, unescaped, between two tokens. */
function fromGemma(text: string): string {
  const parts = text.split(GEMMA_QUOTE);
  return parts
    .map((part, index) => (index % 2 ? JSON.stringify(part) : part.replaceAll(/([{,]\s*)(\w+):/g, '$1"$2":')))
    .join('');
}

/** Reads a body of JSON, or of tags with nothing between them. A value on its own lines loses the outer line breaks. */
function named(name: string, body: string, { opening, closing }: Element): Written[] | null {
  const json = argumentsSchema.safeParse(body).data;
  if (json) return [{ name, args: json }];
  const pieces = body.split(closing).map((piece) => piece.trimStart());
  if (pieces.pop()) return null;
  const pairs: [string, string][] = [];
  for (const piece of pieces) {
    const tag = opening.exec(piece);
    if (tag?.index !== 0) return null;
    const value = piece.slice(tag[0].length);
    // A value that lacks its closing tag would swallow the next one.
    if (opening.test(value)) return null;
    pairs.push([(tag[1] ?? '').trim(), value.replace(/^\r?\n(.*?)(?:\r?\n)?$/s, '$1')]);
  }
  return [{ name, args: Object.fromEntries(pairs) }];
}

/** Reads JSON that holds one call, a list of calls, or one call after another. */
export function jsonCalls(text: string): Written[] | null {
  const values = parseJson(text) ?? text.split(NEXT_JSON).map(parseJson);
  const calls = z.array(jsonCallSchema).min(1).safeParse([values].flat()).data;
  return (
    calls?.map((call) => ({ name: call.name, args: 'arguments' in call ? call.arguments : call.parameters })) ?? null
  );
}

/** Finds the name of the tool in a call that cannot be read. */
export function nameIn(markup: string): string | undefined {
  const before = String.raw`"name"\s*:\s*"|function="?|invoke name="?|<tool_call>|${CALL_TOKEN.source}`;
  return new RegExp(String.raw`(?:${before})\s*(${NAME})`).exec(markup)?.[1];
}
