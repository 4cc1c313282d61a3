import type { Reply } from '../../../src-shared/log/messages';
import type { Problem } from '../../../src-shared/problem';
import { grouped, plural } from '../../../src-shared/text';
import type { StepRequest, StepResult } from '../models';
import type { Target } from '../providers/catalogue';
import { emptyReply } from '../requests/empty-reply';
import { withNewestImages, withUsableImages } from '../requests/images';
import { estimateInput, estimateText } from '../requests/read-reply';
import type { Outcome } from '../requests/retry';
import { withoutTools } from '../requests/without-tools';
import {
  contextCure,
  countTokens,
  dropsSilently,
  heldContext,
  likelyTokens,
  mayDrop,
  seemsCut,
  tokenRatioOf,
} from './held-context';
import type { LimitStore } from './limit-store';
import { LEAST_REPLY } from './stated-limits';

export interface Sender {
  store: LimitStore;
  /** Returns the model with its limits as they are known at this moment, and with a reply of at most `replyRoom`. */
  target(replyRoom?: number): Target;
  send(target: Target, request: StepRequest): Promise<Outcome>;
}

/** One request can meet several limits, one after another: on its tools, its images and the length of its reply. */
const MOST_ADJUSTMENTS = 5;
/** A history of fewer tokens than this cannot usefully be shortened. */
const SHORTEST_HISTORY = 100;
/** With fewer tokens than this left beside the prompt, a file or two fill the context. */
const CRAMPED = 4096;

function fixedTokens(request: StepRequest): number {
  return estimateText({ ...request, history: [] });
}

/** A note about a model is given once in each conversation and each run, at the model's first step there. */
function isFirstStep({ history, model }: StepRequest): boolean {
  return !history.some((message) => message.role === 'assistant' && message.reply.model === model);
}

function noToolsWarning(cause: string): Problem {
  return {
    message: `${cause}. It can chat, but cannot read or change files, run commands or delegate. For those, choose another model in Settings → Models.`,
    fix: 'models',
  };
}

function holds({ provider, model, info }: Target): string {
  return `${provider.name} gives ${model.id} a context of ${plural(info.contextWindow, 'token')}`;
}

/** Reports an overflow if a shorter history could fit, and otherwise fails for good. */
function tooLong(target: Target, request: StepRequest, reason: string, reply: Reply): StepResult {
  const fixed = fixedTokens(request);
  const overflow = estimateInput(request) - fixed > SHORTEST_HISTORY && fixed + LEAST_REPLY < target.info.contextWindow;
  const cure = contextCure(target);
  const message = overflow
    ? `${reason}. Start a new conversation, or give the model more room. ${cure}`
    : `${reason}. The instructions and tools alone take about ${plural(fixed, 'token')}. ${cure}`;
  return { reply, problem: { message, fix: 'models' }, overflow };
}

/** Leaves out of a request what its model is known not to take. */
function fitted(target: Target, given: StepRequest): StepRequest {
  const { limits, info } = target;
  const request = withNewestImages(withUsableImages(given, info), limits.mostImages);
  return limits.tools === false ? withoutTools(request) : request;
}

/** Discards the reply, but charges for it, if the server read only part of the request and may have lost the task. */
async function unlessCut(sender: Sender, target: Target, request: StepRequest, reply: Reply): Promise<StepResult> {
  const { store } = sender;
  const { provider, model } = target;
  const kept = { reply, problem: null, overflow: false };
  if (reply.stop === 'aborted' || !mayDrop(target)) return kept;
  const read = reply.usage.inputTokens;
  const counts = store.counts(provider, model.id).record(request, read);
  // LM Studio loads a model at its first request, and has no size to give before that.
  const wasUnloaded = target.limits.server === 'lmstudio' && !target.limits.contextWindow;
  if (wasUnloaded || (dropsSilently(target) && seemsCut(target, request, counts))) {
    await store.ask(provider, model.id, request.signal, { afresh: true });
  }
  const current = sender.target();
  const contextWindow = heldContext(current, request, counts);
  if (!contextWindow) {
    const ratio = dropsSilently(current) && tokenRatioOf(request, read);
    if (ratio) store.calibrate(provider, model.id, ratio);
    return kept;
  }

  const sent = Math.max(estimateText(request), countTokens(request));
  const reason =
    sent > read
      ? `${provider.name} read only ${plural(read, 'token')} of about ${grouped(sent)}`
      : `${holds(current)}, and the request filled it`;
  const stated = provider.settings.models?.[model.id]?.contextWindow ?? current.limits.listedContext ?? 0;
  // For a server that is not known to drop messages, a size in the settings or in its list outweighs our guess.
  if (!dropsSilently(current) && stated > estimateText(request)) {
    if (isFirstStep(request) || counts.mostRead === read) {
      const message = `${reason}, so the model may be missing part of the conversation. ${contextCure(current)}`;
      request.onWarning({ message, fix: 'models' });
    }
    return kept;
  }
  store.learn(provider, model.id, { contextWindow });
  request.onCharge?.(reply.usage);
  const result = tooLong(sender.target(), request, reason, emptyReply(request.model));
  if (result.overflow && (dropsSilently(current) || current.limits.contextWindow !== contextWindow)) {
    const message = `${reason}, so its reply was set aside and the conversation is shortened to fit. ${contextCure(current)}`;
    request.onWarning({ message, fix: 'models' });
  }
  return result;
}

async function sendAdjusting(sender: Sender, given: StepRequest): Promise<StepResult> {
  let replyRoom: number | undefined;
  let toolsRefused: string | undefined;
  for (let adjustments = 0; ; adjustments++) {
    const target = sender.target(replyRoom);
    const { provider, model, limits, info } = target;
    const request = fitted(target, given);
    const isFirst = isFirstStep(given) && given.tools.length > 0;
    if (request.tools.length < given.tools.length && (isFirst || toolsRefused)) {
      given.onWarning(noToolsWarning(toolsRefused ?? `${provider.name} gives ${model.id} no tools`));
    }
    if (dropsSilently(target) && likelyTokens(target, request) + LEAST_REPLY > (limits.contextWindow ?? Infinity)) {
      return tooLong(target, request, `${holds(target)}, which the request does not fit`, emptyReply(given.model));
    }
    const spare = limits.server && isFirst && given.urgent ? info.contextWindow - fixedTokens(request) : Infinity;
    if (spare > LEAST_REPLY && spare < CRAMPED) {
      const message = `${holds(target)}, of which the instructions and tools take about ${grouped(fixedTokens(request))}, so it will keep little of the conversation. ${contextCure(target)}`;
      given.onWarning({ message, fix: 'models' });
    }

    const { reply, failure } = await sender.send(target, request);
    if (!failure) return unlessCut(sender, target, request, reply);
    const { kind, reason, problem, lesson = {}, warning } = failure;
    const known = sender.store.of(provider, model.id);
    const isNews = Object.keys(lesson).some((key) => !(key in known));
    if (failure.lesson) sender.store.learn(provider, model.id, lesson);
    const result =
      kind === 'overflow' ? tooLong(sender.target(), request, reason, reply) : { reply, problem, overflow: false };
    const goesOn = kind === 'adjustable' && adjustments < MOST_ADJUSTMENTS;
    if (warning && isNews && (goesOn || result.overflow)) given.onWarning(warning);
    if (!goesOn) return result;

    if (lesson.tools === false) toolsRefused = reason;
    replyRoom = failure.replyRoom ?? replyRoom;
    given.onRetry({ attempt: adjustments + 1, reason, until: Date.now() });
  }
}

/** Sends a request within its model's known limits, and sends it again within each limit that a refusal names. */
export async function sendWithinLimits(sender: Sender, given: StepRequest): Promise<StepResult> {
  const warned = new Set<string>();
  const result = await sendAdjusting(sender, {
    ...given,
    onWarning(problem) {
      if (!warned.has(problem.message)) given.onWarning(problem);
      warned.add(problem.message);
    },
  });
  if (result.problem && !result.overflow) {
    const { provider, model } = sender.target();
    sender.store.doubt(provider, model.id);
  }
  return result;
}
