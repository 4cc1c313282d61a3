import type { Delta, EventBody, LogEvent } from '../../src-shared/log/events';
import type { Reply } from '../../src-shared/log/messages';
import { type Code, ProblemError } from '../../src-shared/problem';
import type { Models, StepRequest, StepSetup } from '../models/models';
import type { Tool, ToolContext } from '../tools/tool';

/** One run's part of the log. The log is also its inbox: to tell a run something, append a message. */
export interface Transcript {
  readonly runId: string | null;
  events(): readonly LogEvent[];
  append(body: EventBody): void;
  /** Shows text that is still arriving. */
  show(kind: Delta['kind'], text: string): void;
  /** Takes back all that was shown. */
  clear(): void;
  saveOutput(text: string): string;
  savedOutput(id: string): string | null;
  savedImage: ToolContext['savedImage'];
}

export interface Setup extends StepSetup {
  tools: readonly Tool[];
  /** Tools that it may call, but that are too many to send. */
  unlisted?: readonly Tool[];
}

/** What it takes to ask a run's model. */
export interface Asker {
  transcript: Transcript;
  models: Models;
  signal: AbortSignal;
  /** Read at every step and every tool call, so that a change of mode or model holds at once. */
  setup(): Setup;
  /** The tokens at which the history is compacted, however large the model's context. */
  compactAt: () => number;
  onQueued?: StepRequest['onQueued'];
  beforeRequest?: StepRequest['beforeRequest'];
}

export interface LoopOptions extends Asker {
  access: Pick<ToolContext, 'folder' | 'terminal' | 'jobs' | 'approve' | 'change'>;
  /** Throws to end the run. It may append messages. */
  beforeStep(): void;
  /** Called before each request and after a compaction, to append what the history must hold. */
  beforeHistory(): void;
  /** The model has answered. The run goes on if this appends a message. */
  beforeEnd(reply: Reply): Promise<void>;
}

/** Why the runtime, and not a fault, ended a run. It is thrown, or given as the reason of an abort. */
export class Ending extends Error {
  readonly state: 'failed' | 'aborted' | 'timed_out';
  readonly code: Code | undefined;

  constructor(state: Ending['state'], reason: string, code?: Code) {
    super(reason);
    this.state = state;
    this.code = code;
  }
}

/** A tool refuses a call, because it would pass one of the user's limits. */
export class OverLimit extends ProblemError {
  readonly limit: string;

  constructor(message: string, limit: string) {
    super(message, 'delegation');
    this.limit = limit;
  }
}
