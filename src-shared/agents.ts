import { z } from 'zod';
import { thinkingSchema } from './settings/settings';

/** In a pattern, `*` is any characters, slashes too, and `?` is one. The last rule that matches a path decides. */
const pathRuleSchema = z.object({ action: z.enum(['read', 'edit']), pattern: z.string(), allow: z.boolean() });
export type PathRule = z.infer<typeof pathRuleSchema>;

export const agentSchema = z.object({
  name: z.string(),
  description: z.string(),
  prompt: z.string(),
  /** Model ids, tiers or aliases, best first. With an empty list, the agent inherits its model. */
  models: z.array(z.string()),
  thinking: thinkingSchema.nullable(),
  /** Tool names and `mcp:NAME` toolsets, with the deny list already applied. With null, the tools are inherited. */
  tools: z.array(z.string()).nullable(),
  /** These tools are denied, whatever the agent inherits. */
  disallowedTools: z.array(z.string()),
  /** Which files the agent's file tools may read or change. */
  pathRules: z.array(pathRuleSchema).optional(),
  /** The only agents that this agent may start. The field is absent when it may start any. */
  subagents: z.array(z.string()).optional(),
  /** Whether only the user may choose the agent, so that it is not offered to the main agent. */
  manualOnly: z.boolean().optional(),
  /** The skills whose text the agent starts with. This is absent when it names none, and in older logs. */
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
  /** Whether the agent is from another product's folder in the user's home. */
  inHome: boolean;
  /** For a copy of a built-in agent, this tells whether it is still as shipped. */
  builtIn: 'unchanged' | 'changed' | null;
  warnings: string[];
  /** The other files with the same name, which are not used. */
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

/** A file's text with LF line ends. A save passes `version` back, so that an outside edit is noticed. */
export interface AgentText {
  text: string;
  version: string;
}

export interface AgentFile extends AgentText {
  check: AgentCheck;
  /** This is `AgentEntry['builtIn']`, but it is also set for a file that does not load. */
  builtIn: AgentEntry['builtIn'];
  /** The other product that also reads the file. */
  product: Product | null;
}

export interface AgentPreview {
  text: string;
  check: AgentCheck;
}
