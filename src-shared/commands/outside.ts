import { z } from 'zod';
import { command, id, none } from './command';

/** An outside agent of the settings, or a known one that can be added. */
export interface AgentOffer {
  /** The provider's name, which a known agent gets when it is added. */
  id: string;
  name: string;
  /** The command and its arguments, for people to read. */
  program: string;
  state: 'added' | 'installed' | 'missing';
  /** What the user types in their own terminal. These are null for an agent that Muster does not know. */
  install: string | null;
  signIn: string | null;
}

/** What was learnt from starting an agent. Some agents tell of a missing sign-in only at their first prompt. */
export interface AgentCheck {
  signIn: 'present' | 'missing' | 'unknown';
  /** Set if this computer lacks the agent, which one of the user's other machines may have. */
  isMissingHere?: true;
  /** The same in sentences, with the agent's version, or with the cure. */
  detail: string;
}

const line = z.string().trim();

const agentFormSchema = z.object({
  /** The provider that is being changed. Null adds one. */
  id: z.string().nullable(),
  name: line,
  command: line,
  /** These three have one entry on each line. A variable is `NAME=VALUE`. */
  args: z.string(),
  env: z.string(),
  stateDirs: z.string(),
  maxConcurrent: line,
});
export type AgentForm = z.infer<typeof agentFormSchema>;

export const outsideCommands = {
  /** Looks for the known agents on the PATH, and starts none. */
  'outside.list': command<AgentOffer[]>()(none),
  /** Checks an offered agent, and adds it to the settings unless it is there already or is not signed in. */
  'outside.connect': command<AgentCheck>()(z.object({ id })),
  /** Checks the agent, and saves it if it speaks the protocol, even while it is not signed in. */
  'outside.save': command<AgentCheck>()(agentFormSchema),
};
