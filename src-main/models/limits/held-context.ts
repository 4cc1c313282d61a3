import { imagesOf } from '../../../src-shared/log/messages';
import { FEWEST_CHARS_PER_TOKEN } from '../../../src-shared/tokens';
import type { StepRequest } from '../models';
import type { Target } from '../providers/catalogue';
import { estimateText } from '../requests/read-reply';
import type { Counts } from './read-counts';
import { RAISE_PLAN } from './stated-limits';

/** The least that Ollama gives a model by default. */
const SMALLEST_CONTEXT = 4096;
/** The tokens that a chat template puts around a message. */
const MESSAGE_TOKENS = 4;
/** Roughly where tokenizers split: a word, a digit, a few signs, or a character of a script without spaces. */
const TOKEN =
  / ?[A-Z]?[a-z]{1,10}(?![a-z])| ?[A-Z]?[a-z]{1,4}| ?[A-Z]{1,3}| ?[!-/:-@[-`{-~]{1,3}| ?[\u00c0-\u06ff]{1,3}|\s+|[^]/gu;

/** Tokenizers split code and paths up to about this much finer. */
const FINEST_USUAL = 1.2;
/** In a shorter text, the chat template is too much of the count. */
const ENOUGH_TO_COMPARE = 300;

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

/** The tokens that the server counted for each of ours, where this request can show that. */
export function tokenRatioOf(request: StepRequest, read: number): number | null {
  if (request.history.some((message) => imagesOf(message).length > 0)) return null;
  const counted = countTokens(request);
  return counted < ENOUGH_TO_COMPARE ? null : Math.max(1, read / counted);
}

/** What the server is likely to count. A single message is not dropped but cut, which shows, so it needs no margin. */
export function likelyTokens({ limits }: Target, request: StepRequest): number {
  return Math.ceil(countTokens(request) * (limits.tokenRatio ?? (request.history.length > 1 ? FINEST_USUAL : 1)));
}

/** Ollama and LM Studio drop what does not fit, and say nothing. */
export function dropsSilently({ limits }: Target): boolean {
  return limits.server === 'ollama' || limits.server === 'lmstudio';
}

/** The power of two that a context of at least this many tokens most likely has. */
function roundedUp(tokens: number): number {
  return 2 ** Math.ceil(Math.log2(tokens));
}

/** What a request should have been counted at, if the count did not grow with the conversation. Otherwise null. */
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

/** Whether a server could drop part of a request and say nothing. Any that Muster does not recognise may be an Ollama. */
export function mayDrop(target: Target): boolean {
  return target.provider.kind === 'openai-compatible' && (!target.limits.server || dropsSilently(target));
}

/**
 * Whether the count of tokens that a server read suggests that it dropped part of the request. Servers count an image
 * very differently, so only the text can show it.
 */
export function seemsCut(target: Target, request: StepRequest, counts: Counts): boolean {
  const { contextWindow } = target.limits;
  const { read } = counts;
  const exceeds = (tokens: number): boolean => estimateText(request) > tokens && countTokens(request) > tokens;
  if (dropsSilently(target) && contextWindow) {
    // Only as many messages are dropped as must be, so the loss of a short task leaves the context all but full.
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

/** The context of a server that dropped part of this request, or null if the request did fit. */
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
