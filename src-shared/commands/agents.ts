import { z } from 'zod';
import { type AgentFile, agentFieldsSchema, type AgentListing, type AgentPreview } from '../agents';
import { command, inProject } from './command';

const ofFile = inProject.extend({ path: z.string() });
/** A text, and what a form has changed in it. */
const edit = { text: z.string(), fields: agentFieldsSchema };

export const agentCommands = {
  'agents.list': command<AgentListing>()(inProject),
  /** Returns null when the path is not, or no longer, one of the library's files. */
  'agents.read': command<AgentFile | null>()(ofFile),
  /** Returns what saving would write, and touches no file. `fileName` is the path that the text is for. */
  'agents.preview': command<AgentPreview>()(z.object({ ...edit, fileName: z.string() })),
  /** Saves only if the file is still at `version`. Either way, `file` is what the disk holds afterwards. */
  'agents.save': command<{ saved: boolean; file: AgentFile | null }>()(ofFile.extend({ ...edit, version: z.string() })),
  /** Returns the new file's path. `from` is the file that the text was written for, if there was one. */
  'agents.create': command<string>()(inProject.extend({ ...edit, from: z.string().optional() })),
  /** Returns a sentence for each thing that changes when this file's agent is renamed or deleted. */
  'agents.dependents': command<string[]>()(ofFile),
  /** Copies the file, or `text` in its place, under a free name. Returns the copy's path. */
  'agents.duplicate': command<string>()(ofFile.extend({ text: z.string().optional() })),
  'agents.trash': command()(ofFile),
  'agents.reveal': command()(ofFile),
  'agents.reset': command()(ofFile),
};
