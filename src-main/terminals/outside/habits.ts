import type { KnownAgent } from '../../../src-shared/settings/outside-agents';
import type { AgentState } from '../program';

/** A state folder that a variable moves, to the path `below` in the folder that the variable names. */
interface Movable {
  usual: string;
  variable: string;
  below: string;
}

/** Where a known agent keeps what. The names of files are those in the first of its folders. */
export interface Habits {
  /** Matches the variables of the agent's maker. */
  variables: RegExp;
  folders: readonly Movable[];
  /** The files that hold only tokens, so that the agent may renew them. */
  signIns: readonly string[];
  renames?: AgentState['renames'];
  /** The files that hold tokens, but can also name a program to run. */
  guarded: readonly string[];
  /** Matches the entries that hold the user's own sessions, logs and locks. Some are large, and a run needs none. */
  sessions: RegExp;
}

export const HABITS: Record<KnownAgent['id'], Habits> = {
  claude: {
    variables: /^(ANTHROPIC|CLAUDE)_/,
    folders: [{ usual: '~/.claude', variable: 'CLAUDE_CONFIG_DIR', below: '' }],
    signIns: ['.credentials.json'],
    guarded: ['.claude.json'],
    sessions:
      /^(projects|sessions|session-env|shell-snapshots|todos|tasks|plans|file-history|history\.jsonl|paste-cache|backups|debug|statsig|telemetry|ide)$|\.lock(\.owner)?$/,
  },
  codex: {
    variables: /^(OPENAI|CODEX)_/,
    folders: [{ usual: '~/.codex', variable: 'CODEX_HOME', below: '' }],
    signIns: ['auth.json', '.credentials.json'],
    renames: { temporary: '.auth-' },
    guarded: [],
    sessions: /^((archived_)?sessions|shell_snapshots|log|\.?tmp|installation_id|.*locks)$|\.(jsonl|sqlite|lock)$/,
  },
  gemini: {
    variables: /^(GEMINI|GOOGLE)_/,
    folders: [{ usual: '~/.gemini', variable: 'GEMINI_CLI_HOME', below: '.gemini' }],
    signIns: ['oauth_creds.json', 'gemini-credentials.json', 'mcp-oauth-tokens.json'],
    guarded: [],
    sessions: /^(tmp|history|projects\.json)$|\.lock$/,
  },
  'opencode-cli': {
    variables: /^OPENCODE_/,
    folders: [
      { usual: '~/.local/share/opencode', variable: 'XDG_DATA_HOME', below: 'opencode' },
      { usual: '~/.local/state/opencode', variable: 'XDG_STATE_HOME', below: 'opencode' },
      { usual: '~/.cache/opencode', variable: 'XDG_CACHE_HOME', below: 'opencode' },
      { usual: '~/.config/opencode', variable: 'XDG_CONFIG_HOME', below: 'opencode' },
    ],
    signIns: [],
    // An entry of the type `wellknown` names a server whose settings OpenCode loads, plugins included.
    guarded: ['auth.json', 'mcp-auth.json'],
    sessions: /^(storage|snapshot|worktree|log|tool-output|locks|repos|prompt-history\.jsonl)$|\.db$/,
  },
};
