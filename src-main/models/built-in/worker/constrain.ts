import {
  type ChatModelFunctions,
  type ChatWrapper,
  type GbnfJsonSchema,
  type LlamaContextSequence,
  LlamaGrammar,
  LlamaGrammarEvaluationState,
} from 'node-llama-cpp';
import type { Job } from '../protocol';
import { grammarFor } from './grammar';
import { plainEnding, spellingsOf } from './name-endings';

/** A prompt is read in batches of this many tokens, so that the reading can be stopped between two batches. */
const PROMPT_BATCH = 256;
const ANY_OBJECT = { type: 'object', additionalProperties: true } as const;

/**
 * node-llama-cpp finds a call in the model's own format and allows only real names, but takes no grammar for the
 * arguments. So the library is told that any object will do, and the sequence samples by our grammar instead until the
 * result is disposed of. The library reads a function's `params` only when the model has just named the function.
 */
export function constrain(
  sequence: LlamaContextSequence,
  format: ChatWrapper,
  tools: Job['tools'],
  signal: AbortSignal,
): { functions: ChatModelFunctions } & Disposable {
  const { model } = sequence;
  const replaced = new WeakMap<LlamaGrammarEvaluationState, LlamaGrammarEvaluationState>();
  let named: Job['tools'][number] | null = null;

  function ours(theirs: LlamaGrammarEvaluationState | undefined): LlamaGrammarEvaluationState | undefined {
    if (theirs && named) {
      const grammar = new LlamaGrammar(model.llama, { grammar: grammarFor(named.parameters) });
      replaced.set(theirs, new LlamaGrammarEvaluationState({ model, grammar }));
      named = null;
    }
    return theirs && (replaced.get(theirs) ?? theirs);
  }

  const evaluate = sequence.evaluate.bind(sequence);
  sequence.evaluate = async function* (tokens, options = {}) {
    let read = 0;
    for (; tokens.length - read > PROMPT_BATCH; read += PROMPT_BATCH) {
      await sequence.evaluateWithoutGeneratingNewTokens(tokens.slice(read, read + PROMPT_BATCH));
      signal.throwIfAborted();
    }
    const state = options.grammarEvaluationState;
    let isNaming = false;
    const grammarEvaluationState = (): LlamaGrammarEvaluationState | undefined => {
      const theirs = typeof state === 'function' ? state() : state;
      const chosen = ours(theirs);
      isNaming = theirs !== undefined && chosen === theirs;
      return chosen;
    };
    await using written = evaluate(tokens.slice(read), { ...options, grammarEvaluationState });
    for (let next = await written.next(); !next.done; next = await written.next(yield next.value)) {
      const ending = isNaming ? plainEnding(model, next.value) : null;
      if (!ending) continue;
      for (const token of ending) yield token;
      return;
    }
  };

  const definitionOf = (tool: Job['tools'][number]): ChatModelFunctions[string] => ({
    description: tool.description,
    get params(): GbnfJsonSchema {
      named = tool;
      return ANY_OBJECT;
    },
  });
  const names = tools.map(({ name }) => name);
  return {
    functions: Object.fromEntries(
      tools.flatMap((tool) => spellingsOf(tool.name, names, format).map((spelling) => [spelling, definitionOf(tool)])),
    ),
    [Symbol.dispose]: () => Reflect.deleteProperty(sequence, 'evaluate'),
  };
}
