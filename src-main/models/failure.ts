import { getOverflowPatterns } from '@earendil-works/pi-ai/utils/overflow';
import { z } from 'zod';
import type { Problem } from '../../src-shared/problem';
import { oneLine, plural } from '../../src-shared/text';
import type { Provider } from './providers';
import { signInAdvice } from './sign-in-advice';
import type { Wire } from './wire';

export interface Failure {
  /** A `throttled` request waits with all the provider's others; a `passing` fault is tried again on its own. */
  kind: 'final' | 'overflow' | 'throttled' | 'passing' | 'unresponsive';
  /** A few words, for a retry. */
  reason: string;
  problem: Problem;
  retryAfterMs: number | null;
  /** The size of the context, when a refusal names it. */
  contextWindow?: number;
  /** The reason, when the provider refused the request and spoke of an image. */
  imageFault?: string;
}

const LONGEST_WAIT_MS = 300_000;
const BAD_KEY = /API[ _]key[ _](not valid|invalid|expired)/i;
const NO_CREDIT = /insufficient[ _](quota|credits|balance|funds)|credit balance|billing_hard_limit/i;
/** Google words its ordinary rate limit in the same way, and tells it apart only by this status. */
const QUOTA_SPENT = /^(?!.*RESOURCE_EXHAUSTED).*exceeded your current quota/is;
const NO_MODEL = /model_not_found|not a valid model|(unknown|invalid) model|model\b.{0,120}(not found|not exist)/i;
const RATE_LIMIT = /rate.?limit|throttling|too many requests|RESOURCE_EXHAUSTED/i;
const DECLINED = /content.filter|refus(al|ed to)|SAFETY|PROHIBITED_CONTENT|RECITATION|BLOCKLIST/;
const UNTRUSTED = /CERT|UNABLE_TO_VERIFY/;
const CONTEXT_SIZE = /(?:maximum context length is |tokens > |tokens allowed \(|"n_ctx": ?)(\d+)/;

const bodySchema = z.union([
  z.object({ error: z.object({ message: z.string() }) }).transform(({ error }) => error.message),
  z.object({ error: z.string() }).transform(({ error }) => error),
  z.object({ message: z.string() }).transform(({ message }) => message),
]);

/** The server's own words, short, and without the key, which some servers repeat. */
function quote(body: string, { key }: Provider): string {
  let text = body;
  try {
    text = bodySchema.parse(JSON.parse(body));
  } catch {
    if (body.trimStart().startsWith('<')) return '';
  }
  const said = oneLine(key ? text.replaceAll(key, '[key]') : text, 300).replace(/\.$/, '');
  return said && ` (${said})`;
}

function retryAfterOf({ head, errorBody }: Wire): number | null {
  const exact = Number(head?.headers.get('retry-after-ms'));
  if (exact > 0) return exact;
  const value = head?.headers.get('retry-after') ?? /"retryDelay": ?"([\d.]+)s"/.exec(errorBody)?.[1];
  if (!value) return null;
  const wait = Number.isNaN(Number(value)) ? Date.parse(value) - Date.now() : Number(value) * 1000;
  return Number.isNaN(wait) ? null : Math.max(0, wait);
}

/** How the failure begins when a provider lacks the model. */
export function noSuchModel(providerName: string, modelId: string): string {
  return `${providerName} has no model "${modelId}"`;
}

/** Names the cause and the cure of a request that failed. `error` is what the client made of it. */
export function failureOf(wire: Wire, error: string, modelId?: string): Failure {
  const { provider, head } = wire;
  const { name } = provider;
  const url = new URL(provider.baseUrl);
  const address = url.origin + url.pathname;
  const status = head?.status ?? 0;
  const text = head && !head.ok ? wire.errorBody : error;
  const said = quote(text, provider);
  const retryAfterMs = retryAfterOf(wire);
  const fail = (kind: Failure['kind'], reason: string, cure: string): Failure => ({
    kind,
    reason,
    problem: { message: `${reason}. ${cure}`, fix: 'models' },
    retryAfterMs,
  });
  const checkAddress = 'Check its address in Settings → Models; it usually ends in /v1.';
  const orAnother = 'or choose another model in Settings → Models.';

  const advice = signInAdvice(wire, text, modelId);
  if (advice) return fail('final', advice.reason + said, advice.cure);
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
    return fail('final', `The certificate of ${name} at ${address} is not trusted (${wire.unreachable})`, cure);
  }
  if (status === 407 || /PROXY|TUNNEL/.test(wire.unreachable ?? '')) {
    const cure = "Check the system's proxy settings, or HTTPS_PROXY, which can hold a user name and a password.";
    const reason = `The proxy did not pass on the request to ${name} (${wire.unreachable ?? 'HTTP 407'})`;
    return fail(status === 407 ? 'final' : 'unresponsive', reason, cure);
  }
  if (wire.unreachable !== null) {
    const cure = 'Check your connection, that the server is running, and its address in Settings → Models.';
    return fail('unresponsive', `Could not reach ${name} at ${address}${quote(wire.unreachable, provider)}`, cure);
  }
  if (!head) return fail('final', `The request to ${name} could not be made${said}`, 'Check Settings → Models.');
  if (status === 401 || BAD_KEY.test(text)) {
    const source = provider.keySource === 'environment' ? ` in ${provider.keyVariable}` : '';
    const reason = provider.key === null ? `${name} needs an API key` : `${name} rejected the API key${source}`;
    return fail('final', reason, 'Enter a valid one in Settings → Models.');
  }
  if (status === 402 || NO_CREDIT.test(text) || QUOTA_SPENT.test(text)) {
    return fail('final', `Your ${name} account has no credit left${said}`, `Add credit, ${orAnother}`);
  }
  if (status === 403) return fail('final', `${name} denied access${said}`, `Check what the key may use, ${orAnother}`);
  if (retryAfterMs !== null && retryAfterMs > LONGEST_WAIT_MS) {
    const wait = plural(Math.ceil(retryAfterMs / 60_000), 'minute');
    return fail('final', `${name} takes no more requests for ${wait}${said}`, `Try again then, ${orAnother}`);
  }
  if (status === 429 || (status >= 500 && retryAfterMs !== null) || (head.ok && RATE_LIMIT.test(text))) {
    return fail('throttled', `${name} is limiting the rate of requests${said}`, `Try again later, ${orAnother}`);
  }
  if (status === 413 || getOverflowPatterns().some((pattern) => pattern.test(text))) {
    const failure = fail(
      'overflow',
      `The conversation is too long for ${modelId}${said}`,
      `Start a new one, ${orAnother}`,
    );
    return { ...failure, contextWindow: Number(CONTEXT_SIZE.exec(text)?.[1]) || undefined };
  }
  if (modelId && !head.ok && (NO_MODEL.test(text) || (status === 404 && /model/i.test(said)))) {
    return fail('final', noSuchModel(name, modelId) + said, 'Choose another in Settings → Models.');
  }
  const isPage = head.ok && head.headers.get('content-type')?.includes('html');
  if (isPage || status === 404 || status === 405 || (status >= 300 && status < 400)) {
    return fail('final', `${name} has no model API at ${address} (HTTP ${status})`, checkAddress);
  }
  if (head.ok && DECLINED.test(text))
    return fail('final', `${name} declined to answer${said}`, `Rephrase, ${orAnother}`);
  if (head.ok) return fail('passing', `The reply from ${name} broke off${said}`, `Try again, ${orAnother}`);
  if (status >= 500 || status === 408 || status === 409) {
    return fail('passing', `${name} failed with HTTP ${status}${said}`, `Try again, ${orAnother}`);
  }
  const refusal = fail('final', `${name} refused the request with HTTP ${status}${said}`, `Correct that, ${orAnother}`);
  return /image/i.test(text) ? { ...refusal, imageFault: refusal.reason } : refusal;
}
