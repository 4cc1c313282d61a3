import { command, inProject, none } from './commands/command';

/** An instruction file, as Settings shows it. */
export interface InstructionEntry {
  /** The path from the project's folder, or from `~` for a personal file. */
  name: string;
  personal: boolean;
  inForce: boolean;
  /** When the file applies, or why it does not. */
  detail: string;
  /** The names of the files that this file imports, at any depth. */
  imports: string[];
  faults: string[];
}

export interface InstructionListing {
  /** Where the user writes instructions for every project. The file may not exist. */
  ownFile: string;
  files: InstructionEntry[];
}

export const instructionCommands = {
  'settings.instructions': command<InstructionListing>()(inProject),
  /** Shows the user's own instruction file in its folder, and makes an empty one if there is none. */
  'settings.revealInstructions': command()(none),
};
