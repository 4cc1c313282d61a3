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
  /** Clears all the text that `show` has shown. */
  clear(): void;
  saveOutput(text: string): string;
  savedOutput(id: string): string | null;
  savedImage: ToolContext['savedImage'];
}

export interface Setup extends StepSetup {
  tools: readonly Tool[];
  /** The run may call these tools, but there are too many to send with a request. */
  unlisted?: readonly Tool[];
}

/** What is needed to ask a run's model. */
export interface Asker {
  transcript: Transcript;
  models: Models;
  signal: AbortSignal;
  /** This is called at every step and every tool call, so that a change of mode or model takes effect at once. */
  setup(): Setup;
  /** Returns the number of tokens at which the history is compacted, however large the model's context is. */
  compactAt: () => number;
  onQueued?: StepRequest['onQueued'];
  beforeRequest?: StepRequest['beforeRequest'];
}

export interface LoopOptions extends Asker {
  access: Pick<ToolContext, 'folder' | 'terminal' | 'shellKind' | 'jobs' | 'queueing' | 'approve' | 'change'>;
  /** The loop calls this before each step. It may append messages, or throw to end the run. */
  beforeStep(): void;
  /** The loop calls this before each request and after a compaction, to append what the history must hold. */
  beforeHistory(): void;
  /** The loop calls this when the model has answered. The run continues if this appends a message. */
  beforeEnd(reply: Reply): Promise<void>;
}

/** Says why Muster ended a run on purpose. It is thrown, or given as the reason of an abort. */
export class Ending extends Error {
  readonly state: 'failed' | 'aborted' | 'timed_out';
  readonly code: Code | undefined;

  constructor(state: Ending['state'], reason: string, code?: Code) {
    super(reason);
    this.state = state;
    this.code = code;
  }
}

/** A tool throws this to refuse a call that would exceed one of the user's limits. */
export class OverLimit extends ProblemError {
  readonly limit: string;

  constructor(message: string, limit: string) {
    super(message, 'delegation');
    this.limit = limit;
  }
}
