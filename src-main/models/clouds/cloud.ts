import type { ProviderSettings } from '../../../src-shared/settings/settings';
import type { SavedKeys } from '../models';
import type { Service } from '../providers/services';

/** What a cloud's set-up is read from. */
export interface CloudSource {
  id: string;
  entry: ProviderSettings;
  /** The settings have an entry for it, which is the user's leave to look for credentials wherever its tools would. */
  custom: boolean;
  /** False for a provider under another name at an address of its own, which gets none of this computer's credentials. */
  isVendor: boolean;
  keys: SavedKeys;
  /** Empty unless `isVendor`. */
  env: Readonly<Record<string, string | undefined>>;
}

/** `fault` and `withoutSignIn` follow the provider's name in a sentence. */
interface Account {
  service: Service;
  /** What is wrong whatever the credentials are, and the cure. */
  fault: string | null;
  /** Names the credentials that serve when there is no key. Null if there are none. */
  signIn: string | null;
  withoutSignIn: string;
}

export interface Azure extends Account {
  kind: 'azure';
  /** By the model's id. */
  deployments: ReadonlyMap<string, string>;
}

export interface AwsKeys {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
}

export interface Bedrock extends Account {
  kind: 'amazon-bedrock';
  /** Null leaves it to the profile. */
  region: string | null;
  /** Null leaves it to AWS's client. */
  endpoint: string | null;
  /** With neither, AWS's client looks everywhere that it knows, the machine's own role included. */
  keys: AwsKeys | null;
  profile: string | null;
}

export interface Vertex extends Account {
  kind: 'google-vertex';
  /** Null leaves it to the credentials. */
  project: string | null;
  location: string;
  /** Null for the machine's own service account. */
  file: string | null;
}

export type Cloud = Azure | Bedrock | Vertex;

/** What a cloud lacks when it has no credentials. `variables` are the usual ones, which are named only if they would be read. */
export function lackOf({ entry, isVendor }: CloudSource, variables: string): string {
  const lack = entry.kind === 'azure' || isKeyOnly(entry) ? 'has no API key. Add one' : 'has no credentials. Add them';
  const read = entry.apiKeyEnv ?? (isVendor && !isKeyOnly(entry) ? variables : null);
  return `${lack} in Settings → Models${read ? `, or set ${read}` : ''}.`;
}

/** A key that has gone, as with a locked keyring, must not move the work to another account. */
export function isKeyOnly({ keyOnly, apiKeyEnv }: ProviderSettings): boolean {
  return keyOnly ?? Boolean(apiKeyEnv);
}

/** The first value that is not blank. */
export function firstOf(...values: (string | undefined)[]): string | null {
  return values.map((value) => value?.trim()).find(Boolean) ?? null;
}

/** A region or a location becomes part of a host's name, so it must be a single label. */
export function isHostLabel(text: string): boolean {
  return /^[a-z\d][a-z\d-]*$/i.test(text);
}
