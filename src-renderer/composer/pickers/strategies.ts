import { Landmark, type LucideIcon, MessageCircle, Scale, Workflow } from 'lucide-react';
import type { Strategy } from '../../../src-shared/log/events';

export const STRATEGIES: Record<Strategy, { name: string; icon: LucideIcon; help: string; prompt: string }> = {
  chat: {
    name: 'Chat',
    icon: MessageCircle,
    help: 'The main agent answers, and delegates where that helps.',
    prompt: 'Ask anything, or describe a job to split up…',
  },
  collaborate: {
    name: 'Collaborate',
    icon: Workflow,
    help: 'Research, then analysis and ideas, then one answer.',
    prompt: 'Ask a question for the team to research…',
  },
  debate: {
    name: 'Debate',
    icon: Scale,
    help: 'Specialists challenge each other, then recommend.',
    prompt: 'Name a decision to debate…',
  },
  council: {
    name: 'Council',
    icon: Landmark,
    help: 'Three to five specialists each give their own view.',
    prompt: 'Put a question to the council…',
  },
};

export const STRATEGY_IDS = Object.keys(STRATEGIES) as Strategy[];

/** Returns the strategy that a leading slash command names, and the rest of the text. It overrides the picker's. */
export function readSlashCommand(text: string): { strategy: Strategy; rest: string } | null {
  const [command = '', word = ''] = /^\s*\/(\w+)(?:\s+|$)/.exec(text) ?? [];
  const strategy = STRATEGY_IDS.find((id) => id === word.toLowerCase());
  return strategy ? { strategy, rest: text.slice(command.length) } : null;
}
