import { hash } from 'node:crypto';
import type { SimpleStreamOptions } from '@earendil-works/pi-ai';
import type { StepRequest } from './models';

/** Siblings share a system prompt, and so are routed to one cache. */
export function cacheOptions(request: StepRequest): Pick<SimpleStreamOptions, 'cacheRetention' | 'sessionId'> {
  return { cacheRetention: 'short', sessionId: hash('sha256', request.system).slice(0, 32) };
}
