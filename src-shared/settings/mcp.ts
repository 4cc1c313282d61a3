import type { KeyPlace } from './models';

/** Stands in settings.json for a value that is in the keychain. */
export const IN_KEYCHAIN = '${keychain}';

/** Leaves room for a tool's own name within the 64 characters that every provider takes. */
const MAX_NAME = 32;

export type McpTarget = { command: string; args: string[] } | { url: string };

export interface McpToolInfo {
  /** As the server spells it. */
  name: string;
  description: string;
  readOnly: boolean;
  /** Whether agents get it. */
  chosen: boolean;
}

/** What the user is shown of a project's server before it may start. Every text is as the project's file has it. */
export interface McpProposal {
  file: string;
  /** Names the entry that these facts are of. */
  digest: string;
  /** Whether the user has answered for an earlier entry of this name. */
  changed: boolean;
  /** Where a command runs. */
  folder: string | null;
  /** Its variables or headers, and its settings for signing in. */
  values: [name: string, value: string][];
  /** What it is given of the user's own. */
  variables: string[];
  files: string[];
}

export interface McpSignIn {
  /** Where its tokens are, or null when the user is not signed in. */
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
  /** Its key in `mcpServers`. */
  key: string;
  /** The NAME of `mcp:NAME`. */
  name: string;
  /** Null when the entry cannot be read. */
  target: McpTarget | null;
  /** The names of its variables or headers. */
  secrets: string[];
  /** Where their values are, if the keychain has any. */
  kept: KeyPlace | null;
  allowSubagentWrites: boolean;
  /**
   * `stopped` had connected, and starts again at the next call. `per-project` starts for each project that is opened.
   * `hidden` is a project's server that has the name of one of the user's own.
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
  /** Names in its list of tools that the server does not have. */
  unknownTools: string[];
  prompts: { command: string; argumentHint: string; description: string }[];
  /** Each `${input:NAME}` of its entry. */
  inputs: { name: string; entered: boolean }[];
  /** Null for a server that does not sign in through the browser. */
  signIn: McpSignIn | null;
  /** Null for one of the user's own servers. */
  proposal: McpProposal | null;
}

/** What names a server, and so is affected when it is renamed or removed. */
export interface McpDependents {
  /** `follows` is set for a file of the user's own, which a rename updates. */
  agents: { name: string; path: string; follows: boolean; denies: boolean }[];
  /** Settings, in the window's words. A rename updates them all. */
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
