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

/** The keys that the user has saved. Environment variables are read after these. */
export interface SavedKeys {
  get(provider: string): { key: string; source: KeyPlace } | null;
}

export interface StepSetup {
  /** PROVIDER/ID. */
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
  /** No later request begins in the same way, so writing it to the provider's cache would be money lost. */
  isOneOff?: boolean;
  /** The provider has read the prompt, and the reply is arriving. It may be called more than once. */
  onBegun?: () => void;
  onDelta(kind: 'text' | 'thinking', text: string): void;
  /** A try failed, and its deltas are void. The next starts at `until`, or later. `attempt` is the log's name for its number. */
  onRetry(retry: { attempt: number; reason: string; until: number }): void;
  /** Called just before each try leaves. To keep it back, abort the signal. */
  beforeRequest?: () => void;
  /** What a failed try cost, before it is tried again. The reply holds only the cost of the last. */
  onCharge?: (usage: Usage) => void;
  /** The request waits in the provider's queue until this settles. */
  onQueued?: (admitted: Promise<unknown>) => void;
  onWarning(problem: Problem): void;
}

/** A failure or an abort is a value: the reply holds what had arrived, and `problem` is set when it stopped on an error. */
export interface StepResult {
  reply: Reply;
  problem: Problem | null;
  /** The request was too long for the model's context. */
  overflow: boolean;
}

/** The models that run on this computer. Disposing of it ends their processes and any download. */
export interface BuiltInModels extends AsyncDisposable {
  status(): BuiltInStatus;
  /** Resolves with the model's name, or with null if the download was cancelled or failed, as `status` then says. */
  download(id: string): Promise<string | null>;
  cancelDownload(): Promise<void>;
  /** Checks a file that the user chose, and gives the name that it will have once the settings list it. */
  nameFor(path: string): Promise<string>;
  /** Unloads a model, and deletes it or its unfinished download. A file that the user chose is never deleted. */
  remove(id: string): Promise<void>;
}

export interface Models {
  /** One model call, with its retries and its wait for the provider. Never rejects. */
  step(request: StepRequest): Promise<StepResult>;
  /** Asks a server of the user's own what this model can hold, unless it has been asked lately. An abort ends the wait. */
  learn(model: string, signal: AbortSignal): Promise<void>;
  /** Throws a `ProblemError` when the provider is unknown or has no key. An id that the catalogue lacks is allowed. */
  describe(model: string): ModelInfo;
  /** The first of these ids, tiers, aliases or `inherit` that can be used; failing that `inherited`, with a note. */
  resolve(wanted: readonly string[], inherited: string): { model: string; note: string | null };
  providers(): ProviderInfo[];
  /** The built-in models, and those of every ready provider. Of a server that does not answer, only those already known. */
  list(): Promise<ModelInfo[]>;
  /** Asks a model for a few tokens, with this key or the one in force. Throws a `ProblemError` that names the cause. */
  test(provider: string, key?: string): Promise<ProviderTest>;
  /** For when the settings name none: the first that a ready provider suggests or is set up with, else a built-in one. */
  fallback(): string | null;
  /** The environment variables that may hold keys, which terminals must not see. */
  keyVariables(): string[];
  /** Looks for the usual model servers on this computer. */
  detect(): Promise<LocalServer[]>;
  builtIn: BuiltInModels;
}
