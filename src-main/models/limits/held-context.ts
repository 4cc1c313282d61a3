import { imagesOf } from '../../../src-shared/log/messages';
import { FEWEST_CHARS_PER_TOKEN } from '../../../src-shared/tokens';
import type { StepRequest } from '../models';
import type { Target } from '../providers/catalogue';
import { estimateText } from '../requests/read-reply';
import type { Counts } from './read-counts';
import { RAISE_PLAN } from './stated-limits';

/** The smallest context that Ollama gives a model by default. */
const SMALLEST_CONTEXT = 4096;
/** The tokens that a chat template puts around a message. */
const MESSAGE_TOKENS = 4;
/** Matches roughly one token: a word, a digit, a few signs, or a character of a script without spaces. */
const TOKEN =
  / ?[A-Z]?[a-z]{1,10}(?![a-z])| ?[A-Z]?[a-z]{1,4}| ?[A-Z]{1,3}| ?[!-/:-@[-`{-~]{1,3}| ?[\u00c0-\u06ff]{1,3}|\s+|[^]/gu;

/** Real tokenizers find up to about this many times more tokens in code and paths than `TOKEN` does. */
const FINEST_USUAL = 1.2;
/** Counts are compared only from this many tokens, because below it the chat template is too much of the count. */
const ENOUGH_TO_COMPARE = 300;

const CURES = {
  ollama: "Raise Context length in Ollama's settings, or start it with OLLAMA_CONTEXT_LENGTH set to 32768 or more.",
  lmstudio: 'Load the model in LM Studio with a Context Length of 32768 or more.',
  llamacpp: 'Start llama-server with --ctx-size 32768 or more.',
  vllm: 'Start vLLM with --max-model-len 32768 or more.',
};

/** Tells the user how to give a model a larger context. */
export function contextCure({ provider, info, limits }: Target): string {
  if (limits.requestTokens === info.contextWindow) return RAISE_PLAN;
  if (limits.server) return CURES[limits.server];
  if (provider.kind !== 'openai-compatible') return 'Choose a model with a larger context in Settings → Models.';
  return 'Give the server a larger context: for Ollama, set OLLAMA_CONTEXT_LENGTH to 32768 or more and restart it.';
}

/** Estimates tokens by pattern, since a count of characters is far out for numbers, hashes and Chinese. */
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

/** Returns how many tokens the server counted for each of ours, or null if this request cannot show that. */
export function tokenRatioOf(request: StepRequest, read: number): number | null {
  if (request.history.some((message) => imagesOf(message).length > 0)) return null;
  const counted = countTokens(request);
  return counted < ENOUGH_TO_COMPARE ? null : Math.max(1, read / counted);
}

/** Estimates the server's count. A single message needs no margin, since a server cuts it, which can be detected. */
export function likelyTokens({ limits }: Target, request: StepRequest): number {
  return Math.ceil(countTokens(request) * (limits.tokenRatio ?? (request.history.length > 1 ? FINEST_USUAL : 1)));
}

/** Ollama and LM Studio drop what does not fit, and say nothing. */
export function dropsSilently({ limits }: Target): boolean {
  return limits.server === 'ollama' || limits.server === 'lmstudio';
}

/** Rounds up to a power of two, which is the likeliest size of a context that holds this many tokens. */
function roundedUp(tokens: number): number {
  return 2 ** Math.ceil(Math.log2(tokens));
}

/** Returns the expected count of a request if the server's count did not grow with the conversation, or else null. */
function stalledAt(request: StepRequest, { read, earlier }: Counts): number | null {
  if (earlier === undefined) return null;
  const { history } = request;
  const added = {
    ...request,
    system: '',
    tools: [],
    history: history.slice(history.findLastIndex(({ role }) => role === 'assistant')),
  };
  // Many chat templates leave out the thinking of earlier turns.
  const thought = history.reduce((sum, each) => sum + (each.role === 'assistant' ? each.reply.thinking.length : 0), 0);
  const lost = history.at(-1)?.role === 'user' ? thought / FEWEST_CHARS_PER_TOKEN : 0;
  const growth = Math.min(estimateText(added), countTokens(added));
  return growth > ENOUGH_TO_COMPARE && read < earlier - lost + growth / 3 ? earlier + growth : null;
}

/** Whether a server could silently drop part of a request. A server that Muster does not recognise may be Ollama. */
export function mayDrop(target: Target): boolean {
  return target.provider.kind === 'openai-compatible' && (!target.limits.server || dropsSilently(target));
}

/**
 * Whether the server's count of the tokens that it read suggests that it dropped part of the request. Servers count
 * images very differently, so only the text is compared.
 */
export function seemsCut(target: Target, request: StepRequest, counts: Counts): boolean {
  const { contextWindow } = target.limits;
  const { read } = counts;
  const exceeds = (tokens: number): boolean => estimateText(request) > tokens && countTokens(request) > tokens;
  if (dropsSilently(target) && contextWindow) {
    // A server drops only as many messages as it must, so the loss of a short task leaves the context nearly full.
    const full = request.history.length > 1 ? contextWindow * 0.97 : contextWindow - 1;
    return read >= full || exceeds(read * 1.5) || stalledAt(request, counts) !== null;
  }
  if (read < SMALLEST_CONTEXT / 4) return false;
  const likelyContext = roundedUp(read);
  return (
    exceeds(Math.max(SMALLEST_CONTEXT, read * 1.5)) ||
    (read > likelyContext * 0.97 && exceeds(likelyContext * 1.1)) ||
    (estimateText(request) > Math.max(SMALLEST_CONTEXT, read) * 0.7 &&
      (stalledAt(request, counts) ?? 0) > SMALLEST_CONTEXT)
  );
}

/** Returns the context size of a server that dropped part of this request, or null if the request did fit. */
export function heldContext(target: Target, request: StepRequest, counts: Counts): number | null {
  if (!seemsCut(target, request, counts)) return null;
  const { contextWindow } = target.limits;
  const { read, mostRead } = counts;
  const sent = Math.max(estimateText(request), stalledAt(request, counts) ?? 0);
  if (dropsSilently(target) && contextWindow)
    return Math.max(sent * 2, read * 1.05) > contextWindow ? contextWindow : null;
  // Some gateways leave their cache out of the count. A server that drops messages still counts the prompt and tools.
  const skippedPrompt = mostRead > read && read * 1.5 < estimateText({ ...request, history: [] });
  if (skippedPrompt || mostRead >= sent) return null;
  const likelyContext = roundedUp(Math.max(mostRead, SMALLEST_CONTEXT));
  return likelyContext < sent ? likelyContext : mostRead;
}
