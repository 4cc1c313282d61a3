import type { AssistantMessage, SimpleStreamOptions } from '@earendil-works/pi-ai';
import { getOpenCodeSessionHeaders } from '@earendil-works/pi-ai/utils/identity';
import { normalizeContext } from '@earendil-works/pi-ai/utils/transcript';
import { imagesOf, NO_USAGE, type Reply } from '../../../src-shared/log/messages';
import { messageOf } from '../../../src-shared/problem';
import { chatRepairs } from '../as-meant/chat-repairs';
import { azureCall } from '../clouds/azure';
import { atMost, type Sent } from '../limits/stated-limits';
import type { StepRequest } from '../models';
import type { Target } from '../providers/catalogue';
import type { Client, ModelCall, ReplyStream } from '../providers/clients';
import { cacheOptions } from './cache';
import { type Failure, failureOf } from './failure';
import { estimateInput, readReply } from './read-reply';
import { emptyMessage, replay, withImagesLast } from './replay';
import { thinkingOptions } from './thinking';
import { STAND_IN_KEY, Wire } from './wire';

const SILENCE_SECONDS = 180;
/** A self-hosted server is silent while it reads the prompt, which takes minutes without a GPU. */
const OWN_SERVER_SILENCE_SECONDS = 295;
/** Providers count the longest reply that a request allows against the rate limit or the credit. */
const LONGEST_REPLY = 64_000;
const SHORTEST_REPLY = 1024;

/** From version 3, Gemini refuses an unsigned call. Google documents this signature for other models' calls. */
function signForeignCalls(payload: unknown): void {
  const { contents } = payload as { contents: { parts: { functionCall?: unknown; thoughtSignature?: string }[] }[] };
  for (const { parts } of contents) {
    const first = parts.find((part) => part.functionCall);
    if (first) first.thoughtSignature ??= 'skip_thought_signature_validator';
  }
}

function allowanceOf({ model, info }: Target, input: number): number {
  // The history was fitted with the same estimate, so the reply gets the room that was left for it.
  const room = Math.max(SHORTEST_REPLY, Math.floor(info.contextWindow - atMost(input)));
  return Math.min(model.maxTokens, LONGEST_REPLY, room);
}

function sentOf(target: Target, request: StepRequest, input: number): Sent {
  const { history, tools, thinking } = request;
  const unseen = history.slice(history.findLastIndex(({ role }) => role === 'assistant') + 1);
  return {
    input,
    fresh: estimateInput({ ...request, system: '', tools: [], history: unseen }),
    allowance: target.maxTokens === null ? null : allowanceOf(target, input),
    images: history.flatMap(imagesOf).length,
    hasTools: tools.length > 0,
    barelyThinks: thinking === 'off' && !target.limits.mustThink,
  };
}

function optionsOf(target: Target, request: StepRequest, input: number): SimpleStreamOptions {
  const { model, maxTokens } = target;
  return {
    apiKey: STAND_IN_KEY,
    maxRetries: 0,
    identity: { userAgent: { custom: 'Muster' } },
    ...thinkingOptions(target, request.thinking),
    maxTokens: allowanceOf(target, input),
    ...cacheOptions(request, target),
    disableContinuation: true,
    ...(maxTokens === null && { samplingParams: { max_tokens: undefined, max_completion_tokens: undefined } }),
    ...(model.api.startsWith('google-') && !/^gemini-[12]/.test(model.id) && { onPayload: signForeignCalls }),
  };
}

/** Starts a request through the model library, with whatever its provider needs beyond a key. */
async function openStream(client: Client, wire: Wire, given: ModelCall): Promise<ReplyStream> {
  const { cloud } = wire.provider;
  const headers = { ...getOpenCodeSessionHeaders(given.model, given.options.sessionId), ...given.options.headers };
  const call = { ...given, options: { ...given.options, headers, fetch: wire.fetch, signal: wire.signal } };
  // The libraries that sign in to a cloud are large, so they are loaded on first use.
  if (cloud?.kind === 'amazon-bedrock')
    return (await import('../clouds/bedrock-stream')).open(client, wire, cloud, call);
  if (cloud?.kind === 'google-vertex') return (await import('../clouds/vertex-stream')).open(client, wire, cloud, call);
  const { model, context, options } = cloud ? azureCall(cloud, call) : call;
  return client.streamSimple(model, context, options);
}

/** Sends one request, with no retry. `onAccepted` is called when the headers of a reply have come. */
export async function sendOnce(
  client: Client,
  target: Target,
  request: StepRequest,
  onAccepted?: () => void,
): Promise<{ reply: Reply; failure: Failure | null }> {
  const { provider, model } = target;
  const input = estimateInput(request);
  const usualSilence = provider.service ? SILENCE_SECONDS : OWN_SERVER_SILENCE_SECONDS;
  using wire = new Wire(provider, provider.settings.silenceSeconds ?? usualSilence, request.signal);
  let message: AssistantMessage;
  try {
    const history =
      provider.kind === 'google' || model.api === 'google-vertex' ? withImagesLast(request.history) : request.history;
    const messages = replay(history, request.model);
    const context = normalizeContext({ systemPrompt: request.system, messages, tools: [...request.tools] });
    const repairs = model.api === 'openai-completions' ? chatRepairs(target, messages) : null;
    const options = {
      ...optionsOf(target, request, input),
      ...(repairs && { onProviderStreamEvent: repairs.onProviderStreamEvent, onPayload: repairs.onPayload }),
    };
    const stream = await openStream(client, wire, { model, context, options });
    for await (const event of stream) {
      if (event.type === 'start') onAccepted?.();
      else if (event.type !== 'error') request.onBegun?.();
      if (event.type === 'text_delta') request.onDelta('text', event.delta);
      else if (event.type === 'thinking_delta') request.onDelta('thinking', event.delta);
    }
    message = await stream.result();
    repairs?.finish(message);
  } catch (error) {
    message = { ...emptyMessage(), stopReason: 'error', errorMessage: messageOf(error) };
  }

  const { stopReason, errorMessage = '' } = message;
  const failed = stopReason === 'error' || stopReason === 'aborted';
  const stop = request.signal.aborted ? 'aborted' : failed ? 'error' : stopReason === 'length' ? 'length' : 'end';
  const reply = readReply(message, stop, target, input);
  const failure =
    stop === 'error'
      ? failureOf(wire, errorMessage, model.id, { sent: sentOf(target, request, input), message })
      : null;
  return { reply: wasBilled(wire, message, failure) ? reply : { ...reply, usage: NO_USAGE }, failure };
}

/** A provider charges for a request once it has begun work, however that ends, but not for a refused request. */
function wasBilled(wire: Wire, { content, usage }: AssistantMessage, failure: Failure | null): boolean {
  // Some servers send no headers until they have read the whole prompt.
  if (!wire.head) return wire.sent && (wire.silent || !failure);
  if (!wire.head.ok) return false;
  const wasCut = !failure || failure.kind === 'passing' || failure.kind === 'unresponsive';
  return wasCut || content.length > 0 || usage.input > 0;
}
