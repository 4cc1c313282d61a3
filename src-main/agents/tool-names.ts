import { isKnownToolName, TOOLSETS } from '../../src-shared/toolsets';
import { fold } from './field-names';
import { nearMiss } from './near-miss';

/** Muster's toolsets and tools, with their names in Claude Code, Sero, OpenCode, Gemini CLI, Cursor and Copilot. */
const OTHER_NAMES: Record<string, string> = {
  read_file: 'Read view read_many_files',
  glob: 'ls list find list_dir list_directory file_search',
  grep: 'grep_search search_file_content text_search codebase_search',
  'glob grep': 'search',
  'read_file glob grep': 'codebase',
  git_read: 'changes',
  write_file: 'Write create_file',
  edit_file: 'Edit MultiEdit replace search_replace str_replace',
  write: 'patch apply_patch editFiles',
  terminal: 'Bash PowerShell shell execute run_shell_command run_terminal_cmd runCommands runInTerminal',
  web_fetch: 'fetch',
  web_search: 'google_web_search',
  web: '',
  delegation: 'Task Agent custom-agent runSubagent',
};

const BY_OTHER_NAME = new Map(
  Object.entries(OTHER_NAMES).flatMap(([own, others]) => {
    const names = others.split(' ').filter(Boolean);
    if (own !== 'write' && !own.includes(' ')) names.push(own);
    return names.map((name) => [fold(name), own.split(' ')] as const);
  }),
);
const MEMBERS = new Map<string, readonly string[]>(Object.entries(TOOLSETS));
const COPILOT_GROUP = /^(read|edit|search|execute|web|agent|vscode|runCommands)\//i;

/** The tools and `mcp:NAME` toolsets that a name stands for. Empty when it is unknown. */
export function toolsNamed(name: string): string[] {
  const mcp = mcpName(name);
  if (mcp) return [mcp];
  if (/[*(]/.test(name)) return [];
  const own = isKnownToolName(name) ? [name] : (BY_OTHER_NAME.get(fold(name.replace(COPILOT_GROUP, ''))) ?? []);
  return own.flatMap((each) => MEMBERS.get(each) ?? [each]);
}

function mcpName(name: string): string | null {
  const pattern = COPILOT_GROUP.test(name) ? null : /^([\w.-]+)\/([\w.-]+|\*)$/;
  const [, server, tool] = /^mcp(?:__|:)([\w.-]+?)(?:__([\w.-]+|\*))?$/i.exec(name) ?? pattern?.exec(name) ?? [];
  if (!server) return null;
  return tool && tool !== '*' ? `mcp__${server}__${tool}` : `mcp:${server}`;
}

/** The tools that an unknown name seems to be a slip for. */
export function toolsNearlyNamed(name: string): string[] {
  return toolsNamed(nearMiss(fold(name), BY_OTHER_NAME.keys()) ?? '');
}

/** Splits `Read, Bash(git diff:*)` at the commas and spaces that are not in brackets. */
export function splitToolNames(text: string): string[] {
  const names = text.match(/[^\s,;|()[\]"'“”‘’`]+(?:\s?\([^)]*\)?)?/g) ?? [];
  return names.filter((name) => name !== '-');
}
