import type { KeyPlace } from './models';

/** Stands in settings.json for a value that is in the keychain. */
export const IN_KEYCHAIN = '${keychain}';

/** This limit leaves room for a tool's own name within the 64 characters that every provider takes. */
const MAX_NAME = 32;

export type McpTarget = { command: string; args: string[] } | { url: string };

export interface McpToolInfo {
  /** The name as the server spells it. */
  name: string;
  description: string;
  readOnly: boolean;
  /** Whether agents get the tool. */
  chosen: boolean;
}

/** What the user is shown of a project's server before it may start. Every text is as the project's file has it. */
export interface McpProposal {
  file: string;
  /** Identifies the entry that this proposal describes. */
  digest: string;
  /** Whether the user has answered for an earlier entry of this name. */
  changed: boolean;
  /** The folder in which the server's command runs. */
  folder: string | null;
  /** The server's variables or headers, and its settings for signing in. */
  values: [name: string, value: string][];
  /** The user's own variables and files that the server is given. */
  variables: string[];
  files: string[];
}

export interface McpSignIn {
  /** Where the tokens are kept, or null when the user is not signed in. */
  kept: KeyPlace | null;
  /** Whether the server has asked for a sign-in, or for a wider one. */
  wanted: boolean;
  /** The page that is open in the browser, while a sign-in waits for it. */
  page: string | null;
  /** A client that the user has registered by hand. */
  client: { id: string; port: number | null; hasSecret: boolean } | null;
}

/** A server as the window sees it, which is without the values of its variables and headers. */
export interface McpServerInfo {
  /** The server's key in `mcpServers`. */
  key: string;
  /** The NAME of `mcp:NAME`. */
  name: string;
  /** The target is null when the entry cannot be read. */
  target: McpTarget | null;
  /** The names of the server's variables or headers. */
  secrets: string[];
  /** Where the values of `secrets` are kept, if the keychain has any. */
  kept: KeyPlace | null;
  allowSubagentWrites: boolean;
  /**
   * A `stopped` server had connected, and starts again at the next call. A `per-project` server starts for each project
   * that is opened. A `hidden` server is a project's, and has the name of one of the user's own.
   */
  state:
    | 'disabled'
    | 'connecting'
    | 'connected'
    | 'stopped'
    | 'failed'
    | 'needs-sign-in'
    | 'needs-input'
    | 'needs-approval'
    | 'declined'
    | 'per-project'
    | 'hidden';
  problem: string | null;
  tools: McpToolInfo[];
  /** The names in the entry's list of tools that the server does not have. */
  unknownTools: string[];
  prompts: { command: string; argumentHint: string; description: string }[];
  /** Each `${input:NAME}` in the server's entry. */
  inputs: { name: string; entered: boolean }[];
  /** This is null for a server that does not sign in through the browser. */
  signIn: McpSignIn | null;
  /** This is null for one of the user's own servers. */
  proposal: McpProposal | null;
}

/** The agents and settings that name a server, and so are affected when it is renamed or removed. */
export interface McpDependents {
  /** `follows` is set for a file of the user's own, which a rename updates. */
  agents: { name: string; path: string; follows: boolean; denies: boolean }[];
  /** The settings, as the window labels them. A rename updates them all. */
  settings: string[];
}

/** No name holds `__` or ends in `_`, so `mcp__NAME__` is never the start of another server's tools. */
export function serverName(key: string): string {
  return key
    .replaceAll(/[^\w-]+/g, '-')
    .replaceAll(/_+/g, '_')
    .slice(0, MAX_NAME)
    .replaceAll(/^[_-]+|[_-]+$/g, '');
}

/** Splits at the spaces that are not in quotes. A backslash is no escape, because Windows paths are full of them. */
export function splitCommandLine(line: string): string[] {
  const words = line.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  return words.map((word) => word.replaceAll(/"[^"]*"|'[^']*'/g, (quoted) => quoted.slice(1, -1)));
}

export function joinCommandLine(words: readonly string[]): string {
  return words.map((word) => (/^[^\s"']+$/.test(word) ? word : `"${word.replaceAll('"', `"'"'"`)}"`)).join(' ');
}
