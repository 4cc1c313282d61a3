import { setTimeout as delay } from 'node:timers/promises';
import { NO_USAGE, type Reply } from '../../../src-shared/log/messages';
import { untilAwake } from '../../common/suspension';
import type { StepRequest } from '../models';
import type { Target } from '../providers/catalogue';
import { loadClient } from '../providers/clients';
import { emptyReply } from './empty-reply';
import type { Failure } from './failure';
import { estimateInput } from './read-reply';
import { sendOnce } from './send-once';
import { type Capacity, jitter, type Admission, type Throttle } from './throttle';

const MAX_TRIES: Record<Failure['kind'], number> = {
  final: 1,
  overflow: 1,
  adjustable: 1,
  unresponsive: 3,
  passing: 5,
  crowded: 5,
  throttled: 12,
  overloaded: 20,
};
/** With doubling waits, this many refusals span about five minutes. An overload often outlasts a rate limit. */
const OVERLOAD_PATIENCE = 13;

export interface Outcome {
  reply: Reply;
  failure: Failure | null;
}

/** Returns the later reply. If that try was cut off before any text, it keeps the text of the earlier try. */
function following(earlier: Reply, later: Reply): Reply {
  const isCut = later.stop === 'error' || later.stop === 'aborted';
  return { ...later, text: isCut && !later.text ? earlier.text : later.text };
}

function capacityOf({ provider, model, limits }: Target): Capacity {
  const ofProvider = provider.settings.maxConcurrent;
  return { model: model.id, ofProvider, ofModel: limits.parallel, oneByOne: limits.server === 'ollama' };
}

/** Sends fewer requests at once if our other requests caused the failure. Otherwise it finds the real kind. */
function afterCrowding(failure: Failure, admission: Admission, { limits }: Target, request: StepRequest): Failure {
  // A request that waits in Ollama's queue hears nothing until it is served.
  const mayHaveQueued = failure.kind === 'unresponsive' && limits.server === 'ollama';
  if (failure.kind !== 'crowded' && !mayHaveQueued) return failure;
  if (admission.crowded()) return { ...failure, kind: 'crowded' };
  if (mayHaveQueued) return failure;
  // If a short request of ours was alone, another program's request must have filled the context.
  const isShort = estimateInput(request) * 2 < (limits.contextWindow ?? 0);
  return { ...failure, kind: isShort ? 'passing' : 'overflow' };
}

/** Tries a request until it is answered, aborted or out of tries. It keeps its place in the queue throughout. */
export async function callWithRetries(
  target: Target,
  request: StepRequest,
  { throttle, ticket, unitMs }: { throttle: Throttle; ticket: number; unitMs: number },
): Promise<Outcome> {
  const { signal } = request;
  const client = await loadClient(target.model.api);
  const failures: Failure[] = [];
  let reply = emptyReply(request.model);
  // The pause is announced, because a message that is sent during a cool-down would otherwise seem to hang.
  const coolUntil = throttle.coolUntil(target.model.id);
  if (request.urgent && coolUntil > Date.now() + unitMs) {
    request.onRetry({ attempt: 1, reason: `${target.provider.name} has asked for a pause`, until: coolUntil });
  }

  for (;;) {
    let until: number | null;
    let failure: Failure;
    {
      const entering = throttle.enter(request.urgent, ticket, signal, capacityOf(target));
      request.onQueued?.(entering);
      using admission = await entering;
      await untilAwake(signal);
      request.beforeRequest?.();
      if (signal.aborted) return { reply: { ...reply, stop: 'aborted' }, failure: null };
      if (!admission) return { reply, failure: failures.at(-1) ?? refusedToAll(target) };
      // A self-hosted server accepts every request, and queues those that it has no room for.
      if (!target.provider.service) request.onQueued?.(admission.started);
      const result = await sendOnce(client, target, request, admission.begun);
      reply = following(reply, result.reply);
      if (!result.failure) {
        admission.served();
        return { reply, failure: null };
      }
      failure = afterCrowding(result.failure, admission, target, request);
      failures.push(failure);
      const count = failures.filter(({ kind }) => kind === failure.kind).length;
      if (failure.kind === 'throttled') until = admission.refused(failure.retryAfterMs);
      else if (failure.kind === 'overloaded') until = admission.refused(failure.retryAfterMs, OVERLOAD_PATIENCE);
      else until = Date.now() + (failure.kind === 'crowded' ? 0 : jitter(unitMs * 2 ** (count - 2)));
      if (until === null || count >= MAX_TRIES[failure.kind]) return { reply, failure };
    }
    request.onCharge?.(reply.usage);
    reply = { ...reply, usage: NO_USAGE };
    request.onRetry({ attempt: failures.length, reason: failure.reason, until });
    // Other kinds of failure wait in the queue. An abort ends this wait early, and is seen at the top of the loop.
    const waitsAlone = failure.kind === 'passing' || failure.kind === 'unresponsive';
    if (waitsAlone) await delay(Math.max(0, until - Date.now()), null, { signal }).catch(() => null);
  }
}

function refusedToAll({ provider }: Target): Failure {
  const reason = `${provider.name} is limiting the rate of requests, and has served none for some time`;
  const message = `${reason}. Try again later, or choose another model in Settings → Models.`;
  return { kind: 'throttled', reason, problem: { message, fix: 'models' }, blame: 'request', retryAfterMs: null };
}
