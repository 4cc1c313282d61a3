import { type ChatWrapper, LlamaText, type LlamaModel, type Token } from 'node-llama-cpp';

/**
 * node-llama-cpp lets a function's name end only with a line break, which no model wants to write there. If a longer
 * name begins the same way, the model is pushed into it: `subagent` would always become `subagent_control`. So the
 * shorter name is also allowed with the characters that follow a name in the model's own format.
 */
export function spellingsOf(name: string, names: readonly string[], format: ChatWrapper): string[] {
  if (!names.some((other) => other !== name && other.startsWith(name))) return [name];
  const [ending = ''] = LlamaText(format.settings.functions.call.paramsPrefix).toString().split(/\s/, 1);
  return Array.from({ length: ending.length + 1 }, (_, length) => name + ending.slice(0, length));
}

/** If `token` ends a name in the model's own way, returns the tokens that end it as the library expects. */
export function plainEnding(model: LlamaModel, token: Token): Token[] | null {
  const [, rest] = /^([\w-]*)[^\w\s-]/.exec(model.detokenize([token])) ?? [];
  return rest === undefined ? null : model.tokenize(`${rest}\n`, false, 'trimLeadingSpace');
}
