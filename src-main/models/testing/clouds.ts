import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { settingsSchema } from '../../../src-shared/settings/settings';
import { httpFetch } from '../../common/http/fetch';
import { createModels } from '../create-models';
import { serve } from './serve';

/**
 * Keeps the clouds' libraries from the credentials of whoever runs the test, and from the real metadata services.
 * `metadata` lists what was asked of the server that stands in for those.
 */
export async function isolateClouds(): Promise<{ folder: string; metadata: string[] }> {
  const folder = mkdtempSync(join(tmpdir(), 'muster-clouds-'));
  const metadata: string[] = [];
  const origin = await serve(({ url = '' }, response) => {
    metadata.push(url);
    response.writeHead(404).end();
  });
  const theirs = Object.keys(process.env).filter((name) => /^(AWS|AZURE|GOOGLE|GCLOUD|GCE|CLOUDSDK)_/.test(name));
  for (const name of theirs) vi.stubEnv(name, undefined);
  stubEnvironment({
    AWS_CONFIG_FILE: join(folder, 'config'),
    AWS_SHARED_CREDENTIALS_FILE: join(folder, 'credentials'),
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_EC2_METADATA_SERVICE_ENDPOINT: origin,
    CLOUDSDK_CONFIG: folder,
    METADATA_SERVER_DETECTION: 'none',
    GCE_METADATA_HOST: new URL(origin).host,
  });
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return { folder, metadata };
}

/** Sets variables of this process for one test, since the vendors' clients read them there. */
export function stubEnvironment(variables: Record<string, string>): void {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

interface Given {
  providers?: object;
  env?: Record<string, string>;
  saved?: Record<string, string>;
  /** The server on loopback that stands in for each host. A request to any other host fails. */
  hosts?: Record<string, string>;
}

/** `urls` lists where its requests were bound. */
export function cloudModels({ providers = {}, env = {}, saved = {}, hosts = {} }: Given) {
  const urls: string[] = [];
  stubEnvironment(env);
  const models = createModels({
    home: 'no-home',
    settings: () => settingsSchema.parse({ providers }),
    keys: { get: (name) => (saved[name] ? { key: saved[name], source: 'keychain' } : null) },
    env,
    retryUnitMs: 10,
    async fetch(input, init) {
      const url = new URL(input as string | URL);
      urls.push(url.href);
      const origin = url.hostname === '127.0.0.1' ? url.origin : hosts[url.host];
      if (!origin) throw Object.assign(new Error(`No test may reach ${url.host}.`), { code: 'ENOTFOUND' });
      return httpFetch(origin + url.pathname + url.search, init);
    },
  });
  return { ...models, urls };
}
