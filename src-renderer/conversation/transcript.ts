import type { Approval, LogEvent } from '../../src-shared/log/events';
import { NO_USAGE, type Usage } from '../../src-shared/log/messages';
import type { Ledger } from '../../src-shared/log/record';
import type { Run } from '../../src-shared/log/runs';
import type { ChatItem } from '../chat/chat-items';
import type { ContextUse } from '../chat/context-use';

/** A conversation, as folded from its events. A part that no event touched keeps its identity. */
export interface Transcript {
  events: readonly LogEvent[];
  runs: ReadonlyMap<string, Run>;
  items: readonly ChatItem[];
  /** Whether the main agent is at work. */
  busy: boolean;
  /** Whether the main agent's latest work is a `/compact`. */
  compacting: boolean;
  /** Whether an outside agent is answering as the main agent now. */
  isOutside: boolean;
  retry: Run['retry'];
  /** The approvals that wait for an answer. */
  approvals: readonly Approval[];
  /** What each approval showed of a change to a file, with the `seq` at which it was asked. */
  previews: readonly { seq: number; preview: Approval['preview'] }[];
  /** The combined usage of the main agent and all subagents. */
  usage: Usage;
  context: ContextUse | null;
  record: Ledger;
  /** The events of pushes and pull requests, kept apart so that nothing has to search the whole log for them. */
  shipping: readonly LogEvent[];
  /** The `seq` of the latest event that changed the comments or the findings. */
  notesSeq: number;
  /** How many subagents are queued or running. */
  active: number;
  /** How many subagents have ended with work that has not landed. */
  unlanded: number;
  /** Whether any run or verify was on another machine. Only then is this computer worth naming. */
  usesMachines: boolean;
}

export const EMPTY_TRANSCRIPT: Transcript = {
  events: [],
  runs: new Map(),
  items: [],
  busy: false,
  compacting: false,
  isOutside: false,
  retry: null,
  approvals: [],
  previews: [],
  usage: NO_USAGE,
  context: null,
  record: [],
  shipping: [],
  notesSeq: 0,
  active: 0,
  unlanded: 0,
  usesMachines: false,
};
