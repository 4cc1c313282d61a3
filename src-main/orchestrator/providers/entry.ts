import { isAbsolute } from 'node:path';
import { ProblemError } from '../../../src-shared/problem';
import { IN_KEYCHAIN } from '../../../src-shared/settings/mcp';
import type { ProviderForm } from '../../../src-shared/settings/provider-form';
import { azureAddress } from '../../models/clouds/azure';
import { isObject, type Json } from '../../storage/json-file';

/** Addresses like these default to http, because servers on a local network seldom have a certificate. */
const NEARBY = /^(localhost|[\d.]+|\[.+\]|[\w-]+(\.local)?)(:\d+)?(\/|$)/i;

/** Accepts an address as people paste it: without its scheme, or with the path of one request. */
export function addressOf({ kind, baseUrl: given }: Pick<ProviderForm, 'kind' | 'baseUrl'>): string | undefined {
  if (!given) {
    if (kind === 'openai-compatible') throw new ProblemError("Enter the server's address.");
    return undefined;
  }
  const scheme = given.includes('://') ? '' : NEARBY.test(given) ? 'http://' : 'https://';
  const url = URL.parse(
    (kind === 'azure' && (azureAddress(given) ?? azureAddress(`https://${given}`))) || scheme + given,
  );
  if (!url || !/^https?:$/.test(url.protocol) || /\s/.test(given)) {
    const example = kind === 'azure' ? 'https://my-resource.openai.azure.com' : 'http://127.0.0.1:8080/v1';
    throw new ProblemError(`"${given}" is not a web address. Enter one such as ${example}.`);
  }
  if (url.username || url.password || url.search) {
    throw new ProblemError('An address cannot hold a password or a "?". Put a secret in the key, or in a header.');
  }
  return url.origin + url.pathname.replace(/(\/chat\/completions|\/models)?\/*$/, '');
}

function required(value: string, what: string): string {
  if (!value) throw new ProblemError(`Enter ${what}.`);
  return value;
}

function fileOf(given: string): string {
  // Windows puts quotes around a path that is copied.
  const path = required(given.replace(/^"(.*)"$/, '$1'), "the path of the service account's key file");
  if (isAbsolute(path) || /^~[\\/]/.test(path)) return path;
  throw new ProblemError("Enter the whole path of the service account's key file, or choose the file.");
}

/** A model keeps what the settings already say about it, such as its prices. */
function modelsOf({ kind, models: text }: ProviderForm, old: Json): Json {
  const facts = new Map(Object.entries(isObject(old['models']) ? old['models'] : {}));
  const items = text
    .split(/[,\n]/)
    .map((item) => (kind === 'azure' ? item.split('=') : [item]).map((part) => part.trim()));
  const models = items.flatMap(([id]) => (id ? [[id, facts.get(id) ?? {}]] : []));
  const deployments = items.filter(([id, deployment]) => id && deployment);
  return {
    models: models.length > 0 ? Object.fromEntries(models) : undefined,
    deployments: deployments.length > 0 ? Object.fromEntries(deployments) : undefined,
  };
}

function headersOf({ headers: rows }: ProviderForm, old: Json): Json | undefined {
  const written = new Map(Object.entries(isObject(old['headers']) ? old['headers'] : {}));
  const seen = new Set<string>();
  const headers = rows.map(({ name, value, secret }): [string, unknown] => {
    if (seen.has(required(name, "the header's name").toLowerCase())) {
      throw new ProblemError(`The header ${name} is there twice. Remove one.`);
    }
    seen.add(name.toLowerCase());
    if (!secret && !value && String(written.get(name)).includes(IN_KEYCHAIN)) {
      throw new ProblemError(`Enter a value for the header ${name}, or tick Secret to keep the saved one.`);
    }
    if (!secret) return [name, value];
    return [name, value ? IN_KEYCHAIN : (written.get(name) ?? IN_KEYCHAIN)];
  });
  return headers.length > 0 ? Object.fromEntries(headers) : undefined;
}

/** Makes the entry for settings.json. `old` is the file's own entry, so that fields which the form lacks are kept. */
export function entryOf(form: ProviderForm, old: Json): Json {
  const { kind, signIn } = form;
  const entry: Json = {
    ...old,
    kind,
    baseUrl: addressOf(form),
    apiKeyEnv: signIn === 'key' ? old['apiKeyEnv'] : undefined,
    keyOnly: signIn === 'key' && (kind === 'amazon-bedrock' || kind === 'google-vertex') ? true : undefined,
    region: form.region || undefined,
    profile: signIn === 'profile' ? required(form.profile, "the profile's name") : undefined,
    accessKeyId: signIn === 'access-keys' ? required(form.accessKeyId, "the access key's id") : undefined,
    project: form.project || undefined,
    location: form.location || undefined,
    credentialsFile: signIn === 'file' ? fileOf(form.credentialsFile) : undefined,
    ...modelsOf(form, old),
    headers: headersOf(form, old),
    maxConcurrent: form.maxConcurrent ?? undefined,
  };
  return Object.fromEntries(Object.entries(entry).filter(([, value]) => value !== undefined));
}
