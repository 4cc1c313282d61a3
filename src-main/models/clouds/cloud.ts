import type { ProviderSettings } from '../../../src-shared/settings/settings';
import type { SavedKeys } from '../models';
import type { Service } from '../providers/services';

/** What a cloud's set-up is read from. */
export interface CloudSource {
  id: string;
  entry: ProviderSettings;
  /** Whether the settings list this cloud, which lets Muster look for credentials wherever the cloud's tools would. */
  custom: boolean;
  /** Whether it may use this computer's credentials. A provider with another name and its own address may not. */
  isVendor: boolean;
  keys: SavedKeys;
  /** The environment, which is empty unless `isVendor` is set. */
  env: Readonly<Record<string, string | undefined>>;
}

/** `fault` and `withoutSignIn` follow the provider's name in a sentence. */
interface Account {
  service: Service;
  /** A fault of the set-up that no credentials would mend, with its cure. */
  fault: string | null;
  /** Names the credentials that are used when there is no key, or is null if there are none. */
  signIn: string | null;
  withoutSignIn: string;
}

export interface Azure extends Account {
  kind: 'azure';
  /** The name of each deployment, by the id of its model. */
  deployments: ReadonlyMap<string, string>;
}

export interface AwsKeys {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
}

export interface Bedrock extends Account {
  kind: 'amazon-bedrock';
  /** When this is null, the profile gives the region. */
  region: string | null;
  /** When this is null, AWS's client chooses the endpoint. */
  endpoint: string | null;
  /** With neither keys nor a profile, AWS's client looks everywhere that it knows, including the machine's own role. */
  keys: AwsKeys | null;
  profile: string | null;
}

export interface Vertex extends Account {
  kind: 'google-vertex';
  /** When this is null, the credentials give the project. */
  project: string | null;
  location: string;
  /** The credentials file, or null for the machine's own service account. */
  file: string | null;
}

export type Cloud = Azure | Bedrock | Vertex;

/** Says what a cloud without credentials lacks. The usual `variables` are named only if they would be read. */
export function lackOf({ entry, isVendor }: CloudSource, variables: string): string {
  const lack = entry.kind === 'azure' || isKeyOnly(entry) ? 'has no API key. Add one' : 'has no credentials. Add them';
  const read = entry.apiKeyEnv ?? (isVendor && !isKeyOnly(entry) ? variables : null);
  return `${lack} in Settings → Models${read ? `, or set ${read}` : ''}.`;
}

/** Whether only a key may be used, so that a lost key (as with a locked keyring) cannot switch to another account. */
export function isKeyOnly({ keyOnly, apiKeyEnv }: ProviderSettings): boolean {
  return keyOnly ?? Boolean(apiKeyEnv);
}

/** Returns the first value that is not blank. */
export function firstOf(...values: (string | undefined)[]): string | null {
  return values.map((value) => value?.trim()).find(Boolean) ?? null;
}

/** A region or a location becomes part of a host's name, so it must be a single label. */
export function isHostLabel(text: string): boolean {
  return /^[a-z\d][a-z\d-]*$/i.test(text);
}
