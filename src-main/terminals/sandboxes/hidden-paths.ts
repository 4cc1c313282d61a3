import { homedir } from 'node:os';
import { isAbsolute, join, sep } from 'node:path';
import type { Environment } from '../environment';
import { isWithin, existingPaths } from '../paths';
import { providerFiles } from './provider-files';
import { filesWithSecrets } from './redacted-files';

/** The paths to hide in the user's home folder. The rest of it stays readable, because toolchains live there. */
const IN_HOME = [
  // Keys and password stores
  '.ssh .gnupg .pki .password-store .1password .netrc .git-credentials .git-credential-cache .cache/git/credential',
  '.local/share/keyrings .local/share/kwalletd .Xauthority .pgpass .my.cnf',
  // Clouds
  '.aws .azure .kube .oci .boto .s3cfg .vault-token .terraformrc .terraform.d/credentials.tfrc.json .fly/config.yml',
  '.pulumi/credentials.json',
  // Package registries
  '.pypirc .cargo/credentials .cargo/credentials.toml .gem/credentials .m2/settings-security.xml .composer/auth.json',
  '.local/share/uv/credentials .ivy2/.credentials .sbt/.credentials',
  // Model providers and other agents
  '.app .claude .claude.json .claude.json.backup .codex .gemini .pi .local/share/opencode .huggingface .cache/huggingface/token',
  '.cache/huggingface/stored_tokens',
  // Container engines
  '.docker .colima .lima .orbstack/run .rd/docker.sock .local/share/containers',
  // Where people export keys, or have typed them
  '.env .envrc .profile .bashrc .bash_profile .bash_history .zshrc .zshenv .zprofile .zsh_history .local/share/fish',
  '.zsh_sessions .bash_sessions',
  // Browsers
  '.mozilla snap/firefox snap/chromium .var/app',
].flatMap((line) => line.split(' '));

const IN_CONFIG = (
  'gcloud gh hub glab-cli git/credentials op doctl rclone sops containers anthropic github-copilot opencode fish ' +
  'pypoetry/auth.toml composer/auth.json pnpm/auth.ini google-chrome chromium BraveSoftware microsoft-edge'
).split(' ');

/** The paths to hide on another machine, from its user's home folder. */
export const HIDDEN_IN_HOME = [...IN_HOME, ...IN_CONFIG.map((name) => `.config/${name}`)];

/** The paths to hide in the Library folder of macOS. Toolchains and their caches live in the rest of it. */
const IN_LIBRARY = [
  // Passwords, cookies and mail. The containers hold the data of Docker Desktop, 1Password and the App Store's apps.
  'Keychains,Cookies,HTTPStorages,WebKit,Safari,Accounts,Mail,Messages,Containers,Group Containers'.split(','),
  // Browsers, and the cached pages of sites that the user is signed in to
  'Google/Chrome,Chromium,BraveSoftware,Microsoft Edge,Arc,Vivaldi,Firefox,com.apple.Safari'
    .split(',')
    .flatMap((name) => [`Application Support/${name}`, `Caches/${name}`]),
  // Apps and tools that keep their tokens in files
  'Slack,discord,Claude,Code/User/globalStorage,Cursor/User/globalStorage,Bitwarden CLI,doctl,glab-cli,sops,com.vercel.cli,pypoetry/auth.toml'
    .split(',')
    .map((name) => `Application Support/${name}`),
  ['Preferences/netlify', 'Preferences/.wrangler', 'Preferences/pnpm/auth.ini'],
].flat();

/** Variables that move a credential or a socket away from its usual place. */
export const NAMED_BY = (
  'SSH_AUTH_SOCK GNUPGHOME XAUTHORITY DOCKER_CONFIG KUBECONFIG NETRC AWS_SHARED_CREDENTIALS_FILE AWS_CONFIG_FILE ' +
  'AWS_WEB_IDENTITY_TOKEN_FILE GOOGLE_APPLICATION_CREDENTIALS CLOUDSDK_CONFIG AZURE_CONFIG_DIR GH_CONFIG_DIR ' +
  'CLAUDE_CONFIG_DIR CODEX_HOME PGPASSFILE'
).split(' ');

/** Matches the paths of credentials that a registry, a code host, a database or a cloud asks for. */
const SIGNS_IN = /ssh|netrc|credentials|pypirc|auth\.|pgpass|my\.cnf|[\\/](gh|\.aws|gcloud|\.azure|\.kube|\.docker)$/;

const SYSTEM_SOCKETS = ['/var/snap/lxd/common/lxd', '/var/lib/lxd', '/var/lib/incus', '/mnt/wsl', '/mnt/wslg'];

/** Returns the real paths of Muster's home, and of the credentials and sockets that exist now. */
export function hiddenPaths(musterHome: string, environment: Partial<Environment>, project?: string): string[] {
  const home = homedir();
  const configs = new Set([join(home, '.config'), environment.XDG_CONFIG_HOME ?? join(home, '.config')]);
  const addresses = [environment.DOCKER_HOST, environment.CONTAINER_HOST, environment.DBUS_SESSION_BUS_ADDRESS];
  const paths = [
    musterHome,
    ...providerFiles(musterHome, project),
    ...IN_HOME.map((name) => join(home, name)),
    ...[...configs].flatMap((config) => IN_CONFIG.map((name) => join(config, name))),
    ...existingPaths([join(home, 'Library')]).flatMap((library) => IN_LIBRARY.map((name) => join(library, name))),
    ...SYSTEM_SOCKETS,
    ...['credentials', 'credentials.toml'].map((name) => join(environment.CARGO_HOME ?? join(home, '.cargo'), name)),
    ...NAMED_BY.flatMap((name) => environment[name]?.split(':') ?? []),
    ...addresses.flatMap((address) => /^unix:(?:\/\/|path=)([^,;]+)/.exec(address ?? '')?.[1] ?? []),
  ];
  // People set such a variable to /dev/null to turn the file off.
  return existingPaths(paths.filter((path) => isAbsolute(path))).filter((path) => !path.startsWith('/dev/null'));
}

/** Returns what the file tools hide. They cannot show a settings file without its passwords, so they hide it whole. */
export function credentialPaths(musterHome: string, project?: string): string[] {
  return [...hiddenPaths(musterHome, process.env, project), ...filesWithSecrets(process.env).map(({ path }) => path)];
}

/** Returns those of the hidden or redacted files that are used to sign in to a service. */
export function signInFiles(musterHome: string, environment: Partial<Environment>): string[] {
  const hidden = hiddenPaths(musterHome, environment).filter((path) => SIGNS_IN.test(path));
  return [...filesWithSecrets(environment).map(({ path }) => path), ...hidden];
}

/** Returns a path as the user would type it in Settings. */
export function shortPath(path: string): string {
  return isWithin(homedir(), path) ? `~${path.slice(homedir().length).replaceAll(sep, '/')}` : path;
}
