import { grouped, plural } from '../../../src-shared/text';
import { FEWEST_CHARS_PER_TOKEN, USUAL_CHARS_PER_TOKEN } from '../../../src-shared/tokens';
import type { ModelLimits } from './model-limits';

/** What a request held. The counts of its input are estimates. */
export interface Sent {
  input: number;
  /** The input since the last reply, which no cache can hold. */
  fresh: number;
  /** The most tokens that the reply was allowed, or null if its length was left to the server. */
  allowance: number | null;
  images: number;
  hasTools: boolean;
  /** Whether the request asked for no thinking, or for less than the level `low`. */
  barelyThinks: boolean;
}

/** A limit that a refusal names. An `adjustable` request can be sent again at once, within the limit. */
export interface StatedLimit {
  kind: 'adjustable' | 'overflow';
  /** The cause, in words that follow the provider's name in a sentence. */
  cause: string;
  cure: string;
  lesson: ModelLimits;
  /** The longest reply that fits beside this request's input. */
  replyRoom?: number;
  /** What the user should know of the adjustment. */
  effect?: string;
}

/** A reply with less room than this is of no use. */
export const LEAST_REPLY = 256;
const USEFUL_REPLY = 1024;
const MODEST_REPLY = 4096;
/** A provider's counts of one request differ a little between tries. */
const MARGIN = 64;
/** Anthropic holds each image to a smaller size once a request has more than this many. */
const MANY_IMAGES = 20;

const OR_ANOTHER = 'or choose another model in Settings → Models.';
const CHOOSE_ANOTHER = 'Choose another model in Settings → Models.';
export const RAISE_PLAN = `Raise the plan's limit with the provider, ${OR_ANOTHER}`;
export const RAISE_DEPLOYMENT = `Raise the deployment's tokens per minute in the Azure portal, ${OR_ANOTHER}`;
export const AZURE_TOKENS = /exceeded (?:the )?token rate limit/;

const CONTEXT_SIZES = [
  /(?:maximum context length (?:is|of) |tokens > |tokens allowed \(|"n_ctx": ?)(\d+)/,
  /(?:available context size \(|context length of only |n_ctx: |maximum prompt length is )(\d+)/,
  /exceed context limit: \d+ \+ \d+ > (\d+)/,
  /model with (\d+) maximum context length/,
];
const REPLY_SIZES = [
  /max_tokens: \d+ > (\d+)/,
  /supports at most (\d+) (?:completion|output) tokens/,
  /max_(?:completion_|output_|new_)?tokens\W.{0,80}?(?:less than or equal to|at most|<=) `?(\d+)/,
  /range of max_tokens (?:is|should be) \[\d+, ?(\d+)\]/i,
  /maximum tokens you requested exceeds the model limit of (\d+)/,
];
const IMAGE_COUNTS = [
  /(?:supports up to|at most|a maximum of) (\d+) image/i,
  /(?:images|images and documents: \d+ \+ \d+) > (\d+)/,
  /(?:images, exceeding the maximum of|image count \d+ exceeds limit) (\d+)/i,
  /number of images (?:\(|exceeds the maximum allowed of )(\d+)/i,
];
const NO_TOOLS =
  /not support (?:tools|tool use|function calling)|that support tool use|tool calling`? is not supported|function calling is not enabled|--enable-auto-tool-choice|tools param requires --jinja/i;
const MUST_THINK = /only works in thinking mode|reasoning is mandatory|thinking level MINIMAL is not supported/i;

function numberIn(text: string, ...patterns: RegExp[]): number | undefined {
  const found = patterns.map((pattern) => pattern.exec(text)?.[1]).find((digits) => digits !== undefined);
  return found === undefined ? undefined : Number(found.replaceAll(',', ''));
}

export function contextSizeIn(text: string): number | undefined {
  return numberIn(text, ...CONTEXT_SIZES) || undefined;
}

/** Returns the most tokens that an estimate is likely to stand for. */
export function atMost(estimate: number): number {
  return (estimate * USUAL_CHARS_PER_TOKEN) / FEWEST_CHARS_PER_TOKEN;
}

function lowers({ allowance }: Sent, tokens: number, least: number): boolean {
  return tokens >= least && tokens < (allowance ?? Infinity);
}

/** OpenRouter counts the price of the longest allowed reply against the credit. */
function credit(text: string, sent: Sent): StatedLimit | null {
  // The credit falls with each reply, so asking for all of it would be refused again at the next step.
  const replyTokens = Math.floor((numberIn(text, /can only afford (\d+)/) ?? 0) * 0.9);
  if (!lowers(sent, replyTokens, LEAST_REPLY)) return null;
  return {
    kind: 'adjustable',
    cause: 'has too little credit for a long reply',
    cure: `Add credit, ${OR_ANOTHER}`,
    lesson: { replyTokens },
    effect: `Replies are kept to ${plural(replyTokens, 'token')} or fewer.`,
  };
}

/** Reads a limit on tokens per minute. Waiting cannot help a request that is larger than a whole minute's tokens. */
function minute(text: string, sent: Sent): StatedLimit | null {
  const [, limit = 0, requested = 0] = (/Request too large.*?Limit (\d+), Requested (\d+)/.exec(text) ?? []).map(
    Number,
  );
  const within = (tokens: number): Omit<StatedLimit, 'kind'> => ({
    cause: `allows this model ${plural(tokens, 'token')} a minute on your plan`,
    cure: RAISE_PLAN,
    lesson: { requestTokens: tokens },
    effect: `Each request and its reply are kept within ${grouped(tokens)}.`,
  });
  if (limit > 0) {
    if (/output tokens per min/i.test(text) && lowers(sent, limit, LEAST_REPLY)) {
      const effect = `Replies are kept to ${plural(limit, 'token')} or fewer.`;
      return { ...within(limit), kind: 'adjustable', lesson: { replyTokens: limit }, effect };
    }
    // The provider's "Requested" figure includes the reply's allowance, unless the figure is less than the allowance.
    const { allowance } = sent;
    const input = allowance === null ? atMost(sent.input) : requested > allowance ? requested - allowance : requested;
    const replyRoom = Math.floor(limit - input - MARGIN);
    return {
      ...within(limit),
      ...(lowers(sent, replyRoom, LEAST_REPLY) ? { kind: 'adjustable', replyRoom } : { kind: 'overflow' }),
    };
  }
  const ofGoogle = numberIn(text, /input_token_count, limit: (\d+)/);
  if (ofGoogle && sent.input > ofGoogle) return { ...within(ofGoogle), kind: 'overflow' };
  // Anthropic does not count what it reads from its cache.
  const ofAnthropic = numberIn(text, /of ([\d,]+) input tokens per minute/);
  return ofAnthropic && sent.fresh > ofAnthropic ? { ...within(ofAnthropic), kind: 'overflow' } : null;
}

/** Azure counts the whole allowance against a deployment's tokens per minute, yet words its refusal as temporary. */
function deployment(text: string, sent: Sent, headers: Headers): StatedLimit | null {
  if (!AZURE_TOKENS.test(text)) return null;
  const perMinute = Number(headers.get('x-ratelimit-limit-tokens'));
  const neverFits = perMinute ? sent.input + (sent.allowance ?? 0) > perMinute : text.includes('after 86400 seconds');
  // A quarter leaves room for the input, and for more than one step in a minute.
  const replyTokens = perMinute ? Math.floor(perMinute / 4) : MODEST_REPLY;
  if (!neverFits || sent.allowance === null || !lowers(sent, replyTokens, LEAST_REPLY)) return null;
  return {
    kind: 'adjustable',
    cause: 'allows this deployment too few tokens a minute for a long reply',
    cure: RAISE_DEPLOYMENT,
    lesson: { replyTokens },
    effect: `Replies are kept to ${plural(replyTokens, 'token')} or fewer.`,
  };
}

/** Reads a refusal which says that the input and the reply's allowance together do not fit the context. */
function context(text: string, sent: Sent): StatedLimit | null {
  const contextWindow = contextSizeIn(text);
  if (!contextWindow || !/max_tokens|(?:in|for) the (?:completion|output)|output tokens/.test(text)) return null;
  const requested = numberIn(text, /requested (?:about |a total of )?(\d+) tokens/);
  const reserved = numberIn(text, /(\d+) (?:tokens )?(?:in|for) the (?:completion|output)/);
  const counted =
    requested && reserved ? requested - reserved : numberIn(text, /has (\d+) input tokens/, /limit: (\d+) \+/);
  const replyRoom = Math.floor(contextWindow - (counted ?? atMost(sent.input)) - MARGIN);
  const cause = `gives this model a context of ${plural(contextWindow, 'token')}`;
  const kind = lowers(sent, replyRoom, USEFUL_REPLY) ? 'adjustable' : 'overflow';
  return { kind, cause, cure: CHOOSE_ANOTHER, lesson: { contextWindow }, replyRoom };
}

function reply(text: string, sent: Sent): StatedLimit | null {
  const exclusive = numberIn(text, /maxOutputTokens.{0,100}? to (\d+) \(exclusive\)/);
  const replyTokens = exclusive ? exclusive - 1 : numberIn(text, ...REPLY_SIZES);
  if (!replyTokens || !lowers(sent, replyTokens, 1)) return null;
  const cause = `allows this model a reply of ${plural(replyTokens, 'token')}`;
  return { kind: 'adjustable', cause, cure: CHOOSE_ANOTHER, lesson: { replyTokens } };
}

function images(text: string, sent: Sent): StatedLimit | null {
  const mostImages = /many-image requests/.test(text) ? MANY_IMAGES : numberIn(text, ...IMAGE_COUNTS);
  if (!mostImages || sent.images <= mostImages) return null;
  const cause = `takes ${plural(mostImages, 'image')} in a request`;
  const cure = 'To show the model an older one, attach it again.';
  return { kind: 'adjustable', cause, cure, lesson: { mostImages }, effect: 'A note stands in for the older ones.' };
}

function tools(text: string, sent: Sent): StatedLimit | null {
  if (!sent.hasTools || !NO_TOOLS.test(text)) return null;
  return { kind: 'adjustable', cause: 'gives this model no tools', cure: CHOOSE_ANOTHER, lesson: { tools: false } };
}

function thinking(text: string, sent: Sent): StatedLimit | null {
  if (!sent.barelyThinks || !MUST_THINK.test(text)) return null;
  const cure = `Turn thinking on, ${OR_ANOTHER}`;
  return { kind: 'adjustable', cause: 'needs this model to think', cure, lesson: { mustThink: true } };
}

/** Reads from a refusal a limit that a changed request can keep to. */
export function statedLimit(text: string, sent: Sent, headers: Headers): StatedLimit | null {
  for (const read of [credit, minute, deployment, context, reply, images, tools, thinking]) {
    const limit = read(text, sent, headers);
    if (limit) return limit;
  }
  return null;
}
