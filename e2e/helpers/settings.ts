import type { ModelServer } from '../model-server/server.ts';

/** Subagents get no terminal, so that Work Along asks nothing before it starts them. */
export const NO_TERMINAL = { delegation: { toolsets: ['read', 'write'] } };

/** Returns settings that describe the scripted server's models, such as `{ scripted: { images: true } }`. */
export function withModels(models: object, others: object = {}) {
  return ({ server }: { server: ModelServer }) => ({
    providers: { local: { kind: 'openai-compatible', baseUrl: server.url, models } },
    ...others,
  });
}
