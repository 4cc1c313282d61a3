import type { Api, Model, ProviderStreams, SimpleStreamOptions } from '@earendil-works/pi-ai';

export type Client = Pick<ProviderStreams, 'streamSimple'>;

export type ReplyStream = ReturnType<Client['streamSimple']>;

export interface ModelCall {
  model: Model<Api>;
  context: Parameters<Client['streamSimple']>[1];
  options: SimpleStreamOptions;
}

/** A vendor's client is loaded on first use, which keeps it out of start-up. */
export async function loadClient(api: Api): Promise<Client> {
  if (api === 'anthropic-messages') return (await import('@earendil-works/pi-ai/api/anthropic-messages')) as Client;
  if (api === 'openai-responses') return (await import('@earendil-works/pi-ai/api/openai-responses')) as Client;
  if (api === 'google-generative-ai') return (await import('@earendil-works/pi-ai/api/google-generative-ai')) as Client;
  if (api === 'azure-openai-responses')
    return (await import('@earendil-works/pi-ai/api/azure-openai-responses')) as Client;
  if (api === 'bedrock-converse-stream')
    return (await import('@earendil-works/pi-ai/api/bedrock-converse-stream')) as Client;
  if (api === 'google-vertex') return (await import('@earendil-works/pi-ai/api/google-vertex')) as Client;
  if (api === 'mistral-conversations')
    return (await import('@earendil-works/pi-ai/api/mistral-conversations')) as Client;
  return (await import('@earendil-works/pi-ai/api/openai-completions')) as Client;
}
