import { getOpenCodeSessionHeaders } from '@earendil-works/pi-ai/utils/identity';
import { azureCall } from '../clouds/azure';
import type { Client, ModelCall, ReplyStream } from '../providers/clients';
import type { Wire } from './wire';

/** Starts a request through the model library, with whatever its provider needs beyond a key. */
export async function openStream(client: Client, wire: Wire, given: ModelCall): Promise<ReplyStream> {
  const { cloud } = wire.provider;
  const headers = { ...getOpenCodeSessionHeaders(given.model, given.options.sessionId), ...given.options.headers };
  const call = { ...given, options: { ...given.options, headers, fetch: wire.fetch, signal: wire.signal } };
  // The libraries that sign in to a cloud are large, so they are loaded on first use.
  if (cloud?.kind === 'amazon-bedrock')
    return (await import('../clouds/bedrock-stream')).open(client, wire, cloud, call);
  if (cloud?.kind === 'google-vertex') return (await import('../clouds/vertex-stream')).open(client, wire, cloud, call);
  const { model, context, options } = cloud ? azureCall(cloud, call) : call;
  return client.streamSimple(model, context, options);
}
