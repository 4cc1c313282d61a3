import { setTimeout as delay } from 'node:timers/promises';
import type { StepSetup } from '../models';
import type { Target } from '../providers/catalogue';
import { loadClient } from '../providers/clients';
import { attempt } from './send-once';
import { STAND_IN_KEY } from './wire';

const nowhere: typeof fetch = async () =>
  new Response('data: {}\n\n', { headers: { 'content-type': 'text/event-stream' } });

/**
 * Makes a request that never leaves this process. Code is loaded and compiled at its first use, which would otherwise
 * hold up the user's first message, and the window with it. Each part gets a turn of its own.
 */
export async function rehearse(target: Target, setup: StepSetup): Promise<void> {
  const client = await loadClient(target.model.api);
  await delay(0);
  // Node loads the classes of `fetch` at their first use.
  await nowhere('');
  await delay(0);
  const ignore = (): void => {};
  await attempt(
    client,
    // With a key, a cloud asks nobody for credentials.
    { ...target, provider: { ...target.provider, key: STAND_IN_KEY, fetch: nowhere } },
    {
      ...setup,
      history: [{ role: 'user', text: 'Hello' }],
      signal: new AbortController().signal,
      urgent: false,
      onDelta: ignore,
      onRetry: ignore,
      onWarning: ignore,
    },
  );
}
