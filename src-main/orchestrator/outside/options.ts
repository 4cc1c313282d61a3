import type { Agent } from '../../../src-shared/agents';
import type { Reply } from '../../../src-shared/log/messages';
import type { Thinking } from '../../../src-shared/settings/settings';
import type { LoopOptions, Setup, Transcript } from '../../loop/run';
import type { OutsideAgent } from '../../models/outside/outside-agent';
import type { Journal } from '../conversation/journal';
import type { OpenProject } from '../projects/open-project';
import type { Placement } from './process/start';
import type { AgentCall } from './record/agent-call';

/** Follows the calls by which an outside main agent may change the user's files. */
export interface EditWatcher {
  /** Called before each prompt. */
  begin(): Promise<void>;
  begun(call: AgentCall): void;
  /** The agent waits for this before it carries out a call for which it has asked. */
  allowed(call: AgentCall): Promise<void>;
  ended(): void;
  /** Records all that has changed so far. */
  settle(): Promise<void>;
}

export interface OutsideOptions extends Placement {
  agent: OutsideAgent;
  model: string;
  /** With null, the agent's own settings say how hard it thinks. */
  thinking: Thinking | null;
  journal: Journal;
  project: Pick<OpenProject, 'onChange'>;
  transcript: Transcript;
  signal: AbortSignal;
  /** Returns the prompt and the tools that Muster's own loop would have in the agent's place. */
  setup(): Setup;
  /** Returns what tools and approvals can reach, until the signal aborts. */
  access(this: void, signal: AbortSignal): LoopOptions['access'];
  /** What is weaker with this agent, apart from what its sandbox reports. */
  limits: readonly string[];
  /** The agents whose rules for paths apply to it. */
  ruled?: readonly Agent[];
  /** A container, like another machine, does not reach this computer's loopback. */
  hasOwnLoopback?: boolean;
  edits?: EditWatcher | undefined;
  /** Called before each prompt and around each call. It may append messages, or throw to end the agent. */
  checkLimits(): void;
  /** Called before each prompt, to append what the agent should be sent, such as reports. */
  beforePrompt(): void;
  /** Called when the agent has answered. It is prompted again if this appends a message. */
  beforeEnd(reply: Reply): Promise<void>;
}
