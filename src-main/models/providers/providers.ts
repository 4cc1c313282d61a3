import { ProblemError } from '../../../src-shared/problem';
import { BUILT_IN, CLOUD_IDS, isCloud, type ProviderInfo, SERVICE_IDS } from '../../../src-shared/settings/models';
import { howToAdd, knownAgentOf } from '../../../src-shared/settings/outside-agents';
import type { ProviderSettings, Settings } from '../../../src-shared/settings/settings';
import type { Cloud } from '../clouds/cloud';
import { CLOUD_READERS, cloudVariables } from '../clouds/clouds';
import type { SavedKeys } from '../models';
import { headersOf, headerVariables, VENDOR_HEADER_VARIABLES } from './headers';
import { type Service, SERVICES } from './services';

export type Environment = Readonly<Record<string, string | undefined>>;

export interface Provider extends Omit<ProviderInfo, 'key'> {
  keySource: ProviderInfo['key'];
  key: string | null;
  /** Whether this is the vendor's own service, whose models the catalogue lists. */
  official: boolean;
  service: Service | null;
  cloud: Cloud | null;
  /** These headers are sent with each request to the provider. */
  headers: Record<string, string>;
  /** The secret parts of those headers, which no message may repeat. */
  secrets: string[];
  /** Says why no key would work, and the cure, in words that follow the provider's name in a sentence. */
  fault: string | null;
  settings: ProviderSettings;
  /** The provider's requests reach the network through this function. */
  fetch: typeof fetch;
}

const HOSTED: Settings['providers'] = Object.fromEntries(
  [...SERVICE_IDS, ...CLOUD_IDS].map((kind) => [kind, { kind }]),
);

/** Muster does not read these variables, but they hold the same vendors' secrets. */
const OTHER_SECRETS = ['ANTHROPIC_AUTH_TOKEN', 'ANTHROPIC_OAUTH_TOKEN', 'OPENAI_ADMIN_KEY'];

/** Lists the providers. A step passes `only` to get just its own, because building them all would cost more. */
export function listProviders(
  settings: Settings,
  keys: SavedKeys,
  env: Environment,
  send: typeof fetch,
  only?: string,
): Provider[] {
  const entries = Object.entries({ ...HOSTED, ...settings.providers }).filter(([id]) => (only ?? id) === id);
  return entries.map(([id, entry]) => {
    const { kind, apiKeyEnv } = entry;
    const custom = Object.hasOwn(settings.providers, id);
    // A vendor's usual key variable must never be sent to somebody else's server that speaks the same format.
    const isOwn = kind === 'openai-compatible' || kind === 'acp';
    const isVendor = !isOwn && (id === kind || entry.baseUrl === undefined);
    const source = { id, entry, custom, keys, env: isVendor ? env : {}, isVendor };
    const cloud = isCloud(kind) ? CLOUD_READERS[kind](source) : null;
    const service = isCloud(kind) ? (cloud?.service ?? null) : isOwn ? null : SERVICES[kind];
    const variables = apiKeyEnv ? [apiKeyEnv] : isVendor && service ? service.variables : [];
    const variable = variables.find((name) => env[name]?.trim());
    const saved = keys.get(id);
    const key = (saved?.key ?? (variable && env[variable]))?.trim() || null;
    const { headers, secrets, fault } = headersOf({ id, entry, isVendor }, keys, env);
    return {
      id,
      name: (kind === 'acp' ? agentNameOf(id, entry) : id === kind ? service?.name : null) ?? id,
      kind,
      baseUrl: (cloud?.service.baseUrl ?? entry.baseUrl ?? service?.baseUrl ?? '').replace(/\/+$/, ''),
      custom,
      key,
      keySource: key === null ? 'none' : (saved?.source ?? 'environment'),
      keyLocked: (key === null && keys.isLocked?.(id)) || undefined,
      keyVariable: variable ?? variables[0] ?? null,
      signIn: key === null ? (cloud?.signIn ?? null) : null,
      // A cloud's general credentials are often there for other work, so they alone do not put its models on offer.
      ready: cloud
        ? !cloud.fault && (key !== null || (custom && cloud.signIn !== null))
        : kind === 'acp' || key !== null || !variables[0],
      official: isVendor || cloud !== null,
      service,
      cloud,
      headers,
      secrets,
      fault: cloud?.fault ?? fault,
      settings: entry,
      fetch: send,
    };
  });
}

/** A known agent under another name keeps that name, which is what tells two copies of it apart. */
function agentNameOf(id: string, entry: ProviderSettings): string | null {
  const known = knownAgentOf(entry);
  return known?.id === id ? known.name : null;
}

export function infoOf(provider: Provider): ProviderInfo {
  const { id, name, kind, baseUrl, custom, keySource, keyLocked, keyVariable, signIn, ready } = provider;
  return { id, name, kind, baseUrl, custom, key: keySource, keyLocked, keyVariable, signIn, ready };
}

/** Limits and cool-downs belong to an address and its credentials, so they end when the user changes either. */
export function accountOf({ id, baseUrl, key, signIn, headers }: Provider): string {
  return JSON.stringify([id, baseUrl, key, signIn, headers]);
}

export function keyVariablesOf(settings: Settings): string[] {
  const usual = Object.values(SERVICES).flatMap(({ variables }) => variables);
  const entries = Object.values(settings.providers);
  const named = entries.flatMap((entry) => [...(entry.apiKeyEnv ? [entry.apiKeyEnv] : []), ...headerVariables(entry)]);
  const inUse = [
    ...entries,
    ...Object.values(HOSTED).filter(({ kind }) => settings.model?.startsWith(`${kind}/`) && !settings.providers[kind]),
  ];
  return [...new Set([...usual, ...OTHER_SECRETS, ...VENDOR_HEADER_VARIABLES, ...cloudVariables(inUse), ...named])];
}

export function splitRef(ref: string): { providerId: string; id: string } {
  const [providerId = '', ...rest] = ref.split('/');
  return { providerId, id: rest.join('/') };
}

export function findProvider(providers: readonly Provider[], id: string): Provider {
  const provider = providers.find((candidate) => candidate.id === id);
  if (provider) return provider;
  const known = [BUILT_IN, ...providers.map((candidate) => candidate.id)].join(', ');
  const cure = howToAdd(id) ?? `Use one of ${known}, or add it in Settings → Models.`;
  throw new ProblemError(`There is no provider "${id}". ${cure}`, 'models');
}

export function requireKey({ name, ready, key, keyLocked, keyVariable, cloud, fault }: Provider): void {
  if (fault) throw new ProblemError(`${name} ${fault}`, 'models');
  if (keyLocked && !cloud?.signIn) {
    throw new ProblemError(
      `The key for ${name} is saved, but the system's keychain is locked or out of reach. Unlock it and restart Muster, or enter the key again in Settings → Models.`,
      'models',
    );
  }
  if (cloud && key === null) {
    if (cloud.signIn === null) throw new ProblemError(`${name} ${cloud.withoutSignIn}`, 'models');
  } else if (!ready) {
    throw new ProblemError(`${name} has no API key. Add one in Settings → Models, or set ${keyVariable}.`, 'models');
  }
  if (key !== null && /[^ -~]/.test(key)) {
    throw new ProblemError(
      `The API key for ${name} holds a line break or another stray character. Paste it again in Settings → Models.`,
      'models',
    );
  }
}
