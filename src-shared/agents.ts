import { z } from 'zod';
import { thinkingSchema } from './settings/settings';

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
  /** The only agents that it may start. Absent when it may start any. */
  subagents: z.array(z.string()).optional(),
  /** Set when it is for the user to choose, and is not offered to the main agent. */
  manualOnly: z.boolean().optional(),
  /** Skills whose text it starts with. Absent when it names none, as in the runs that earlier releases stored. */
  skills: z.array(z.string()).optional(),
  timeoutSeconds: z.number().nullable(),
  maxSteps: z.number().nullable(),
  color: z.string().nullable(),
});
export type Agent = z.infer<typeof agentSchema>;

/** The other products whose agents load. */
export const PRODUCTS = {
  claude: 'Claude Code',
  opencode: 'OpenCode',
  gemini: 'Gemini CLI',
  cursor: 'Cursor',
  copilot: 'Copilot',
  codex: 'Codex',
  pi: 'pi',
} as const;
export type Product = keyof typeof PRODUCTS;

export type AgentSource = 'user' | 'project' | Product;

export interface AgentEntry extends Agent {
  path: string;
  source: AgentSource;
  /** Whether it is from another product's folder in the user's home. */
  inHome: boolean;
  /** Set for a file that was copied from the built-in definitions. */
  builtIn: 'unchanged' | 'changed' | null;
  warnings: string[];
  /** Files with the same name, which are not used. */
  hides: string[];
}

interface AgentFault {
  path: string;
  message: string;
  /** The name that the file gives itself, where one can be made out. */
  name?: string;
}

export interface AgentListing {
  agents: AgentEntry[];
  /** Files that did not load. A message begins with the line, where there is one. */
  errors: AgentFault[];
}

/** What a form can set. A field that is left out stays as the file has it. */
export const agentFieldsSchema = agentSchema.partial();
export type AgentFields = z.infer<typeof agentFieldsSchema>;

export type AgentCheck =
  /** `notes` are what Muster passes over at no cost to the agent's work. */
  | { ok: true; agent: Agent; warnings: string[]; notes: string[] }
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
  /** The other product that also reads the file. */
  product: Product | null;
}

export interface AgentPreview {
  text: string;
  check: AgentCheck;
}
