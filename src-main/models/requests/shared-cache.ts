import { hash } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { USUAL_CHARS_PER_TOKEN } from '../../../src-shared/tokens';
import { jsonSize } from '../../common/json-size';
import type { StepRequest } from '../models';
import type { Target } from '../providers/catalogue';
import { hasCheaperCache } from './cache';

/** No provider caches a shorter prefix. */
const SHORTEST_CACHED = 1024;
const CACHE_LIFE_MS = 300_000;
const LONGEST_WAIT_UNITS = 4;

type Share = <Result>(
  target: Target,
  request: StepRequest,
  send: (request: StepRequest) => Promise<Result>,
) => Promise<Result>;

/**
 * A provider caches a prompt only once a reply to it has begun, so siblings that start together would each pay in full.
 * The first request goes ahead, and the rest wait for its reply to begin, for at most a few times `unitMs`.
 */
export function createCacheSharing(unitMs: number): Share {
  const prompts = new Map<string, { begun: Promise<unknown>; isCached: boolean; usedAt: number }>();

  return async (target, request, send) => {
    const { model, thinking, system, tools, signal, urgent } = request;
    if (urgent || !hasCheaperCache(target)) return send(request);
    if (system.length + jsonSize(tools) < SHORTEST_CACHED * USUAL_CHARS_PER_TOKEN) return send(request);
    const now = Date.now();
    for (const [key, { usedAt }] of prompts) if (now - usedAt > CACHE_LIFE_MS) prompts.delete(key);
    const key = hash('sha1', [model, thinking, system, ...tools.map(({ name }) => name)].join('\n'));

    const known = prompts.get(key);
    if (known) {
      known.usedAt = now;
      if (known.isCached) return send(request);
      const over = new AbortController();
      const timeUp = delay(LONGEST_WAIT_UNITS * unitMs, null, { signal: AbortSignal.any([signal, over.signal]) });
      const waiting = Promise.race([known.begun, timeUp.catch(() => null)]);
      request.onQueued?.(waiting);
      await waiting;
      over.abort();
      return send(request);
    }

    const { promise: begun, resolve } = Promise.withResolvers<void>();
    const first = { begun, isCached: false, usedAt: now };
    prompts.set(key, first);
    const onBegun = (): void => {
      first.isCached = true;
      resolve();
    };
    try {
      return await send({ ...request, onBegun });
    } finally {
      if (!first.isCached) prompts.delete(key);
      resolve();
    }
  };
}
