import { setTimeout as delay } from 'node:timers/promises';
import { NO_USAGE, type Reply } from '../../src-shared/messages';
import { untilAwake } from '../common/suspension';
import { attempt } from './attempt';
import type { Target } from './catalogue';
import { loadClient } from './clients';
import { emptyReply } from './empty-reply';
import type { Failure } from './failure';
import type { StepRequest } from './models';
import { jitter, type Throttle } from './throttle';

const MAX_ATTEMPTS: Record<Failure['kind'], number> = {
  final: 1,
  overflow: 1,
  unresponsive: 3,
  passing: 5,
  throttled: 12,
};

export interface Outcome {
  reply: Reply;
  failure: Pick<Failure, 'kind' | 'problem' | 'contextWindow' | 'imageFault'> | null;
}

/** An attempt that was cut before any text keeps what an earlier one had written. */
function following(earlier: Reply, later: Reply): Reply {
  const isCut = later.stop === 'error' || later.stop === 'aborted';
  return { ...later, text: isCut && !later.text ? earlier.text : later.text };
}

/** Tries a request until it is answered, aborted or out of attempts. It keeps its place in the queue throughout. */
export async function callWithRetries(
  target: Target,
  request: StepRequest,
  { throttle, ticket, unitMs }: { throttle: Throttle; ticket: number; unitMs: number },
): Promise<Outcome> {
  const { signal } = request;
  const client = await loadClient(target.model.api);
  // Reading a long history and writing it out should not add up to one pause of the window.
  if (request.urgent) await delay(0);
  const failures: Failure[] = [];
  let reply = emptyReply(request.model);

  for (;;) {
    let until: number | null;
    let failure: Failure;
    {
      const entering = throttle.enter(request.urgent, ticket, signal);
      request.onQueued?.(entering);
      using slot = await entering;
      await untilAwake(signal);
      request.beforeRequest?.();
      if (signal.aborted) return { reply: { ...reply, stop: 'aborted' }, failure: null };
      if (!slot) return { reply, failure: failures.at(-1) ?? refusedToAll(target) };
      const result = await attempt(client, target, request);
      reply = following(reply, result.reply);
      if (!result.failure) {
        slot.served();
        return { reply, failure: null };
      }
      failure = result.failure;
      failures.push(failure);
      const count = failures.filter(({ kind }) => kind === failure.kind).length;
      until =
        failure.kind === 'throttled'
          ? slot.refused(failure.retryAfterMs)
          : Date.now() + jitter(unitMs * 2 ** (count - 2));
      if (until === null || count >= MAX_ATTEMPTS[failure.kind]) return { reply, failure };
    }
    request.onCharge?.(reply.usage);
    reply = { ...reply, usage: NO_USAGE };
    request.onRetry({ attempt: failures.length, reason: failure.reason, until });
    // An abort ends the wait early, and is seen at the top of the loop.
    if (failure.kind !== 'throttled') await delay(Math.max(0, until - Date.now()), null, { signal }).catch(() => null);
  }
}

function refusedToAll({ provider }: Target): Outcome['failure'] {
  const message = `${provider.name} is limiting the rate of requests, and has served none for some time. Try again later, or choose another model in Settings → Models.`;
  return { kind: 'throttled', problem: { message, fix: 'models' } };
}
