import type { AssistantMessage } from '@earendil-works/pi-ai';
import { getOverflowPatterns } from '@earendil-works/pi-ai/utils/overflow';
import type { Problem } from '../../../src-shared/problem';
import { plural } from '../../../src-shared/text';
import { cloudAdvice } from '../clouds/advice';
import type { ModelLimits } from '../limits/model-limits';
import { AZURE_TOKENS, contextSizeIn, RAISE_DEPLOYMENT, type Sent, statedLimit } from '../limits/stated-limits';
import { quote, retryAfterOf } from './provider-words';
import type { Advice, Blame, Wire } from './wire';

export interface Failure {
  /**
   * A `throttled` or `overloaded` request waits with all other requests to its model. A `passing` fault is retried
   * alone. A `crowded` request shared the context with too many others. An `adjustable` request must be changed.
   */
  kind: 'final' | 'overflow' | 'adjustable' | 'throttled' | 'overloaded' | 'crowded' | 'passing' | 'unresponsive';
  /** A few words that are shown while the request is retried. */
  reason: string;
  problem: Problem;
  blame: Blame;
  retryAfterMs: number | null;
  /** The limits that a refusal names. */
  lesson?: ModelLimits;
  /** The largest reply, in tokens, with which the provider would accept this request. */
  replyRoom?: number;
  /** The warning for the user if the work goes on within the limits in `lesson`. */
  warning?: Problem;
  /** Repeats `reason` if the provider refused the request and mentioned an image. */
  imageFault?: string;
}

const LONGEST_WAIT_MS = 300_000;
const BAD_KEY = /API[ _]key[ _](not valid|invalid|expired)/i;
const NO_CREDIT = /insufficient[ _](quota|credits|balance|funds)|credit balance|billing_hard_limit/i;
/** Google words its ordinary rate limit in the same way, and tells it apart only by this status. */
const QUOTA_SPENT = /^(?!.*RESOURCE_EXHAUSTED).*exceeded your current quota/is;
const NO_MODEL = /model_not_found|not a valid model|(unknown|invalid) model|model\b.{0,120}(not found|not exist)/i;
const RATE_LIMIT = /rate.?limit|throttling|too many requests|RESOURCE_EXHAUSTED/i;
const DECLINED =
  /content.filter|refus(al|ed to)|SAFETY|PROHIBITED_CONTENT|RECITATION|BLOCKLIST|SPII|invalid_prompt|(cyber|bio)_policy|[Pp]rompt (was )?blocked|blocked the prompt|guardrail_intervened|\bsensitive\b/;
const UNTRUSTED = /CERT|UNABLE_TO_VERIFY/;
const NO_QUOTA = /\blimit:? 0(?![\d.])|"quotaValue": ?"0"|of 0 (input tokens|output tokens|requests) per/i;
const DAILY = /per.?day|daily (limit|quota)/i;
const IN_FLIGHT = /in_flight_budget_exhausted|current in-flight requests/;
const OVERLOADED = /overloaded|high demand|over capacity|server busy|loading model/i;
const CROWDED = /context size has been exceeded|failed to find (free space in the KV cache|a memory slot)/i;
const NO_IMAGES = /image input is not supported|support image input|missing data required for image input/i;
const TOO_LONG = [...getOverflowPatterns(), /context length of only|exceed context limit/];

/** Returns the cause and the cure of a refusal that is due to the provider's set-up. `text` is its answer. */
function signInAdvice({ provider, head, signInFault }: Wire, text: string, modelId = ''): Advice | null {
  if (!head || head.ok) return signInFault;
  if (provider.cloud) return cloudAdvice(provider.cloud, { provider, status: head.status, text, modelId });
  if (!text.includes('anthropic-workspace-id')) return null;
  return {
    reason: `${provider.name} needs to be told a valid workspace for this key`,
    cure: 'Add the header anthropic-workspace-id to the provider in Settings → Models. The Claude Console lists the ids under Workspaces.',
  };
}

/**
 * Names the cause and the cure of a failed request. `error` is the client library's message. The caller passes `call`
 * if the request asked for a reply: it holds what was sent, and as much of the message as arrived.
 */
export function failureOf(
  wire: Wire,
  error: string,
  modelId?: string,
  call?: { sent: Sent; message: AssistantMessage },
): Failure {
  const { provider, head } = wire;
  const { name } = provider;
  const url = new URL(provider.baseUrl);
  const address = url.origin + url.pathname;
  const status = head?.status ?? 0;
  const text = head && !head.ok ? wire.errorBody : error;
  const said = quote(wire.withoutSecrets(text), provider);
  const retryAfterMs = retryAfterOf(wire, text);
  const fail = (kind: Failure['kind'], reason: string, cure: string, blame: Blame = 'request'): Failure => ({
    kind,
    reason,
    blame,
    problem: { message: `${reason}. ${cure}`, fix: 'models', ...(blame === 'no-model' && { code: 'no_such_model' }) },
    retryAfterMs,
  });
  const checkAddress = 'Check its address in Settings → Models; it usually ends in /v1.';
  const orAnother = 'or choose another model in Settings → Models.';

  const declined = (): Failure => fail('final', `${name} declined to answer${said}`, `Rephrase, ${orAnother}`);
  const advice = signInAdvice(wire, text, modelId);
  if (advice) return fail('final', advice.reason + said, advice.cure, advice.blame ?? 'set-up');
  if (wire.silent) {
    return fail(
      'unresponsive',
      `${name} was silent for ${plural(wire.silenceSeconds, 'second')}`,
      `Try again, ${orAnother}`,
    );
  }
  if (wire.unreachable !== null && UNTRUSTED.test(wire.unreachable)) {
    const cure =
      "If it is your own or your company's, add its authority to the system's certificates and restart Muster.";
    return fail(
      'final',
      `The certificate of ${name} at ${address} is not trusted (${wire.unreachable})`,
      cure,
      'set-up',
    );
  }
  if (status === 407 || wire.proxyError) {
    const cure = "Check the system's proxy settings, or HTTPS_PROXY, which can hold a user name and a password.";
    const reason = `The proxy did not pass on the request to ${name} (${wire.proxyError?.why ?? 'HTTP 407'})`;
    return fail(status === 407 ? 'final' : 'unresponsive', reason, cure, 'set-up');
  }
  if (wire.unreachable !== null) {
    const cure = 'Check your connection, that the server is running, and its address in Settings → Models.';
    return fail(
      'unresponsive',
      `Could not reach ${name} at ${address}${quote(wire.unreachable, provider)}`,
      cure,
      'set-up',
    );
  }
  if (!head)
    return fail('final', `The request to ${name} could not be made${said}`, 'Check Settings → Models.', 'set-up');
  if (status === 401 || BAD_KEY.test(text)) {
    const source = provider.keySource === 'environment' ? ` in ${provider.keyVariable}` : '';
    const reason = provider.key === null ? `${name} needs an API key` : `${name} rejected the API key${source}`;
    return fail('final', reason, 'Enter a valid one in Settings → Models.', 'set-up');
  }
  // A refusal's explanation is in the model's own words, which could match any of the patterns below.
  if (call?.message.rawStopReason === 'refusal') return declined();
  if (IN_FLIGHT.test(text) && (retryAfterMs ?? 0) <= LONGEST_WAIT_MS) {
    return fail(
      'throttled',
      `${name} has too little credit for so many requests at once${said}`,
      `Add credit, ${orAnother}`,
    );
  }
  const isLimit = status === 429 || status === 413 || (head.ok && RATE_LIMIT.test(text));
  if (isLimit && (NO_QUOTA.test(text) || head.headers.get('x-ratelimit-limit-req-minute') === '0')) {
    return fail(
      'final',
      `Your ${name} plan has no quota for ${modelId ?? 'this'}${said}`,
      `Change the plan, ${orAnother}`,
    );
  }
  // A wait does not help with Google's daily quota, whatever Google says. Groq's quota frees tokens all day long.
  const passesSoon = retryAfterMs !== null && retryAfterMs <= LONGEST_WAIT_MS && /try again in/i.test(text);
  if (isLimit && DAILY.test(text) && !passesSoon) {
    return fail(
      'final',
      `The daily limit of your ${name} plan is used up${said}`,
      `Try again when it resets, change the plan, ${orAnother}`,
    );
  }
  const limit = call && statedLimit(text, call.sent, head.headers);
  if (limit) {
    const { kind, cause, cure, lesson, replyRoom, effect } = limit;
    const failure = { ...fail(kind, `${name} ${cause}${said}`, cure), lesson, replyRoom };
    return effect
      ? { ...failure, warning: { message: `${name} ${cause}. ${effect} ${cure}`, fix: 'models' } }
      : failure;
  }
  if (status === 402 || NO_CREDIT.test(text) || QUOTA_SPENT.test(text)) {
    const left = /can only afford [1-9]|Prompt tokens limit/.test(text) ? 'too little credit' : 'no credit';
    return fail('final', `Your ${name} account has ${left} left${said}`, `Add credit, ${orAnother}`);
  }
  if (status === 403) return fail('final', `${name} denied access${said}`, `Check what the key may use, ${orAnother}`);
  const ofAzure = AZURE_TOKENS.test(text) ? RAISE_DEPLOYMENT : null;
  if (retryAfterMs !== null && retryAfterMs > LONGEST_WAIT_MS) {
    const wait = plural(Math.ceil(retryAfterMs / 60_000), 'minute');
    return fail(
      'final',
      `${name} takes no more requests for ${wait}${said}`,
      ofAzure ?? `Try again then, ${orAnother}`,
    );
  }
  if (CROWDED.test(text)) {
    const cure = "Give the server a larger context, or lower the provider's maxConcurrent in Settings → Models.";
    return fail('crowded', `${name} ran out of context${said}`, cure);
  }
  const isUnanswered = status === 503 || (head.ok && call?.message.content.length === 0);
  if (status === 529 || (isUnanswered && OVERLOADED.test(text))) {
    return fail('overloaded', `${name} is overloaded${said}`, `Try again later, ${orAnother}`);
  }
  if (status === 429 || (status >= 500 && retryAfterMs !== null) || (head.ok && RATE_LIMIT.test(text))) {
    return fail(
      'throttled',
      `${name} is limiting the rate of requests${said}`,
      ofAzure ?? `Try again later, ${orAnother}`,
    );
  }
  if (status === 413 || TOO_LONG.some((pattern) => pattern.test(text))) {
    const failure = fail('overflow', `The request is too long for ${modelId}${said}`, `Start a new one, ${orAnother}`);
    const contextWindow = contextSizeIn(text);
    return contextWindow ? { ...failure, lesson: { contextWindow } } : failure;
  }
  if (NO_IMAGES.test(text)) {
    const failure = fail(
      'final',
      `${name} takes no images for ${modelId}${said}`,
      'Choose another model in Settings → Models.',
    );
    return { ...failure, imageFault: failure.reason };
  }
  if (/No (endpoints|allowed providers)/i.test(said)) {
    const cure = /data policy|guardrail/i.test(text)
      ? `Allow more providers at https://openrouter.ai/settings/privacy, ${orAnother}`
      : 'Choose another model in Settings → Models.';
    return fail('final', `${name} has no provider that may serve this request for ${modelId}${said}`, cure);
  }
  if (modelId && !head.ok && (NO_MODEL.test(text) || (status === 404 && /model/i.test(said)))) {
    return fail(
      'final',
      `${name} has no model "${modelId}"${said}`,
      'Choose another in Settings → Models.',
      'no-model',
    );
  }
  const isPage = head.ok && head.headers.get('content-type')?.includes('html');
  if (isPage || status === 404 || status === 405 || (status >= 300 && status < 400)) {
    return fail('final', `${name} has no model API at ${address} (HTTP ${status})`, checkAddress, 'no-api');
  }
  if (head.ok && DECLINED.test(text)) return declined();
  if (head.ok) return fail('passing', `The reply from ${name} broke off${said}`, `Try again, ${orAnother}`);
  if (status >= 500 || status === 408 || status === 409) {
    return fail('passing', `${name} failed with HTTP ${status}${said}`, `Try again, ${orAnother}`);
  }
  const refusal = fail('final', `${name} refused the request with HTTP ${status}${said}`, `Correct that, ${orAnother}`);
  return /image/i.test(text) ? { ...refusal, imageFault: refusal.reason } : refusal;
}
