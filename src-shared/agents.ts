import { z } from 'zod';
import { thinkingSchema } from './settings';

/** In a pattern, `*` is any characters, slashes too, and `?` is one. The last rule that matches a path decides. */
const pathRuleSchema = z.object({ action: z.enum(['read', 'edit']), pattern: z.string(), allow: z.boolean() });
export type PathRule = z.infer<typeof pathRuleSchema>;

export const agentSchema = z.object({
  name: z.string(),
  description: z.string(),
  prompt: z.string(),
  /** Ids, tiers or aliases, best first. Empty means inherit. */
  models: z.array(z.string()),
  thinking: thinkingSchema.nullable(),
  /** Tool names and `mcp:NAME` toolsets, with the deny list already applied. Null means inherit. */
  tools: z.array(z.string()).nullable(),
  /** Denied whatever is inherited. */
  disallowedTools: z.array(z.string()),
  /** Which files its file tools may read or change. */
  pathRules: z.array(pathRuleSchema).optional(),
  /** Set when it is for the user to choose, and is not offered to the main agent. */
  manualOnly: z.boolean().optional(),
  /** Skills whose text it starts with. Absent when it names none, as in the runs that earlier releases stored. */
  skills: z.array(z.string()).optional(),
  timeoutSeconds: z.number().nullable(),
  maxSteps: z.number().nullable(),
  color: z.string().nullable(),
});
export type Agent = z.infer<typeof agentSchema>;

export type AgentSource = 'user' | 'project' | 'claude' | 'opencode' | 'gemini' | 'cursor' | 'copilot';

export interface AgentEntry extends Agent {
  path: string;
  source: AgentSource;
  /** Set for a file that was copied from the built-in definitions. */
  builtIn: 'unchanged' | 'changed' | null;
  warnings: string[];
  /** Files with the same name, which are not used. */
  hides: string[];
}

export interface AgentListing {
  agents: AgentEntry[];
  /** Files that did not load. A message begins with the line, where there is one. */
  errors: { path: string; message: string }[];
}

/** What a form can set. A field that is left out stays as the file has it. */
export const agentFieldsSchema = agentSchema.partial();
export type AgentFields = z.infer<typeof agentFieldsSchema>;

export type AgentCheck =
  | { ok: true; agent: Agent; warnings: string[] }
  /** `message` begins with the line, where there is one. */
  | { ok: false; message: string; line: number | null };

/** A file's text with LF line ends. Saving takes `version` back, to notice an outside edit. */
export interface AgentText {
  text: string;
  version: string;
}

export interface AgentFile extends AgentText {
  check: AgentCheck;
  /** As in `AgentEntry`, but also for a file that does not load. */
  builtIn: AgentEntry['builtIn'];
}

export interface AgentPreview {
  text: string;
  check: AgentCheck;
}
