import { IN_KEYCHAIN } from '../../../src-shared/settings/mcp';
import type { ProviderSettings } from '../../../src-shared/settings/settings';
import type { SavedKeys } from '../models';

type Environment = Readonly<Record<string, string | undefined>>;

/** Each holds lines of `NAME: VALUE`, which the vendor's client adds to its requests to any server. */
const VENDOR_VARIABLES = new Map([
  ['anthropic', 'ANTHROPIC_CUSTOM_HEADERS'],
  ['openai', 'OPENAI_CUSTOM_HEADERS'],
]);
export const VENDOR_HEADER_VARIABLES = [...VENDOR_VARIABLES.values()];

const PLACEHOLDER = /\$\{(?:env:)?([A-Za-z_]\w*)\}/g;
const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const HOLDS_KEY = /^(authorization|(x-(goog-)?)?api-key)$/i;
/** A header may say who is calling, and programs in terminals need these too. */
const NO_SECRET = /^(USER(NAME)?|LOGNAME|HOSTNAME|COMPUTERNAME|HOME|LANG)$/;
/** These describe the connection and the body, so another value would break the request. */
const RESERVED = /^(host|connection|content-(length|type)|transfer-encoding|accept-encoding)$/i;

/** The keychain's name for a header's value. No provider's name can have a colon. */
export function headerKey(provider: string, header: string): string {
  return `header:${provider}:${header.toLowerCase()}`;
}

/** The environment variables that may put secrets in a provider's headers. */
export function headerVariables({ headers = {} }: ProviderSettings): string[] {
  const placeholders = Object.values(headers).flatMap((value) => [...value.matchAll(PLACEHOLDER)]);
  return placeholders.flatMap(([whole, name]) => (name && whole !== IN_KEYCHAIN && !NO_SECRET.test(name) ? name : []));
}

function linesOf(text = ''): [string, string][] {
  return text.split('\n').flatMap((line): [string, string][] => {
    const [name = '', ...value] = line.split(':');
    return value.length > 0 && HEADER_NAME.test(name.trim()) ? [[name.trim(), value.join(':').trim()]] : [];
  });
}

/** Takes out what a vendor's client added from the environment. The vendor itself gets it back through `headersOf`. */
export function dropVendorHeaders(headers: Headers): void {
  for (const [name, value] of VENDOR_HEADER_VARIABLES.flatMap((variable) => linesOf(process.env[variable]))) {
    if (headers.get(name) === value && !RESERVED.test(name)) headers.delete(name);
  }
}

interface Owner {
  id: string;
  entry: ProviderSettings;
  /** It is the vendor's own service, and not another server that speaks its format. */
  isVendor: boolean;
}

interface OwnHeaders {
  headers: Record<string, string>;
  secrets: string[];
  /** It follows the provider's name in a sentence. */
  fault: string | null;
}

/** A provider's headers, with their placeholders filled from the keychain and the environment. */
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
