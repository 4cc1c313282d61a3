import { membersOf } from '../../../src-shared/settings/toolsets';
import type { Field } from '../parsing/field-names';
import type { Dialect } from '../parsing/reading';
import { grantedBy } from '../parsing/tool-lists';
import { splitToolNames } from '../parsing/tool-names';

/** The tool names that each product knows. Those that grant the most come first. */
const TOOL_WORDS: Partial<Record<Dialect, string>> = {
  claude: 'Read Glob Grep Write Edit Bash WebFetch WebSearch Agent',
  copilot: `search edit execute web agent read/readFile search/fileSearch search/textSearch search/changes
    edit/createFile web/fetch`,
  gemini: 'read_file glob grep_search write_file replace run_shell_command web_fetch google_web_search',
  opencode: 'read glob grep edit bash webfetch websearch task',
  pi: 'read find grep write edit bash',
};
const FIELD_WORDS: Partial<Record<Dialect, Partial<Record<Field, string>>>> = {
  claude: { maxSteps: 'maxTurns', thinking: 'effort' },
  gemini: { maxSteps: 'max_turns', timeoutSeconds: 'timeout_mins' },
  opencode: { maxSteps: 'steps', thinking: 'reasoningEffort' },
};

export function fieldWord(field: Field, dialect: Dialect): string {
  return FIELD_WORDS[dialect]?.[field] ?? field;
}

/**
 * Writes a list of tools in the names of the file's own product, so that an edit in Muster does not break the agent
 * there. A name in `written` is removed only if it grants a tool that the agent `had` and is to lose. So a name stays
 * if Muster has no tool for it, or another field denies it. A tool that the product lacks keeps Muster's name.
 */
export function toolWords(
  tools: readonly string[],
  written: unknown,
  dialect: Dialect,
  had: readonly string[] | null,
): unknown {
  const words = TOOL_WORDS[dialect]?.split(/\s+/);
  if (!words) return tools;
  const wanted = new Set(tools.flatMap(membersOf));
  const fits = (name: string): boolean => grantedBy(name, dialect).every((tool) => wanted.has(tool));
  const before = Array.isArray(written)
    ? written.map(String)
    : typeof written === 'string'
      ? splitToolNames(written)
      : [];
  const stays = (name: string): boolean =>
    grantedBy(name, dialect).every((tool) => wanted.has(tool) || had?.includes(tool) === false);
  const names = wanted.size > 0 ? before.filter((name) => !/^(\*|all|inherit|none)$/i.test(name) && stays(name)) : [];
  const isGranted = (tool: string): boolean => names.some((name) => grantedBy(name, dialect).includes(tool));
  for (const word of words) if (fits(word) && !grantedBy(word, dialect).every(isGranted)) names.push(word);
  names.push(...[...wanted].filter((tool) => !isGranted(tool)).map((tool) => serverWord(tool, dialect)));

  if (dialect === 'opencode') return Object.fromEntries([['*', false], ...names.map((name) => [name, true])]);
  return (dialect === 'claude' || dialect === 'pi') && names.length > 0 ? names.join(', ') : names;
}

function serverWord(tool: string, dialect: Dialect): string {
  if (!tool.startsWith('mcp:')) return tool;
  const server = tool.slice(4);
  const words: Partial<Record<Dialect, string>> = {
    claude: `mcp__${server}`,
    copilot: `${server}/*`,
    gemini: `mcp_${server}_*`,
    opencode: `${server}_*`,
  };
  const word = words[dialect] ?? tool;
  return grantedBy(word, dialect).includes(tool) ? word : tool;
}
