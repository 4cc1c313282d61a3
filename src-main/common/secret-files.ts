import { posix } from 'node:path';

const ENV_FILE = /^(\.env([._~-].*)?|.+\.env|\.envrc|\.dev\.vars)$/i;
const TEMPLATE = /[._-](example|sample|template|dist|defaults?)$/i;
const KNOWN_FILE =
  /^(.+\.local\.(json|ya?ml|toml)|local\.properties|local_settings\.py|wp-config\.php|\.(npmrc|netrc|pypirc|pgpass|htpasswd|git-credentials)|auth\.json|kubeconfig.*|id_(rsa|dsa|ecdsa|ed25519)|.+\.(key|p8|p12|pfx|jks|keystore|ppk|kdbx|kubeconfig|tfvars(\.json)?|tfstate(\..+)?))$/i;
const TELLING_NAME =
  /(^|[._-])(secrets?|credentials?|passwords?|tokens?|api[._-]?keys?|service[._-]?account(key)?)([._-]|$)/i;
const SECRET_FOLDER = /^(\.?secrets?|\.?credentials|\.(ssh|aws|gnupg|kube|azure|auth))$/i;
const SETTINGS_KIND =
  /^(\.(json|ya?ml|toml|ini|txt|properties|conf|cfg|config|xml|plist|pem|sh|bash|zsh|fish|ps1|bat|cmd)|)$/i;

const SECRET_KEY = String.raw`(password|passwd|secret|token|(api|access|secret|private)[_-]?key)["']?\s*(:|=>?)\s*`;
const SECRET_SETTING = new RegExp(String.raw`${SECRET_KEY}["']?[^\s"'$<{[,]{6,}`, 'i');
/** Generated code is full of names such as `token`, so in code only a quoted value with a digit in it counts. */
const SECRET_CONSTANT = new RegExp(String.raw`${SECRET_KEY}["'](?=[^"']*\d)[^\s"']{8,}["']`, 'i');
/** These count in any text: a private key, a URL with a password, a quoted password, a variable like STRIPE_KEY. */
const PLAIN_SECRETS = [
  /-----BEGIN [A-Z ]*PRIVATE KEY/,
  /:\/\/[^\s/:@'"]+:[^\s/@$'"{]+@/,
  /passw(or)?d["']?\s*(:|=>?)\s*["'](?![\w-]*password)[^\s"']{6,}["']/i,
  /^(export )?[A-Z_]+_KEY=\S{8,}/m,
];
const DOCUMENT = /\.(md|mdc|mdx|markdown|rst)$/i;

export function isTemplate(name: string): boolean {
  return TEMPLATE.test(name);
}

export function isEnvFile(name: string): boolean {
  return ENV_FILE.test(name) && !TEMPLATE.test(name);
}

export function isSecretFolder(name: string): boolean {
  return SECRET_FOLDER.test(name);
}

/** Whether a file looks like a secret, by its name or by what it holds. */
export function holdsSecret(name: string, text: string): boolean {
  if (TEMPLATE.test(name)) return false;
  const isSettings = SETTINGS_KIND.test(posix.extname(name));
  if (ENV_FILE.test(name) || KNOWN_FILE.test(name) || /^secrets?\.\w+$/i.test(name)) return true;
  if (isSettings && TELLING_NAME.test(name)) return true;
  const patterns = [...PLAIN_SECRETS, isSettings ? SECRET_SETTING : SECRET_CONSTANT];
  return !text.includes('\0') && patterns.some((pattern) => pattern.test(text));
}

/** Whether a file is to be kept from a prompt. `path` has forward slashes, and starts at the folder that was opened. */
export function isSecretFile(path: string, text: string): boolean {
  const folders = path.split('/').slice(0, -1);
  if (folders.some((name) => isSecretFolder(name) || name.toLowerCase() === '.git')) return true;
  // Documents often show a made-up password, so only their names are judged.
  return holdsSecret(posix.basename(path), DOCUMENT.test(path) ? '' : text);
}
