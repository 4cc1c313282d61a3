import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { FullAnswer } from '../../e2e/model-server/types.ts';
import { ask, condaPrograms, fromCondaForge } from '../projects/toolchains.ts';
import { installCached, modulesOf, type Pinned } from './cached-package.ts';

const KEY = 'scripted';
const OLDEST_NODE = 22;
const CONDA_NODE = 'nodejs=24';

/** A real outside agent: how to start it against the scripted model at `origin`, and how its model spells each call. */
export interface RealAgent {
  /** The provider's name in the settings. */
  id: string;
  package: Pinned;
  alongside?: Pinned[];
  /** The program's path in its package. A script is run with Node. */
  program: string;
  args?: string[];
  env(origin: string): Record<string, string>;
  /** Files in the user's home folder, by path. */
  files(origin: string): Record<string, string>;
  write(path: string, line: string): FullAnswer;
  shell(command: string): FullAnswer;
  /** Calls one of Muster's tools. */
  served(name: string, args: object): FullAnswer;
}

const call = (name: string, args: object, namespace?: string): FullAnswer => ({ calls: [{ name, args, namespace }] });
const codexShell = (cmd: string) => call('exec_command', { cmd, login: false, yield_time_ms: 30_000 });

const claude: RealAgent = {
  id: 'claude',
  package: { name: '@agentclientprotocol/claude-agent-acp', version: '0.117.1' },
  program: 'dist/index.js',
  env: (origin) => ({
    ANTHROPIC_API_KEY: KEY,
    ANTHROPIC_BASE_URL: origin,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  }),
  files: () => ({ '.claude/settings.json': '{}' }),
  write: (path, line) => call('Write', { file_path: path, content: `${line}\n` }),
  shell: (command) => call('Bash', { command, description: 'Run a command' }),
  served: (name, args) => call(`mcp__musterapp__${name}`, args),
};

const codex: RealAgent = {
  id: 'codex',
  package: { name: '@agentclientprotocol/codex-acp', version: '2.13.0' },
  alongside: [{ name: '@openai/codex', version: '0.172.0' }],
  program: 'dist/index.js',
  env: () => ({ SCRIPTED_KEY: KEY, NO_BROWSER: '1' }),
  files: (origin) => ({
    '.codex/config.toml': `model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = { plugins = false, apps = false }
# The user has given Codex a server of this name, which must not push out the one that Muster gives it.
mcp_servers.muster = { command = "true", enabled = false }
model_providers.scripted = { name = "scripted", base_url = "${origin}/v1", env_key = "SCRIPTED_KEY", wire_api = "responses" }
`,
  }),
  // Codex takes this command for a call of its own patch tool, and starts no shell.
  write: (path, line) =>
    codexShell(`apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: ${path}\n+${line}\n*** End Patch\nEOF`),
  shell: codexShell,
  served: (name, args) => call(name, args, 'mcp__musterapp'),
};

const gemini: RealAgent = {
  id: 'gemini',
  package: { name: '@google/gemini-cli', version: '0.72.0' },
  program: 'bundle/gemini.js',
  args: ['--acp', '--model', 'gemini-2.5-pro'],
  env: (origin) => ({ GEMINI_API_KEY: KEY, GOOGLE_GEMINI_BASE_URL: origin }),
  files: () => ({
    '.gemini/trustedFolders.json': JSON.stringify({ [tmpdir()]: 'TRUST_FOLDER' }),
    '.gemini/settings.json': JSON.stringify({
      security: { auth: { selectedType: 'gemini-api-key' } },
      privacy: { usageStatisticsEnabled: false },
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
    }),
  }),
  write: (path, line) => call('write_file', { file_path: path, content: `${line}\n` }),
  shell: (command) => call('run_shell_command', { command, description: 'Run a command' }),
  served: (name, args) => call(`mcp_musterapp_${name}`, args),
};

const opencode: RealAgent = {
  id: 'opencode-cli',
  package: { name: `opencode-linux-${process.arch === 'x64' ? 'x64-baseline' : process.arch}`, version: '1.19.5' },
  program: 'bin/opencode',
  args: ['acp'],
  env: () => ({
    OPENCODE_DISABLE_MODELS_FETCH: '1',
    OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
    OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
    npm_config_offline: 'true',
  }),
  files: (origin) => ({
    '.config/opencode/opencode.json': JSON.stringify({
      autoupdate: false,
      share: 'disabled',
      model: 'anthropic/claude-sonnet-4-5',
      provider: {
        anthropic: { options: { apiKey: KEY, baseURL: `${origin}/v1` }, models: { 'claude-sonnet-4-5': {} } },
      },
    }),
  }),
  write: (path, line) => call('write', { filePath: path, content: `${line}\n` }),
  shell: (command) => call('bash', { command, description: 'Run a command' }),
  served: (name, args) => call(`musterapp_${name}`, args),
};

const ALL: Record<string, RealAgent> = { claude, codex, gemini, opencode };

/** The agents to try, which `MUSTER_AGENTS` can choose. */
export const AGENTS = (process.env.MUSTER_AGENTS || 'claude,codex').split(',').map((name) => {
  if (!Object.hasOwn(ALL, name))
    throw new Error(`MUSTER_AGENTS names "${name}". Use any of: ${Object.keys(ALL).join(',')}`);
  return ALL[name];
});

function ownNode(): string {
  return ask('node', '-p', `parseInt(process.versions.node) >= ${OLDEST_NODE} ? process.execPath : ''`);
}

/** Returns the path of a Node that is new enough for the agents. */
export function agentsNode(): string {
  return ownNode() || join(condaPrograms(CONDA_NODE), 'node');
}

/** Installs what the chosen agents need. This takes the network, so it is done before that is taken away. */
export async function installAgents(): Promise<void> {
  if (!ownNode()) await fromCondaForge(CONDA_NODE, 'node');
  for (const agent of AGENTS) installCached(agent.package, agent.alongside);
}

/** Returns the agent's entry for `providers` in the settings. */
export function providerOf(agent: RealAgent, origin: string) {
  const program = join(modulesOf(agent.package), agent.package.name, agent.program);
  const node = program.endsWith('.js') ? [agentsNode()] : [];
  const [command, ...args] = [...node, program, ...(agent.args ?? [])];
  return { kind: 'acp', command, args, env: agent.env(origin) };
}
