import type { Problem } from '../problem';

export const SERVICE_IDS = [
  'anthropic',
  'openai',
  'google',
  'openrouter',
  'ant-ling',
  'baseten',
  'cerebras',
  'deepseek',
  'fireworks',
  'groq',
  'huggingface',
  'kimi-coding',
  'meta',
  'minimax',
  'mistral',
  'moonshotai',
  'nvidia',
  'opencode',
  'opencode-go',
  'qwen-token-plan',
  'together',
  'vercel-ai-gateway',
  'xai',
  'xiaomi',
  'zai',
] as const;
export type ServiceId = (typeof SERVICE_IDS)[number];

/** The services that need more than a key: an account's own address, region or project. */
export const CLOUD_IDS = ['azure', 'amazon-bedrock', 'google-vertex'] as const;
export type CloudId = (typeof CLOUD_IDS)[number];

export const PROVIDER_KINDS = ['openai-compatible', ...SERVICE_IDS, ...CLOUD_IDS, 'acp'] as const;
export type ProviderKind = (typeof PROVIDER_KINDS)[number];

export function isCloud(kind: string): kind is CloudId {
  return CLOUD_IDS.some((id) => id === kind);
}

/** The provider of the models that run inside Muster. */
export const BUILT_IN = 'builtin';

export interface ModelInfo {
  /** The model as PROVIDER/ID. The id may hold slashes. */
  ref: string;
  name: string;
  contextWindow: number;
  reasoning: boolean;
  /** Whether the model can be shown images. */
  images: boolean;
  /** Dollars for a million tokens, or null when unknown. */
  price: { input: number; output: number } | null;
  /** Set for an outside agent's model, whose `contextWindow` is only assumed. */
  outside?: true;
}

/** Where a key that the user gave is kept. A `memory` key lasts until the app quits. */
export type KeyPlace = 'keychain' | 'unprotected' | 'memory';

export interface ProviderInfo {
  id: string;
  name: string;
  kind: ProviderKind;
  baseUrl: string;
  /** Whether the provider comes from `providers` in the settings, and so can be removed. */
  custom: boolean;
  /** Where the provider's key comes from. */
  key: KeyPlace | 'environment' | 'none';
  /** Set when the provider has no key only because the system's keychain would not open the saved one. */
  keyLocked?: true;
  /** The environment variable that is read for the key. */
  keyVariable: string | null;
  /** The credentials that a cloud uses while it has no key, such as "the AWS profile work". */
  signIn: string | null;
  /** Whether the provider has a key, or needs none. */
  ready: boolean;
}

export interface ProviderTest {
  /** The model to start with, where the provider has any. */
  suggested: string | null;
  /** This is set when the provider refused nothing, but gave no reply either. */
  note?: string;
}

/** Whatever names a provider's models, and so is affected when the provider is removed or renamed. */
export interface ProviderUses {
  /** The settings' labels, such as "Default model" and "Low tier". */
  settings: string[];
  agents: { name: string; path: string }[];
  /** The titles of the conversations that have picked one of the provider's models. */
  conversations: string[];
}

/** A model server that is running on this computer, and that the settings do not have yet. */
export interface LocalServer {
  /** The name to save the server under. */
  id: string;
  name: string;
  baseUrl: string;
  models: number;
}

/** A model that can be downloaded. */
export interface ModelOffer {
  id: string;
  name: string;
  licence: string;
  /** The approximate size. The hub gives the exact one. */
  bytes: number;
  /** How much memory a computer needs to run the model well. */
  memoryBytes: number;
  fits: boolean;
  recommended: boolean;
  /** What an unfinished download has fetched. */
  partialBytes: number;
}

export interface DownloadProgress {
  id: string;
  phase: 'downloading' | 'checking';
  bytes: number;
  total: number;
}

export interface BuiltInStatus {
  /** Why no model can run inside Muster here. */
  unavailable: string | null;
  models: { id: string; ref: string; name: string; path: string; bytes: number; downloaded: boolean }[];
  offers: ModelOffer[];
  download: DownloadProgress | null;
  /** Why the last download failed. */
  problem: Problem | null;
}
