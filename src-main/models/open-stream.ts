import type { Client, ModelCall, ReplyStream } from './clients';
import type { Wire } from './wire';

/** Starts a request through the model library, with whatever its provider needs beyond a key. */
export async function openStream(client: Client, wire: Wire, call: ModelCall): Promise<ReplyStream> {
  const { model, context, options } = call;
  return client.streamSimple(model, context, { ...options, fetch: wire.fetch, signal: wire.signal });
}
