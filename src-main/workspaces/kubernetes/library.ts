import type { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import type { WebSocketHandler } from '@kubernetes/client-node/dist/web-socket-handler.js';

export interface Library {
  KubeConfig: typeof KubeConfig;
  WebSocketHandler: typeof WebSocketHandler;
}

/** Node's `fetch` sends through the dispatcher that is kept under this key. */
const DISPATCHER = Symbol.for('undici.globalDispatcher.1');

let loading: Promise<Library> | null = null;

/** Loads the two parts of the official client that Muster uses. It is large, so start-up must not pay for it. */
export function loadLibrary(): Promise<Library> {
  return (loading ??= load());
}

async function load(): Promise<Library> {
  // The client's copy of undici replaces the dispatcher of every `fetch` as it loads, so Node's own is put back.
  // Node makes its own only when a part of `fetch` is first used.
  new Headers();
  const dispatcher: unknown = Reflect.get(globalThis, DISPATCHER);
  const { KubeConfig } = await import('@kubernetes/client-node/dist/config.js');
  if (dispatcher) Reflect.set(globalThis, DISPATCHER, dispatcher);
  const { WebSocketHandler } = await import('@kubernetes/client-node/dist/web-socket-handler.js');
  return { KubeConfig, WebSocketHandler };
}
