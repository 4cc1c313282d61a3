import type { Delta, EventBody, LogEvent } from '../../src-shared/events';
import type { Reply } from '../../src-shared/messages';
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
}

export interface LoopOptions {
  transcript: Transcript;
  models: Models;
  signal: AbortSignal;
  /** Read at every step and every tool call, so that a change of mode or model holds at once. */
  setup(): Setup;
  access: Pick<ToolContext, 'folder' | 'terminal' | 'jobs' | 'approve' | 'change'>;
  onQueued?: StepRequest['onQueued'];
  beforeRequest?: StepRequest['beforeRequest'];
  /** Throws to end the run. It may append messages. */
  beforeStep(): void;
  /** The model has answered. The run goes on if this appends a message. */
  beforeEnd(reply: Reply): Promise<void>;
}

/** Why the runtime, and not a fault, ended a run. It is thrown, or given as the reason of an abort. */
export class Ending extends Error {
  readonly state: 'failed' | 'aborted' | 'timed_out';

  constructor(state: Ending['state'], reason: string) {
    super(reason);
    this.state = state;
  }
}
