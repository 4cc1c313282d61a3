/** The model id that leaves the choice of model to the agent's own settings. */
export const AGENTS_OWN_MODEL = 'default';

/** Muster sets this variable for the outside agents that it starts. */
export const STARTED_BY_MUSTER = 'MUSTER_OUTSIDE_AGENT';

/**
 * The MCP server that gives Muster's tools to an agent. It is not `muster`, which is what users call `muster mcp` in an agent's
 * own settings, because Codex drops a server whose name is taken.
 */
export const SERVER_NAME = 'musterapp';

/** An outside agent that Muster can offer, and whose habits it knows. */
export interface KnownAgent {
  /** The name under which it is added to `providers`. */
  id: 'claude' | 'codex' | 'gemini' | 'opencode-cli';
  name: string;
  command: string;
  args: string[];
  /** The npm package that provides the command. */
  package: string;
  /** What the user types in their own terminal to sign in. It needs no program but the package's own. */
  signIn: string;
  stateDirs: string[];
  /** About how much memory one running copy takes. */
  memoryMiB: number;
  /** The agent's own names for its models of each tier, where those names last. */
  tiers?: Record<'low' | 'med' | 'high', string>;
}

export const KNOWN_AGENTS: readonly KnownAgent[] = [
  {
    id: 'claude',
    name: 'Claude Code',
    command: 'claude-agent-acp',
    args: [],
    package: '@agentclientprotocol/claude-agent-acp',
    signIn: 'claude-agent-acp --cli auth login',
    stateDirs: ['~/.claude'],
    memoryMiB: 250,
    tiers: { low: 'haiku', med: 'sonnet', high: 'opus' },
  },
  {
    id: 'codex',
    name: 'Codex',
    command: 'codex-acp',
    args: [],
    package: '@agentclientprotocol/codex-acp',
    signIn: 'codex-acp cli login',
    stateDirs: ['~/.codex'],
    memoryMiB: 250,
  },
  {
    id: 'gemini',
    name: 'Gemini CLI',
    command: 'gemini',
    args: ['--acp'],
    package: '@google/gemini-cli',
    signIn: 'gemini',
    stateDirs: ['~/.gemini'],
    memoryMiB: 700,
  },
  {
    id: 'opencode-cli',
    name: 'OpenCode',
    command: 'opencode',
    args: ['acp'],
    package: 'opencode-ai',
    signIn: 'opencode auth login',
    stateDirs: ['~/.local/share/opencode', '~/.local/state/opencode', '~/.cache/opencode', '~/.config/opencode'],
    memoryMiB: 500,
  },
];

/** Recognises an agent by its program or its package, however the user starts it, or else by its state folder. */
export function knownAgentOf(entry: { command?: string; args?: string[]; stateDirs?: string[] }): KnownAgent | null {
  const { command = '', args = [], stateDirs = [] } = entry;
  const words = [command, ...args].map((word) => `/${word.replaceAll('\\', '/')}/`);
  const program = command.replace(/^.*[\\/]|\.(exe|cmd|bat|ps1)$/gi, '');
  const isInPackage = (name: string): boolean =>
    words.some((word) => word.includes(`/${name}/`) || word.includes(`/${name}@`));
  return (
    KNOWN_AGENTS.find((known) => known.command === program || isInPackage(known.package)) ??
    KNOWN_AGENTS.find((known) => known.stateDirs.some((dir) => stateDirs.includes(dir))) ??
    null
  );
}

export function installCommandOf(known: KnownAgent): string {
  return `npm install -g ${known.package}`;
}

/** Says how to add the known agent that goes by this provider's name. Returns null for any other name. */
export function howToAdd(providerId: string): string | null {
  const known = KNOWN_AGENTS.find(({ id }) => id === providerId);
  if (!known) return null;
  return `To use ${known.name}, add it in Settings → Models. If you lack it, install it with \`${installCommandOf(known)}\`.`;
}
