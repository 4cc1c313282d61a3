import { z } from 'zod';
import { describeIssues, messageOf, ProblemError } from '../../../../src-shared/problem';
import { type McpTarget, serverName } from '../../../../src-shared/settings/mcp';
import { secondsSchema } from '../../../../src-shared/settings/settings';
import { isObject } from '../../../storage/json-file';

const scalar = z.union([z.string(), z.number(), z.boolean()], 'expected text').transform(String);
const values = z.record(z.string(), scalar);
const names = z.union([z.array(z.string()), z.string().transform((name) => [name])], 'expected a list of names');
const scopes = z.union([z.string(), z.array(z.string()).transform((each) => each.join(' '))]);
const port = z.coerce.number().int().min(1).max(65_535);

const oauthSchema = z.object({
  enabled: z.boolean().optional(),
  clientId: z.string().optional(),
  client_id: z.string().optional(),
  CLIENT_ID: z.string().optional(),
  clientSecret: z.string().optional(),
  CLIENT_SECRET: z.string().optional(),
  callbackPort: port.optional(),
  // A redirect address that leads to another product is of no use to Muster, so it is ignored.
  redirectUri: z
    .url({ protocol: /^http$/, hostname: /^(localhost|127\.0\.0\.1)$/ })
    .optional()
    .catch(undefined),
  scope: scopes.optional(),
  scopes: scopes.optional(),
});

/** The name under which a client's secret is kept with the headers. It has spaces, so no header can clash with it. */
export const CLIENT_SECRET = 'the client secret';

/** Reads an entry, including the spellings that other products use for the same fields. */
const rawSchema = z.object({
  type: z.string().optional(),
  command: z.union([z.string(), z.array(z.string())], 'expected text').optional(),
  args: z.array(scalar).nullish(),
  cwd: z.string().nullish(),
  env: values.nullish(),
  environment: values.nullish(),
  url: z.string().optional(),
  serverUrl: z.string().optional(),
  httpUrl: z.string().optional(),
  headers: values.nullish(),
  http_headers: values.nullish(),
  // Codex has no placeholders, and names variables under keys of their own.
  bearer_token_env_var: z.string().nullish(),
  env_http_headers: values.nullish(),
  env_vars: z.array(z.union([z.string(), z.object({ name: z.string() }).transform(({ name }) => name)])).nullish(),
  disabled: z.boolean().optional(),
  enabled: z.boolean().optional(),
  allowSubagentWrites: z.boolean().default(false),
  timeoutSeconds: secondsSchema.optional(),
  envFile: z.string().nullish(),
  // Codex keeps options for each tool under this key, and a bundle's manifest describes its tools there.
  tools: z
    .union([names, z.union([z.object({}), z.array(z.object({}))]).transform(() => null)], 'expected a list of names')
    .nullish(),
  includeTools: names.nullish(),
  enabled_tools: names.nullish(),
  excludeTools: names.nullish(),
  disabledTools: names.nullish(),
  disabled_tools: names.nullish(),
  oauth: z.union([z.boolean(), oauthSchema]).nullish(),
  // Products mean different things by this key, and only Cursor's meaning is taken.
  auth: oauthSchema.optional().catch(undefined),
});

const TARGET_KEYS = new Set(['command', 'args', 'url', 'serverUrl', 'httpUrl', 'env', 'environment', 'headers']);

/** The sign-in settings for a service that does not register clients by itself. */
export interface OAuthSettings {
  clientId?: string | undefined;
  clientSecret?: string | undefined;
  callbackPort?: number | undefined;
  redirectUri?: string | undefined;
  scopes?: string | undefined;
}

export interface Entry {
  target: McpTarget;
  /** The environment variables of a command, or the headers of an address. */
  values: Record<string, string>;
  cwd: string | undefined;
  /** Whether the server uses SSE, the transport that came before streamable HTTP. */
  sse: boolean;
  disabled: boolean;
  allowSubagentWrites: boolean;
  timeoutSeconds: number | undefined;
  envFile: string | undefined;
  /** The only tools that agents get, or null if they get all. */
  tools: string[] | null;
  excludeTools: string[];
  /** This is false if the server must not sign in through the browser. */
  oauth: OAuthSettings | false;
}

export type Reading = { key: string; name: string } & ({ entry: Entry } | { entry: null; fault: string });

/** Reads each entry by itself, so that a bad one costs only its own server. */
export function readEntries(servers: Record<string, unknown>): Reading[] {
  const owners = new Map<string, string>();
  return Object.entries(servers).map(([key, raw]) => {
    const name = serverName(key);
    try {
      if (!name) throw new ProblemError('Its name needs a letter from A to Z, or a digit.');
      if (owners.has(name)) throw new ProblemError(`Its name is too like "${owners.get(name)}". Rename one of them.`);
      owners.set(name, key);
      return { key, name, entry: readEntry(raw) };
    } catch (error) {
      return { key, name, entry: null, fault: messageOf(error) };
    }
  });
}

export function readEntry(raw: unknown): Entry {
  const parsed = rawSchema.safeParse(raw);
  if (!parsed.success) throw new ProblemError(`Its entry cannot be read: ${describeIssues(parsed.error)}.`);
  const { data } = parsed;
  const target = targetOf(data);
  const tools = data.tools ?? data.includeTools ?? data.enabled_tools;
  const entry: Entry = {
    target,
    values: 'url' in target ? headersOf(data) : variablesOf(data),
    cwd: data.cwd ?? undefined,
    sse: data.type === 'sse',
    disabled: data.disabled ?? data.enabled === false,
    allowSubagentWrites: data.allowSubagentWrites,
    timeoutSeconds: data.timeoutSeconds,
    envFile: ('command' in target && data.envFile) || undefined,
    tools: !tools || tools.includes('*') ? null : tools,
    excludeTools: [data.excludeTools, data.disabledTools, data.disabled_tools].flatMap((list) => list ?? []),
    oauth: 'url' in target ? oauthOf(data.oauth ?? data.auth ?? true) : {},
  };
  const [valid, kind] = 'url' in target ? [/^[\w!#$%&'*+.^`|~-]+$/, 'header'] : [/^[^\s=\0]+$/, 'variable'];
  // The name is not quoted, because the usual slip is to put the secret in it.
  if (!Object.keys(entry.values).every((name) => valid.test(name)))
    throw new ProblemError(`The name of a ${kind} is not valid. Give the name and the value apart.`);
  return entry;
}

function headersOf(data: z.infer<typeof rawSchema>): Entry['values'] {
  const { headers, http_headers, env_http_headers, bearer_token_env_var: bearer } = data;
  const named = Object.entries(env_http_headers ?? {}).map(([name, variable]) => [name, `\${${variable}:-}`] as const);
  return (
    headers ?? {
      ...http_headers,
      ...Object.fromEntries(named),
      ...(bearer && { Authorization: `Bearer \${${bearer}}` }),
    }
  );
}

function variablesOf({ env, environment, env_vars }: z.infer<typeof rawSchema>): Entry['values'] {
  return { ...Object.fromEntries((env_vars ?? []).map((name) => [name, `\${${name}:-}`])), ...(env ?? environment) };
}

function oauthOf(written: z.infer<typeof oauthSchema> | boolean): Entry['oauth'] {
  if (typeof written === 'boolean') return written && {};
  if (written.enabled === false) return false;
  return {
    clientId: written.clientId ?? written.client_id ?? written.CLIENT_ID,
    clientSecret: written.clientSecret ?? written.CLIENT_SECRET,
    callbackPort: written.callbackPort,
    redirectUri: written.redirectUri,
    scopes: written.scopes ?? written.scope,
  };
}

function targetOf(data: z.infer<typeof rawSchema>): McpTarget {
  const url = (data.url ?? data.serverUrl ?? data.httpUrl)?.trim();
  const [command, ...args] = [data.command ?? [], data.args ?? []].flat();
  if (url && data.command) throw new ProblemError('It has both a "command" and a "url". Keep one.');
  if (url && !/^(https?:\/\/.|[$%{])/i.test(url))
    throw new ProblemError('Its address must begin with https:// or http://.');
  if (url) return { url };
  if (!data.command || !command?.trim()) throw new ProblemError('It needs a "command" or a "url".');
  return { command: command.trim(), args };
}

/** Returns the entry in the usual format, without the fields that are at their default. */
export function writeEntry(entry: Entry): Record<string, unknown> {
  const { target, cwd, sse, disabled, allowSubagentWrites, timeoutSeconds, envFile, tools, excludeTools, oauth } =
    entry;
  const remote = 'url' in target;
  return {
    ...(remote && sse && { type: 'sse' }),
    ...target,
    ...(Object.keys(entry.values).length > 0 && { [remote ? 'headers' : 'env']: entry.values }),
    ...(!remote && cwd && { cwd }),
    ...(!remote && envFile && { envFile }),
    ...(remote && (!oauth || Object.values(oauth).some(Boolean)) && { oauth }),
    ...(tools && { tools }),
    ...(excludeTools.length > 0 && { excludeTools }),
    ...(timeoutSeconds && { timeoutSeconds }),
    ...(disabled && { disabled }),
    ...(allowSubagentWrites && { allowSubagentWrites }),
  };
}

/** Returns the keys of an entry that mean nothing to Muster, which an edit leaves as they are. */
export function otherKeys(raw: unknown): Record<string, unknown> {
  return Object.fromEntries(Object.entries(isObject(raw) ? raw : {}).filter(([key]) => !(key in rawSchema.shape)));
}

/** Returns as much as can be read of an entry, even a broken one, so that correcting it loses nothing else. */
export function salvagedEntry(raw: unknown, target: McpTarget): Entry {
  const written = isObject(raw) ? raw : {};
  const sound = Object.entries(rawSchema.shape).flatMap(([key, schema]) =>
    !TARGET_KEYS.has(key) && schema.safeParse(written[key]).success ? [[key, written[key]] as const] : [],
  );
  return { ...readEntry({ ...Object.fromEntries(sound), ...target }), values: writtenValues(raw) };
}

/** Reads the variables or headers of even a broken entry. An invalid name is skipped, as it may hold the secret. */
export function writtenValues(raw: unknown): Record<string, string> {
  const { env, environment, headers, http_headers } = isObject(raw) ? raw : {};
  const all = [http_headers, headers, environment, env].flatMap((each) => (isObject(each) ? Object.entries(each) : []));
  return Object.fromEntries(
    all.flatMap(([name, written]) => {
      const value = scalar.safeParse(written).data;
      return value !== undefined && /^[^\s=:]+$/.test(name) ? [[name, value]] : [];
    }),
  );
}

/** Returns all the values of an entry that can be secrets, by name. */
export function secretsOf({ values: own, oauth }: Entry): Record<string, string> {
  return oauth && oauth.clientSecret ? { ...own, [CLIENT_SECRET]: oauth.clientSecret } : own;
}

export function withSecrets(entry: Entry, secrets: Record<string, string>): Entry {
  const { [CLIENT_SECRET]: clientSecret, ...own } = secrets;
  return { ...entry, values: own, oauth: entry.oauth && { ...entry.oauth, clientSecret } };
}

export function isChosen({ tools, excludeTools }: Entry, tool: string): boolean {
  return (tools?.includes(tool) ?? true) && !excludeTools.includes(tool);
}
