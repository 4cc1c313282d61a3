import type { Target } from './catalogue';
import type { StepRequest } from './models';
import { estimateText } from './read-reply';
import { RAISE_PLAN } from './stated-limits';

/** The least that Ollama gives a model by default. */
const SMALLEST_CONTEXT = 4096;
/** The tokens that a chat template puts around a message. */
const MESSAGE_TOKENS = 4;
/** Roughly where tokenizers split: a word, a digit, a few signs, or a character of a script without spaces. */
const TOKEN =
  / ?[A-Z]?[a-z]{1,10}(?![a-z])| ?[A-Z]?[a-z]{1,4}| ?[A-Z]{1,3}| ?[!-/:-@[-`{-~]{1,3}| ?[\u00c0-\u06ff]{1,3}|\s+|[^]/gu;

const CURES = {
  ollama: "Raise Context length in Ollama's settings, or start it with OLLAMA_CONTEXT_LENGTH set to 32768 or more.",
  lmstudio: 'Load the model in LM Studio with a Context Length of 32768 or more.',
  llamacpp: 'Start llama-server with --ctx-size 32768 or more.',
  vllm: 'Start vLLM with --max-model-len 32768 or more.',
};

/** How the user can let a model hold more. */
export function contextCure({ provider, info, limits }: Target): string {
  if (limits.requestTokens === info.contextWindow) return RAISE_PLAN;
  if (limits.server) return CURES[limits.server];
  if (provider.kind !== 'openai-compatible') return 'Choose a model with a larger context in Settings → Models.';
  return 'Give the server a larger context: for Ollama, set OLLAMA_CONTEXT_LENGTH to 32768 or more and restart it.';
}

/** Counting characters is far out for numbers, hashes and Chinese, which take a token for every one or two. */
export function countTokens({ system, tools, history }: StepRequest): number {
  const texts = history.map((message) =>
    message.role === 'assistant' ? message.reply.text + JSON.stringify(message.reply.toolCalls) : message.text,
  );
  const schemas = tools.map(({ name, description, parameters }) => ({ name, description, parameters }));
  return [system, JSON.stringify(schemas), ...texts].reduce(
    (sum, text) => sum + MESSAGE_TOKENS + (text.match(TOKEN)?.length ?? 0),
    0,
  );
}

/** Ollama and LM Studio drop what does not fit, and say nothing. */
export function dropsSilently({ limits }: Target): boolean {
  return limits.server === 'ollama' || limits.server === 'lmstudio';
}

/** The power of two that a context of at least this many tokens most likely has. */
function roundedUp(tokens: number): number {
  return 2 ** Math.ceil(Math.log2(tokens));
}

/**
 * Whether the count of tokens that a server read suggests that it dropped part of the request. Servers count an image
 * very differently, so only the text can show it.
 */
export function seemsCut(target: Target, request: StepRequest, read: number): boolean {
  const { provider, limits } = target;
  const exceeds = (tokens: number): boolean => estimateText(request) > tokens && countTokens(request) > tokens;
  if (dropsSilently(target) && limits.contextWindow) {
    // Only as many messages are dropped as must be, so the loss of a short task leaves the context all but full.
    const full = request.history.length > 1 ? limits.contextWindow * 0.97 : limits.contextWindow - 1;
    return read >= full || exceeds(read * 1.5);
  }
  if (provider.kind !== 'openai-compatible' || (limits.server && !dropsSilently(target))) return false;
  if (read < SMALLEST_CONTEXT / 4) return false;
  const likelyContext = roundedUp(read);
  return (
    exceeds(Math.max(SMALLEST_CONTEXT, read * 1.5)) || (read > likelyContext * 0.97 && exceeds(likelyContext * 1.1))
  );
}

/**
 * The context of a server whose count `seemsCut`, or null if the request did fit, as it does where a server leaves its
 * cache out of the count. `mostRead` is the most that it has ever counted.
 */
export function heldContext(target: Target, request: StepRequest, read: number, mostRead: number): number | null {
  const { contextWindow } = target.limits;
  const sent = estimateText(request);
  if (dropsSilently(target) && contextWindow) {
    return seemsCut(target, request, read) && Math.max(sent * 2, read * 1.05) > contextWindow ? contextWindow : null;
  }
  // A server that drops messages keeps the system prompt and the tools, which are the first that a cache holds.
  const skippedPrompt = mostRead > read && read * 1.5 < estimateText({ ...request, history: [] });
  if (skippedPrompt || mostRead >= sent) return null;
  const likelyContext = roundedUp(Math.max(mostRead, SMALLEST_CONTEXT));
  return likelyContext < sent ? likelyContext : mostRead;
}
