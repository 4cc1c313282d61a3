import { z } from 'zod';
import { command, inConversation, inProject } from './commands/command';

/** A skill's or a command's file, whether or not it loads. */
export interface SkillFile {
  kind: 'skill' | 'command';
  name: string;
  path: string;
  /** Whose folder the file is in: Muster's own, the shared `.agents`, or Claude Code's. */
  source: 'muster' | 'agents' | 'claude';
  inHome: boolean;
}

export interface SkillEntry extends SkillFile {
  description: string;
  argumentHint: string;
  /** Whether the model may choose the skill. */
  forModel: boolean;
  /** What the user types after a slash to run the entry, or null when it is only for the model. */
  slash: string | null;
  warnings: string[];
}

export interface SkillListing {
  entries: SkillEntry[];
  /** A message begins with the line, where there is one. */
  errors: (SkillFile & { message: string })[];
}

/** What the composer offers after a slash, beside the built-in commands. */
export interface SlashCommand {
  name: string;
  description: string;
  argumentHint: string;
}

/** After a slash, these names always mean the app's own commands. */
export const BUILT_IN_COMMANDS: readonly string[] = ['chat', 'collaborate', 'debate', 'council', 'compact'];

const ofFile = inProject.extend({ path: z.string() });

export const skillCommands = {
  'skills.list': command<SkillListing>()(inProject),
  /** Returns the text below the front matter, or null for a file that does not load. */
  'skills.read': command<string | null>()(ofFile),
  'skills.reveal': command()(ofFile),
  'skills.commands': command<SlashCommand[]>()(inConversation),
};
