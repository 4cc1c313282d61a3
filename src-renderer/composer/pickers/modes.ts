import { Eye, type LucideIcon, Rocket, ShieldCheck, Users } from 'lucide-react';
import type { Mode } from '../../../src-shared/settings/settings';

export const MODES: Record<Mode, { name: string; icon: LucideIcon; help: string }> = {
  'read-only': { name: 'Read Only', icon: Eye, help: 'Reads and answers. No agent changes a file or runs a command.' },
  'work-along': {
    name: 'Work Along',
    icon: Users,
    help: 'Asks before each change or command. Work from subagents waits for your review.',
  },
  'run-it-yourself': {
    name: 'Run It Yourself',
    icon: ShieldCheck,
    help: 'Asks only before a command outside a sandbox. Clean work lands by itself.',
  },
  'hands-off': {
    name: 'Hands Off',
    icon: Rocket,
    help: 'The main agent has no sandbox and never asks. Clean work lands by itself.',
  },
};

export const MODE_IDS = Object.keys(MODES) as Mode[];
