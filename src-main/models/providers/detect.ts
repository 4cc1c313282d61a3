import type { LocalServer } from '../../../src-shared/settings/models';
import type { Settings } from '../../../src-shared/settings/settings';
import { httpFetch } from '../../common/http/fetch';
import { listModels } from './list-models';
import { type Environment, findProvider, listProviders } from './providers';

const USUAL = [
  { id: 'ollama', name: 'Ollama', port: 11_434 },
  { id: 'lmstudio', name: 'LM Studio', port: 1234 },
  { id: 'llamacpp', name: 'llama.cpp', port: 8080 },
];
const WAIT_SECONDS = 2;
const NO_KEYS = { get: (): null => null };

/** `MUSTER_LOCAL_SERVERS`, such as `ollama=11500,llamacpp=8081`, names the only servers to look for. */
function candidates(env: Environment): typeof USUAL {
  const given = env['MUSTER_LOCAL_SERVERS'];
  if (given === undefined) return USUAL;
  const ports = new Map(given.split(',').map((pair) => [pair.split('=')[0]?.trim(), Number(pair.split('=')[1])]));
  return USUAL.map((server) => ({ ...server, port: ports.get(server.id) ?? 0 })).filter(({ port }) => port > 0);
}

function isSetUp({ providers }: Settings, id: string, port: number): boolean {
  const address = new RegExp(String.raw`^http://(127\.0\.0\.1|localhost|\[::1\]):${port}(/|$)`);
  return Object.hasOwn(providers, id) || Object.values(providers).some(({ baseUrl }) => address.test(baseUrl ?? ''));
}

/** Finds model servers on their usual ports. Another program on such a port lists no models, and is sent no key. */
export async function detectServers(settings: Settings, env: Environment): Promise<LocalServer[]> {
  const found = candidates(env)
    .filter(({ id, port }) => !isSetUp(settings, id, port))
    .map(async ({ id, name, port }) => {
      const baseUrl = `http://127.0.0.1:${port}/v1`;
      const providers = { [id]: { kind: 'openai-compatible' as const, baseUrl } };
      const provider = findProvider(listProviders({ ...settings, providers }, NO_KEYS, {}, httpFetch), id);
      const models = await listModels(provider, WAIT_SECONDS).catch(() => null);
      return models ? [{ id, name, baseUrl, models: models.length }] : [];
    });
  return (await Promise.all(found)).flat();
}
