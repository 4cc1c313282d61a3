import { IN_KEYCHAIN } from './mcp';
import type { ProviderInfo } from './models';
import type { ProviderForm } from './provider-form';
import type { ProviderSettings } from './settings';

type Known = Pick<ProviderInfo, 'id' | 'kind' | 'key' | 'signIn'>;

function signInOf(provider: Known | null, entry: Partial<ProviderSettings>): ProviderForm['signIn'] {
  if (provider?.key !== 'none' || provider.kind === 'azure') return 'key';
  if (entry.accessKeyId) return 'access-keys';
  if (entry.profile) return 'profile';
  if (entry.credentialsFile) return 'file';
  return provider.signIn ? 'computer' : 'key';
}

/** Returns the form that would save a provider as it is. With no provider, it is the form for a new server. */
export function formOf(provider: Known | null, entry: Partial<ProviderSettings> = {}): ProviderForm {
  const deployments = new Map(Object.entries(entry.deployments ?? {}));
  const ids = new Set([...Object.keys(entry.models ?? {}), ...deployments.keys()]);
  return {
    id: provider?.id ?? null,
    name: provider?.id ?? '',
    kind: provider?.kind ?? 'openai-compatible',
    baseUrl: entry.baseUrl ?? '',
    signIn: signInOf(provider, entry),
    key: '',
    region: entry.region ?? '',
    profile: entry.profile ?? '',
    accessKeyId: entry.accessKeyId ?? '',
    secretAccessKey: '',
    project: entry.project ?? '',
    location: entry.location ?? '',
    credentialsFile: entry.credentialsFile ?? '',
    models: [...ids].map((id) => (deployments.has(id) ? `${id}=${deployments.get(id)}` : id)).join(', '),
    headers: Object.entries(entry.headers ?? {}).map(([name, value]) =>
      value.includes(IN_KEYCHAIN) ? { name, value: '', secret: true } : { name, value, secret: false },
    ),
    maxConcurrent: entry.maxConcurrent ?? null,
    unprotected: false,
    secretsGoTo: null,
  };
}

function hostOf(address: string): string {
  const host = address
    .toLowerCase()
    .replace(/^https?:\/\//, '')
    .replace(/(:\d+)?(\/.*)?$/, '');
  return host === '127.0.0.1' || host === '[::1]' ? 'localhost' : host;
}

/** Whether the form would send another host a key or a secret header that the user cannot see in it. */
export function movesSecrets(
  form: ProviderForm,
  provider: ProviderInfo,
  entry: Partial<ProviderSettings> = {},
): boolean {
  const address = form.baseUrl.trim();
  if (address === (entry.baseUrl ?? '') || ['', hostOf(address)].includes(hostOf(provider.baseUrl))) return false;
  const keepsKey = form.signIn === 'key' && provider.key !== 'none' && !form.key.trim();
  return keepsKey || form.headers.some(({ name, value, secret }) => secret && name && !value.trim());
}
