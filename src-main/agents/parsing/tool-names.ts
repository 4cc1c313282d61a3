import { serverName } from '../../../src-shared/settings/mcp';
import { isKnownToolName, membersOf } from '../../../src-shared/settings/toolsets';
import { fold } from './field-names';
import { nearMiss } from './near-miss';
import type { Dialect } from './reading';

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
const COPILOT_GROUP = /^(read|edit|search|execute|web|agent|vscode|runCommands|runTasks|runNotebooks|new)\/(?!\*)/i;

/** The tool names that mean something else in a product than in the table above. The names are folded. */
const MEANINGS: Partial<Record<Dialect, Record<string, string>>> = {
  copilot: {
    read: 'read_file glob',
    notebookread: 'read_file',
    search: 'read',
    usages: 'grep',
    findtestfiles: 'glob',
    // Copilot's editing tool also shows the file.
    ...Object.fromEntries(['edit', 'editfiles', 'multiedit', 'write'].map((name) => [name, 'read_file write'])),
    create: 'write_file',
    runtasks: 'terminal',
    createandruntask: 'terminal',
  },
  opencode: { read: 'read_file', edit: 'write', write: 'write_file' },
  pi: { read: 'read_file', write: 'write_file' },
};

/** Tools for another product's own window and book-keeping: to-do lists, an editor's panels, questions to the user. */
const INCIDENTAL = new Set(
  `TodoWrite TodoRead TaskCreate TaskGet TaskList TaskUpdate TaskOutput TaskStop BashOutput KillShell KillBash
  AskUserQuestion EnterPlanMode ExitPlanMode SlashCommand Skill ToolSearch LSP NotebookRead NotebookEdit
  question doom_loop external_directory codesearch write_todos save_memory activate_skill ask_user
  todo todos think problems testFailure searchResults terminalLastCommand terminalSelection getTerminalOutput
  awaitTerminal killTerminal getTaskOutput openSimpleBrowser githubRepo extensions installExtension vscode vscodeAPI
  runCommand memory askQuestions new newWorkspace getProjectSetupInfo createDirectory createJupyterNotebook editNotebook
  getNotebookSummary readNotebookCellOutput viewImage renderMermaidDiagram usages findTestFiles`
    .split(/\s+/)
    .map(fold),
);
const RUNS_SOMETHING = /^(bash ?\(|(\w+\/)?(runTests?|runTask|runNotebooks|runNotebookCell|terminalCommand)$)/i;

/** Returns the tools and `mcp:NAME` toolsets that a name stands for, or none if the name is unknown. */
export function toolsNamed(name: string, dialect: Dialect = 'muster'): string[] {
  const mcp = mcpName(name, dialect);
  if (mcp) return [mcp];
  if (/[*(]/.test(name)) return [];
  const key = fold(name.replace(COPILOT_GROUP, ''));
  const meanings = MEANINGS[dialect] ?? {};
  const meant = Object.hasOwn(meanings, key) ? meanings[key]?.split(' ') : undefined;
  const own = meant ?? (isKnownToolName(name) ? [name] : (BY_OTHER_NAME.get(key) ?? []));
  return own.flatMap(membersOf);
}

function mcpName(name: string, dialect: Dialect): string | null {
  const patterns = [
    /^mcp(?:__|:)([\w.-]+?)(?:__([\w.-]+|\*))?$/i,
    !COPILOT_GROUP.test(name) && /^([\w.-]+)\/([\w.-]+|\*)$/,
    dialect === 'gemini' && /^mcp_([a-z\d.-]+)_([\w.-]+|\*)$/i,
    dialect === 'opencode' && /^([\w.-]+)_(\*)$/,
  ];
  const [, server, tool] = patterns.map((pattern) => pattern && pattern.exec(name)).find(Boolean) || [];
  if (!server || !serverName(server)) return null;
  return tool && tool !== '*' ? `mcp__${serverName(server)}__${tool}` : `mcp:${serverName(server)}`;
}

/** Whether an agent can do its work without this tool, which Muster lacks. */
export function isIncidental(name: string): boolean {
  return INCIDENTAL.has(fold(name.replace(COPILOT_GROUP, '')));
}

/** Whether a terminal does all that this tool would. */
export function isPartOfTerminal(name: string): boolean {
  return RUNS_SOMETHING.test(name);
}

/** Returns the tools of which an unknown name seems to be a misspelling. */
export function toolsNearlyNamed(name: string): string[] {
  return toolsNamed(nearMiss(fold(name), BY_OTHER_NAME.keys()) ?? '');
}

/** Splits `Read, Bash(git diff:*)` at the commas and spaces that are not in brackets. */
export function splitToolNames(text: string): string[] {
  const names = text.match(/[^\s,;|()[\]"'“”‘’`]+(?:\s?\([^)]*\)?)?/g) ?? [];
  return names.filter((name) => name !== '-');
}
