import { IN_KEYCHAIN } from '../../../src-shared/settings/mcp';
import type { ProviderSettings } from '../../../src-shared/settings/settings';
import { PLACEHOLDER } from '../../common/fill-variables';
import type { SavedKeys } from '../models';

type Environment = Readonly<Record<string, string | undefined>>;

/** Each of these variables holds lines of `NAME: VALUE`, which the vendor's client adds to requests to any server. */
const VENDOR_VARIABLES = new Map([
  ['anthropic', 'ANTHROPIC_CUSTOM_HEADERS'],
  ['openai', 'OPENAI_CUSTOM_HEADERS'],
]);
export const VENDOR_HEADER_VARIABLES = [...VENDOR_VARIABLES.values()];

const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const HOLDS_KEY = /^(authorization|(x-(goog-)?)?api-key)$/i;
/** These variables are no secrets: a header may use one to say who is calling, and terminals need them too. */
const NO_SECRET =
  /^(USER(NAME)?|LOGNAME|HOSTNAME|COMPUTERNAME|HOME|LANG|PATH|SHELL|TMPDIR|TE?MP|USERPROFILE|(LOCAL)?APPDATA|XDG_\w+|\w+_(PROXY|proxy))$/;
/** These headers describe the connection and the body, so another value would break the request. */
const RESERVED = /^(host|connection|content-(length|type)|transfer-encoding|accept-encoding)$/i;

/** Returns the keychain's name for a header's value. It cannot clash with a provider's name, which has no colon. */
export function headerKey(provider: string, header: string): string {
  return `header:${provider}:${header.toLowerCase()}`;
}

/** Lists the environment variables that may put secrets in a provider's headers, or in an outside agent's `env`. */
export function headerVariables({ headers = {}, env = {} }: ProviderSettings): string[] {
  const placeholders = [...Object.values(headers), ...Object.values(env)].flatMap((value) => [
    ...value.matchAll(PLACEHOLDER),
  ]);
  return placeholders.flatMap(([whole, name]) => (name && whole !== IN_KEYCHAIN && !NO_SECRET.test(name) ? name : []));
}

function linesOf(text = ''): [string, string][] {
  return text.split('\n').flatMap((line): [string, string][] => {
    const [name = '', ...value] = line.split(':');
    return value.length > 0 && HEADER_NAME.test(name.trim()) ? [[name.trim(), value.join(':').trim()]] : [];
  });
}

/** Removes the headers that a vendor's client took from the environment. `headersOf` restores them for the vendor. */
export function dropVendorHeaders(headers: Headers): void {
  for (const [name, value] of VENDOR_HEADER_VARIABLES.flatMap((variable) => linesOf(process.env[variable]))) {
    if (headers.get(name) === value && !RESERVED.test(name)) headers.delete(name);
  }
}

interface Owner {
  id: string;
  entry: ProviderSettings;
  /** Whether this is the vendor's own service, and not another server that speaks its format. */
  isVendor: boolean;
}

interface OwnHeaders {
  headers: Record<string, string>;
  secrets: string[];
  /** Says why the headers cannot be sent, in words that follow the provider's name in a sentence. */
  fault: string | null;
}

/** Returns a provider's headers, with their placeholders filled from the keychain and the environment. */
export function headersOf({ id, entry, isVendor }: Owner, keys: SavedKeys, env: Environment): OwnHeaders {
  const variable = isVendor ? VENDOR_VARIABLES.get(entry.kind) : undefined;
  const inherited = linesOf(variable && env[variable]).filter(
    ([name]) => !HOLDS_KEY.test(name) && !RESERVED.test(name),
  );
  const secrets: string[] = [];
  let fault: string | null = null;

  const own = Object.entries(entry.headers ?? {}).map(([name, written]): [string, string] => {
    const value = written.replaceAll(PLACEHOLDER, (whole, named: string) => {
      const isSaved = whole === IN_KEYCHAIN;
      const secret = (isSaved ? keys.get(headerKey(id, name))?.key : env[named])?.trim();
      if (secret) secrets.push(secret);
      else if (isSaved) fault ??= `has no saved value for its header ${name}. Enter it in Settings → Models.`;
      else
        fault ??= `needs the variable ${named} for its header ${name}. Set it, or edit the header in Settings → Models.`;
      return secret ?? '';
    });
    fault ??= faultOf(name, value);
    if (HOLDS_KEY.test(name)) secrets.push(value);
    return [name, value];
  });
  return { headers: Object.fromEntries([...inherited, ...own]), secrets, fault };
}

function faultOf(name: string, value: string): string | null {
  const cannot = `cannot be sent the header ${JSON.stringify(name)}`;
  const cure = 'Correct it in Settings → Models.';
  if (!HEADER_NAME.test(name)) return `${cannot}: a header's name has no spaces, colons or accents. ${cure}`;
  if (RESERVED.test(name)) return `${cannot}, which Muster sets itself. Remove it in Settings → Models.`;
  return /[^\t -~]/.test(value)
    ? `${cannot}: its value holds a line break or a character outside ASCII. ${cure}`
    : null;
}
