import { parse, TomlError } from 'smol-toml';
import { z } from 'zod';
import { serverName } from '../../../src-shared/settings/mcp';
import { listSome, oneLine } from '../../../src-shared/text';
import { DefinitionError } from '../fault';
import { fold } from './field-names';
import type { Entry } from './header';
import { serversNotStarted } from './ignored-fields';
import { nearMiss } from './near-miss';
import type { Reading } from './reading';

const text = z.string('must be text in quotes').optional();
const names = z.array(z.string(), 'must be a list of names').optional();
const fileSchema = z.looseObject({
  name: text,
  description: text,
  developer_instructions: z.string('is missing, or is not text. It holds the prompt'),
  model: text,
  model_reasoning_effort: text,
  sandbox_mode: z
    .enum(
      ['read-only', 'workspace-write', 'danger-full-access'],
      'must be read-only, workspace-write or danger-full-access',
    )
    .optional(),
  default_permissions: text,
  web_search: z.union([z.string(), z.boolean()], 'must be text in quotes').optional(),
  features: z.looseObject({ shell_tool: z.boolean().optional() }, 'must be a table').optional(),
  mcp_servers: z
    .record(
      z.string(),
      z.looseObject({ enabled: z.boolean().optional(), enabled_tools: names, disabled_tools: names }),
      'must be a table of servers',
    )
    .optional(),
});
type CodexFile = z.infer<typeof fileSchema>;

/** Reads one of Codex's TOML files as the fields that say the same in front matter. */
export function readCodex(toml: string, reading: Reading): Entry[] {
  const lines = toml.split('\n');
  const lineOf = (key: string): number => Math.max(1, lines.findIndex((line) => line.trimStart().startsWith(key)) + 1);
  const table = parseToml(toml);
  refuseLostSandbox(table, lineOf);
  const { data: file, error } = fileSchema.safeParse(table);
  if (!file) {
    const { path = [], message = '' } = error.issues[0] ?? {};
    throw new DefinitionError(lineOf(String(path[0])), `${path.join('.')} ${message}.`);
  }
  const { name, description, developer_instructions: prompt, model, model_reasoning_effort: effort } = file;
  const others = Object.keys(file).filter((key) => !Object.hasOwn(fileSchema.shape, key));
  const fields: [field: string, value: unknown, written?: string][] = [
    ['name', name],
    ['description', description],
    ['prompt', prompt, 'developer_instructions'],
    ['model', model],
    ['thinking', effort, 'model_reasoning_effort'],
    ...rightsOf(file, reading),
  ];
  if (others.length > 0) reading.note(`Muster does not use ${listSome(others)}.`);
  return fields.flatMap(([key, value, written = key]) =>
    value === undefined ? [] : { key, value, line: lineOf(written) },
  );
}

function parseToml(toml: string): Record<string, unknown> {
  try {
    return parse(toml);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const cause = error.message.split('\n', 1)[0]?.replace(/^Invalid TOML document: /, '') ?? '';
    const isPasted = /[\u00A0“”‘’]/.test(toml.split('\n')[error.line - 1] ?? '');
    const hint = isPasted ? ' Retype its curly quotes and no-break spaces as plain ones.' : '';
    throw new DefinitionError(error.line, `The file is not valid TOML: ${oneLine(cause, 160)}.${hint}`);
  }
}

/** Throws for a `sandbox_mode` that is misspelt or under a table's heading, as the agent would get every tool. */
function refuseLostSandbox(table: object, lineOf: (key: string) => number, isTop = true): void {
  for (const [key, value] of Object.entries<unknown>({ ...table })) {
    if (nearMiss(fold(key), ['sandboxmode', 'sandbox']) && !(isTop && key === 'sandbox_mode')) {
      const cause = isTop ? `"${key}" is not a field. Is it sandbox_mode?` : `Move ${key} above the first [table].`;
      if (typeof value === 'string') throw new DefinitionError(lineOf(key), cause);
    }
    if (typeof value === 'object' && value !== null) refuseLostSandbox(value, lineOf, false);
  }
}

function rightsOf(file: CodexFile, { warn, note }: Reading): [string, unknown][] {
  const { sandbox_mode: sandbox, default_permissions: profile, web_search: search, features } = file;
  const isOwnProfile = profile !== undefined && !/^:(read-only|workspace|danger-)/.test(profile);
  if (isOwnProfile) warn(`Muster cannot apply the permissions "${profile}", so this agent only reads.`);
  const onlyReads = sandbox === 'read-only' || profile === ':read-only' || isOwnProfile;
  if (onlyReads) note('It has no terminal, since a terminal in Muster can change files.');
  else if (sandbox === 'danger-full-access') warn("It has no full access: the conversation's mode and sandbox decide.");

  const servers = Object.entries(file.mcp_servers ?? {}).map(([key, server]) => ({ ...server, name: serverName(key) }));
  const inUse = servers.filter(({ enabled }) => enabled !== false);
  if (inUse.length > 0) warn(serversNotStarted(inUse.map(({ name }) => name)));
  const toolsOf = (name: string, tools: string[]): string[] => tools.map((tool) => `mcp__${name}__${tool}`);
  const granted = inUse.flatMap(({ name, enabled_tools: only }) => (only ? toolsOf(name, only) : `mcp:${name}`));
  const denied = [
    ...(search === 'disabled' || search === false ? ['web'] : []),
    ...(features?.shell_tool === false ? ['terminal'] : []),
    ...servers.flatMap(({ name, enabled, disabled_tools: off = [] }) =>
      enabled === false ? `mcp:${name}` : toolsOf(name, off),
    ),
  ];
  // Only an allow list can limit a server to some of its tools.
  const isListed = onlyReads || inUse.some(({ enabled_tools: only }) => only);
  const tools = ['read', 'web', ...(onlyReads ? [] : ['write', 'terminal']), ...granted];
  return [
    ['tools', isListed ? tools : undefined],
    ['disallowedTools', denied],
  ];
}
