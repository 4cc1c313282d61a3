import { TOOLSETS } from '../../../src-shared/settings/toolsets';
import { listSome } from '../../../src-shared/text';
import { DefinitionError } from '../fault';
import type { Entry } from './header';
import { type Dialect, type Reading, remark } from './reading';
import { isIncidental, isPartOfTerminal, splitToolNames, toolsNamed, toolsNearlyNamed } from './tool-names';
import { isNull, textsOf } from './values';

export const WORKING_TOOLS = [...TOOLSETS.read, ...TOOLSETS.write, ...TOOLSETS.terminal, ...TOOLSETS.web];
const EVERYTHING = /^(\*|all|inherit)$/i;

/** The tools that one field allows and denies. A null `allow` sets no bound. */
export interface Rule {
  allow: string[] | null;
  deny: string[];
}

function namesIn(entry: Entry, dialect: Dialect): string[] {
  // A name in Copilot's list can hold a space. Split at it, "Microsoft Search" would grant `search`.
  return dialect === 'copilot' && Array.isArray(entry.value) ? textsOf(entry) : textsOf(entry).flatMap(splitToolNames);
}

export function allowList(entry: Entry, reading: Reading): Rule {
  const { dialect } = reading;
  const names = namesIn(entry, dialect).filter((name) => name.toLowerCase() !== 'none');
  const hasStar = (dialect === 'copilot' || dialect === 'gemini') && names.includes('*');
  if (isNull(entry.value) || hasStar || EVERYTHING.test(names.join())) return { allow: null, deny: [] };
  const allow = allowed(names, reading);
  // Many of Copilot's agents list a terminal and no tool that reads. A terminal can read all that those tools can.
  if (dialect === 'copilot' && allow.includes('terminal')) allow.push(...TOOLSETS.read);
  // Copilot passes over the names that it does not know, even when none is left.
  if (allow.length > 0 || names.every(isIncidental) || dialect === 'copilot') return { allow, deny: [] };
  throw new DefinitionError(
    entry.line,
    `Muster has none of these tools: ${listSome(names)}. Use toolsets such as read, write, terminal or web.`,
  );
}

/** Returns the tools that one name in an allow list grants. */
export function grantedBy(name: string, dialect: Dialect): string[] {
  if (/^bash ?\(git (status|diff|log|show)\b/i.test(name)) return ['git_read'];
  return toolsNamed(name.replace(/ ?\(\*\)$/, ''), dialect);
}

/** Returns the tools that these names grant, and reports the names that grant none. */
export function allowed(names: readonly string[], { dialect, warn, note }: Reading): string[] {
  const tools = names.flatMap((name) => grantedBy(name, dialect));
  const unknown = names.filter((name) => grantedBy(name, dialect).length === 0);
  const needless = unknown.filter(
    (name) => isIncidental(name) || (tools.includes('terminal') && isPartOfTerminal(name)),
  );
  const lost = unknown.filter((name) => !needless.includes(name));
  const parts = lost.filter((name) => name.includes('('));
  const wholes = lost.filter((name) => !parts.includes(name));
  const leftOut = (some: string[]): string => `${some.length > 1 ? 'they are' : 'it is'} left out`;
  if (needless.length > 0) note(`It works without ${listSome(needless)}, which Muster does not have.`);
  if (parts.length > 0) warn(`Muster cannot grant part of a tool, as in ${quoted(parts)}, so ${leftOut(parts)}.`);
  if (wholes.length > 0) {
    const cure = wholes.some(isPartOfTerminal)
      ? 'For a terminal, write "execute".'
      : "For an MCP server's tools, write SERVER/* or SERVER/TOOL.";
    const hint = dialect === 'copilot' ? ` ${cure}` : '';
    warn(`Muster has no tool ${quoted(wholes)}, so ${leftOut(wholes)}.${hint}`);
  }
  return tools;
}

function quoted(names: readonly string[]): string {
  return listSome(
    names.map((name) => `"${name}"`),
    4,
  );
}

export function denyList(entry: Entry, reading: Reading): Rule {
  const names = textsOf(entry).flatMap(splitToolNames);
  if (names.some((name) => name === '*' || name.toLowerCase() === 'all')) return { allow: [], deny: [] };
  const deny = names.flatMap((name) => denied(name, entry, reading));
  // A wildcard could mean any MCP tool, and only an allow list keeps them all out.
  const isVague = names.some((name) => /^[^(]*\*/.test(name) && toolsNamed(name, reading.dialect).length === 0);
  return { allow: isVague ? WORKING_TOOLS : null, deny };
}

export function denied(name: string, entry: Entry, reading: Reading): string[] {
  const whole = name.replace(/ ?\(.*/s, '');
  const named = toolsNamed(whole, reading.dialect);
  const tools = whole.endsWith('*') ? [...named, ...startingWith(whole)] : named;
  if (tools.length > 0) {
    if (whole !== name)
      reading.warn(`Muster cannot deny part of a tool, so "${name}" denies all of ${tools.join(', ')}.`);
    return tools;
  }
  // The tool for skills is in no toolset. It comes with `read_file`, unless it is denied.
  if (/^skill$/i.test(whole)) return ['skill'];
  if (isIncidental(whole)) return [];
  const [meant] = toolsNearlyNamed(whole);
  if (meant) throw new DefinitionError(entry.line, `"${name}" is not a tool, so it denies nothing. Is it ${meant}?`);
  remark(reading, `Muster has no tool "${name}" to deny.`);
  return [];
}

function startingWith(wildcard: string): string[] {
  const start = wildcard.slice(0, -1).toLowerCase();
  return [...toolsNamed(start), ...WORKING_TOOLS.filter((tool) => tool.startsWith(start))];
}
