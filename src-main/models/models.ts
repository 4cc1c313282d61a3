import type { Message, Reply, Usage } from '../../src-shared/log/messages';
import type { Problem } from '../../src-shared/problem';
import type {
  BuiltInStatus,
  KeyPlace,
  LocalServer,
  ModelInfo,
  ProviderInfo,
  ProviderTest,
} from '../../src-shared/settings/models';
import type { Thinking } from '../../src-shared/settings/settings';
import type { OutsideAgent } from './outside/outside-agent';

/** The keys that the user has saved. Environment variables are read after these. */
export interface SavedKeys {
  /** Tries the system's keychain, where there is one behind these keys, and changes nothing. It never rejects. */
  check?(): Promise<{ ok: boolean; detail: string }>;
  get(provider: string): { key: string; source: KeyPlace } | null;
  /** Whether a key is saved that the system's keychain would not open. */
  isLocked?(provider: string): boolean;
}

export interface StepSetup {
  /** The model, written as PROVIDER/ID. */
  model: string;
  thinking: Thinking;
  system: string;
  tools: readonly { name: string; description: string; parameters: Record<string, unknown> }[];
}

export interface StepRequest extends StepSetup {
  history: readonly Message[];
  signal: AbortSignal;
  /** The main agent's requests go ahead of those that subagents have queued. */
  urgent: boolean;
  /** Set if no later request will begin like this one, so that writing it to the provider's cache would waste money. */
  isOneOff?: boolean;
  /** Called, perhaps more than once, when the provider has read the prompt and the reply is arriving. */
  onBegun?: () => void;
  onDelta(kind: 'text' | 'thinking', text: string): void;
  /** Called when a try fails, which voids its deltas. `attempt` counts the tries. The next waits until `until`. */
  onRetry(retry: { attempt: number; reason: string; until: number }): void;
  /** Called just before each try is sent. The callback can abort the signal to keep the try from being sent. */
  beforeRequest?: () => void;
  /** Called with the cost of a failed try before the next try, because the reply holds only the cost of the last. */
  onCharge?: (usage: Usage) => void;
  /** Called when the request has to wait in a queue. `admitted` settles when the wait is over. */
  onQueued?: (admitted: Promise<unknown>) => void;
  onWarning(problem: Problem): void;
}

/** A step never throws. After a failure or an abort the reply holds what had arrived, and a failure sets `problem`. */
export interface StepResult {
  reply: Reply;
  problem: Problem | null;
  /** Whether the request was too long for the model's context. */
  overflow: boolean;
}

/** The models that run on this computer. Disposing of this object ends their processes and any download. */
export interface BuiltInModels extends AsyncDisposable {
  status(): BuiltInStatus;
  /** Resolves with the model's name, or with null if the download was cancelled or failed, as `status` then says. */
  download(id: string): Promise<string | null>;
  cancelDownload(): Promise<void>;
  /** Checks a file that the user chose, and returns the name that its model will have once the settings list it. */
  nameFor(path: string): Promise<string>;
  /** Unloads a model, and deletes it or its unfinished download. A file that the user chose is never deleted. */
  remove(id: string): Promise<void>;
}

export interface Models {
  /** Makes one model call, including its retries and its wait for the provider. It never rejects. */
  step(request: StepRequest): Promise<StepResult>;
  /** Asks a self-hosted server for this model's limits, unless it was asked lately. An abort ends the wait. */
  learn(model: string, signal: AbortSignal): Promise<void>;
  /** Throws a `ProblemError` when the provider is unknown or has no key. An id that the catalogue lacks is allowed. */
  describe(model: string): ModelInfo;
  /** Returns the outside agent that does this model's work, or null if Muster's own loop does. */
  outside(model: string): OutsideAgent | null;
  /** Lists the outside agents of the settings, each with its own choice of model. */
  outsideAgents(): OutsideAgent[];
  /** Returns the first usable one of these ids, tiers, aliases or `inherit`, or else `inherited` with a note. */
  resolve(wanted: readonly string[], inherited: string): { model: string; note: string | null };
  providers(): ProviderInfo[];
  /** Lists the built-in models and those of every ready provider. A silent server adds only its known models. */
  list(): Promise<ModelInfo[]>;
  /** Asks a model for a few tokens, with `key` or the current key. Throws a `ProblemError` that names the cause. */
  test(provider: string, key?: string, options?: { model: string; signal: AbortSignal }): Promise<ProviderTest>;
  /** Chooses a model if the settings name none: a ready provider's suggested or configured one, or a built-in one. */
  fallback(): string | null;
  /** Lists the environment variables that may hold keys, which terminals must not see. */
  keyVariables(): string[];
  /** Looks for the usual model servers on this computer. */
  detect(): Promise<LocalServer[]>;
  builtIn: BuiltInModels;
}
