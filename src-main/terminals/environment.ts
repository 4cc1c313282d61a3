import type { ProjectSettings } from '../../src-shared/settings/settings';
import { type Platform, THIS_PLATFORM } from '../common/platform';

export type Environment = Record<string, string>;
type Allowed = ProjectSettings['sandbox'];

const PROVIDERS =
  'ANTHROPIC|CLAUDE|OPENAI|AZURE_OPENAI|GEMINI|GOOGLE|OPENROUTER|GROQ|MISTRAL|DEEPSEEK|XAI|CEREBRAS|COHERE|TOGETHER|' +
  'FIREWORKS|PERPLEXITY|MOONSHOT|KIMI|MINIMAX|ZAI|DASHSCOPE|OLLAMA|AI_GATEWAY|BRAVE|TAVILY|EXA';

const NEVER_PASSED = new RegExp(
  `^(MUSTER_.*|ELECTRON_RUN_AS_NODE|AWS_BEARER_TOKEN_BEDROCK|(${PROVIDERS})_(.*_)?(API_KEY|AUTH_TOKEN|OAUTH_TOKEN))$`,
  'i',
);

/** A git hook or alias that starts the app sets these. They would point a worktree's git at the user's repository. */
const GIT_LOCATIONS = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|PREFIX)$/;

/** Matches credentials' names, also when run together (PGPASSWORD) or shortened (MYSQL_PWD, REDISCLI_AUTH, GH_PAT). */
const CREDENTIALS =
  /(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|APIKEY|(API|ACCESS|PRIVATE)_KEY)(_|$)|_(PWD|PASS|PW|PAT|JWT|AUTH|AUTH_CONFIG|KEY)$|^(SSHPASS|PGPASS|BUNDLE_(?!BUILD__|GEM__|MIRROR__|LOCAL__).*__.*)$/i;
/** A connection string that holds its password, such as `Server=db;Password=…`. */
const HOLDS_PASSWORD = /(^|[;&?\s])(password|pwd)=[^;&\s]/i;

const SERVICE_ADDRESSES =
  /^(SSH_(AUTH_SOCK|AGENT_PID|ASKPASS)|GIT_ASKPASS|GPG_AGENT_INFO|GNOME_KEYRING_.*|DBUS_.*|(DOCKER|CONTAINER)_HOST|KUBECONFIG|(WAYLAND_)?DISPLAY|XAUTHORITY|XDG_RUNTIME_DIR|VSCODE_.*|OP_SESSION_.*|BW_SESSION)$/;

/** Turns off pagers, editors and prompts. TERM is an ordinary terminal, since tests act differently in a dumb one. */
export const UNATTENDED: Environment = {
  TERM: 'xterm-256color',
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  GH_PAGER: 'cat',
  MANPAGER: 'cat',
  AWS_PAGER: '',
  EDITOR: 'false',
  VISUAL: 'false',
  GIT_EDITOR: 'true',
  GIT_SEQUENCE_EDITOR: 'true',
  GIT_TERMINAL_PROMPT: '0',
  GCM_INTERACTIVE: 'never',
  DEBIAN_FRONTEND: 'noninteractive',
  SYSTEMD_PAGER: 'cat',
  npm_config_progress: 'false',
};

const NOT_IN_FOLDER = 'NoDefaultCurrentDirectoryInExePath';
/** Tells our setting of that variable from the user's own. */
const BY_MUSTER = 'muster';

/** Keeps Windows from looking for a program such as `git` in the folder that it is to run in, which is a project's. */
export function searchOnlyPath(platform: Platform): void {
  if (platform === 'win32') process.env[NOT_IN_FOLDER] ??= BY_MUSTER;
}

/** Undoes `searchOnlyPath` for the user's commands, since scripts for cmd.exe rely on the search of their folder. */
export function withUsualSearch(environment: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const { [NOT_IN_FOLDER]: value, ...rest } = environment;
  return value === BY_MUSTER ? rest : environment;
}

/** Returns the form in which variables' names are compared. Windows takes a name in any case. */
export function foldName(name: string, platform: Platform): string {
  return platform === 'win32' ? name.toUpperCase() : name;
}

/** Keeps only the last of the variables that the platform takes for one. A program would be given another of them. */
export function withoutTwins(environment: Environment, platform: Platform): Environment {
  const byName = new Map(Object.entries(environment).map((entry) => [foldName(entry[0], platform), entry]));
  return Object.fromEntries(byName.values());
}

function isAllowed(name: string, allowed: Allowed | undefined, platform: Platform): boolean {
  return allowed?.variables.some((each) => foldName(each, platform) === foldName(name, platform)) ?? false;
}

/** Returns the environment without the providers' keys, except for those that the user has allowed by name. */
export function hostEnvironment(
  secrets: readonly string[],
  all = process.env,
  allowed?: Allowed,
  platform = THIS_PLATFORM,
): Environment {
  const named = new Set(secrets.map((name) => name.toUpperCase()));
  const isKey = (name: string): boolean => named.has(name.toUpperCase()) || NEVER_PASSED.test(name);
  const kept: Environment = {};
  for (const [name, value] of Object.entries(all)) {
    const folded = foldName(name, platform);
    const isDropped = (isKey(name) && !isAllowed(name, allowed, platform)) || GIT_LOCATIONS.test(folded);
    // Windows spells it `Path`, and a copy of the environment does not ignore case as `process.env` does there.
    if (value !== undefined && !isDropped) kept[folded === 'PATH' ? folded : name] = value;
  }
  return kept;
}

/** Returns the environment for the user's own commands, which lacks only what would mislead their programs. */
export function ownEnvironment(all: NodeJS.ProcessEnv, platform = THIS_PLATFORM): Environment {
  const variables = Object.keys(all).filter((name) => name !== 'ELECTRON_RUN_AS_NODE');
  return hostEnvironment([], all, { readable: [], writable: [], variables }, platform);
}

/** Drops credentials and the addresses of key agents, buses and engines, unless the user has allowed them. */
export function confinedEnvironment(
  environment: Environment,
  allowed?: Allowed,
  platform = THIS_PLATFORM,
): Environment {
  const entries = Object.entries(environment).flatMap(([name, value]): [string, string][] => {
    // Without its password, a proxy would leave the run with no network at all.
    if (isAllowed(name, allowed, platform) || /_proxy$/i.test(name)) return [[name, value]];
    if (CREDENTIALS.test(name) || SERVICE_ADDRESSES.test(foldName(name, platform)) || HOLDS_PASSWORD.test(value))
      return [];
    // The address itself stays, or a package manager would turn from a private registry to the public one.
    return [[name, withoutUrlPasswords(value)]];
  });
  return Object.fromEntries(entries);
}

/** Removes the password from each URL in the text. An HTTP URL also loses its user name, which is often a token. */
export function withoutUrlPasswords(text: string): string {
  return text.replaceAll(/(https?:\/\/)[^\s/"'<>]+@/gi, '$1').replaceAll(/(:\/\/[^\s/:@"'<>]*):[^\s/"'<>]+@/g, '$1@');
}
