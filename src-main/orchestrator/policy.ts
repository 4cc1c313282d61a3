import type { Approval } from '../../src-shared/log/events';
import type { Mode } from '../../src-shared/settings/settings';

/** `unconfined` asks only where there is no sandbox or container to run in. */
type Asking = 'always' | 'unconfined' | 'never';

/** What a mode allows. Only this file tells one mode from another. */
export interface Policy {
  /** Whether agents may change files and run commands at all. */
  changesFiles: boolean;
  /** Whether the main agent's terminal is sandboxed. It may then ask to run a command outside. */
  sandboxesMainAgent: boolean;
  /** Whether an outside agent is sandboxed as the main agent. It does not ask before all that it does. */
  sandboxesOutsideAgent: boolean;
  /** When the user must approve each kind of action. */
  asks: Record<Approval['kind'], Asking>;
  /** Where subagents' clean work lands without a review. */
  lands: 'nowhere' | 'in-scratch-folders' | 'everywhere';
  /** The same rules, as the main agent is told them. */
  description: string;
}

function askingForAll(asking: Asking): Policy['asks'] {
  return { change: asking, command: asking, 'leave-sandbox': asking, mcp: asking, 'subagent-terminal': asking };
}

export const POLICIES: Record<Mode, Policy> = {
  'read-only': {
    changesFiles: false,
    sandboxesMainAgent: false,
    sandboxesOutsideAgent: true,
    asks: askingForAll('always'),
    lands: 'nowhere',
    description: 'Read Only. Neither you nor a subagent can change files or run commands.',
  },
  'work-along': {
    changesFiles: true,
    sandboxesMainAgent: false,
    sandboxesOutsideAgent: true,
    asks: askingForAll('always'),
    lands: 'in-scratch-folders',
    description:
      "Work Along. The app asks the user before your changes and commands, and subagents' work waits for review.",
  },
  'run-it-yourself': {
    changesFiles: true,
    sandboxesMainAgent: true,
    sandboxesOutsideAgent: true,
    asks: {
      change: 'never',
      command: 'unconfined',
      'leave-sandbox': 'always',
      mcp: 'always',
      'subagent-terminal': 'unconfined',
    },
    lands: 'everywhere',
    description:
      "Run It Yourself. The app asks the user only before a command that nothing confines, and subagents' clean work lands by itself.",
  },
  'hands-off': {
    changesFiles: true,
    sandboxesMainAgent: false,
    sandboxesOutsideAgent: false,
    asks: askingForAll('never'),
    lands: 'everywhere',
    description:
      "Hands Off. Nothing asks the user, so take care with whatever cannot be undone. Subagents' clean work lands by itself.",
  },
};

/** Returns what a mode allows the main agent while it has yet to get a plan approved. */
export function whilePlanning(policy: Policy): Policy {
  return { ...policy, changesFiles: false };
}

export function needsApproval({ asks }: Policy, kind: Approval['kind'], isConfined: boolean): boolean {
  return asks[kind] === 'always' || (asks[kind] === 'unconfined' && !isConfined);
}

export function landsWithoutReview({ lands }: Policy, isScratch: boolean): boolean {
  return lands === 'everywhere' || (lands === 'in-scratch-folders' && isScratch);
}
