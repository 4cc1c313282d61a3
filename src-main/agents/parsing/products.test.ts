import { describe, expect, test } from 'vitest';
import { TOOLSETS } from '../../../src-shared/settings/toolsets';
import { applyFields } from '../editing/apply-fields';
import { inOwnWords } from '../editing/own-text';
import { checkBytes } from '../loader';
import { definition } from '../testing/home';
import type { Dialect } from './reading';

const { read: READ, write: WRITE, web: WEB, delegation: DELEGATION } = TOOLSETS;
const WORKING = [...READ, ...WRITE, 'terminal', ...WEB];

function load(dialect: Dialect, text: string | Buffer) {
  const check = checkBytes(Buffer.from(text), 'shed.md', dialect);
  if (!check.ok) throw new Error(check.message);
  const { agent, warnings, notes } = check;
  return { ...agent, tools: agent.tools?.toSorted() ?? null, warnings, notes };
}
const without = (...names: string[]) => WORKING.filter((tool) => !names.includes(tool));

const GRANTS: [Dialect, string, string[] | null][] = [
  ['copilot', 'tools: [read]', ['read_file', 'glob']],
  ['copilot', 'tools: [edit]', ['read_file', ...WRITE]],
  ['copilot', 'tools: [search, edit/editFiles]', [...READ, ...WRITE]],
  ['copilot', 'tools: [search/textSearch, edit/createFile, web/fetch]', ['grep', 'write_file', 'web_fetch']],
  ['copilot', 'tools: [runTasks, runTests, todos]', [...READ, 'terminal']],
  ['copilot', 'tools: [read/terminalLastCommand, execute/getTerminalOutput, vscode/runCommand, usages]', ['grep']],
  ['copilot', 'tools: [team.docs/*, tracker/find]', ['mcp:team-docs', 'mcp__tracker__find']],
  ['copilot', "tools: ['*', todo]", null],
  ['copilot', 'tools: [agent, web]\nagents: []', [...WEB]],
  ['claude', 'tools: Read, Edit, TodoWrite, Skill\npermissionMode: acceptEdits', ['read_file', 'edit_file']],
  ['gemini', 'tools: [read_file, mcp_my-docs_*, mcp_a_find_all]', ['read_file', 'mcp:my-docs', 'mcp__a__find_all']],
  ['pi', 'tools: read, ls, write', ['read_file', 'glob', 'write_file']],
  ['cursor', 'readonly: true\nis_background: true', [...READ, ...WEB]],
  ['opencode', 'permission: {"*": deny, read: allow}', ['read_file']],
  ['opencode', 'permission: {bash: allow, "*": deny, grep: allow}', ['grep']],
  ['opencode', 'permission: {glob: allow, list: deny, write: deny, lsp: deny}', without('write_file')],
  ['opencode', 'permission: {external_directory: deny, doom_loop: ask}', null],
  ['opencode', 'permission: {edit: {"docs/*": allow, "**/*": deny}}', without(...WRITE)],
  ['opencode', 'permission: {read: deny}', without('read_file', 'git_read')],
  ['opencode', 'tools: {edit: true, write: false}', without(...WRITE)],
  ['opencode', 'tools: {edit: false, write: true}', without('edit_file')],
  ['opencode', 'tools: {write: true, bash: true}', [...READ, 'write_file', 'terminal']],
  ['opencode', 'tools: {bash: false, docs_*: true}\npermission: {edit: deny}', [...READ, ...WEB, 'mcp:docs']],
];

test.each(GRANTS)('for %s, %j grants %j with no warning', (dialect, header, tools) => {
  expect(load(dialect, definition(header))).toMatchObject({ tools: tools?.toSorted() ?? null, warnings: [] });
});

test.each(GRANTS)("a copy of %s's %j has the same rights in Muster's folder", (dialect, header) => {
  const { tools, disallowedTools } = load(dialect, definition(header));
  const copy = load('muster', inOwnWords(definition(header), 'shed.md', dialect));
  expect([copy.tools, copy.disallowedTools.toSorted()]).toEqual([tools, disallowedTools.toSorted()]);
});

test.each<[Dialect, string, string[] | null, string]>([
  ['copilot', 'tools: [codebase, runTests]', ['read_file', 'glob', 'grep'], 'For a terminal, write "execute"'],
  ['copilot', 'tools: [Team Search]', [], 'no tool "Team Search"'],
  ['copilot', 'mcp-servers: {docs: {command: x}}', null, 'Add docs in Settings'],
  ['claude', 'hooks: {Stop: x}', null, 'ignores the field "hooks"'],
  ['claude', 'tools: Grep\npermissionMode: bypassPermissions', ['grep'], 'is ignored'],
  ['opencode', 'permission: {bash: {"rm *": deny}}', without('terminal'), '"bash" counts as deny'],
  ['opencode', 'permission: {edit: ask}', without(...WRITE), 'cannot ask'],
  ['opencode', 'tools: {grep: true}', [...READ], 'no write or terminal tools'],
  ['opencode', 'tools: {docs_*: true, docs_delete: false}', WORKING, 'which MCP tools "docs_delete" denies'],
])('for %s, %j grants %j and warns', (dialect, header, tools, warning) => {
  const agent = load(dialect, definition(header));
  expect([agent.tools, agent.warnings[0]]).toEqual([tools?.toSorted() ?? null, expect.stringContaining(warning)]);
});

test("what only the other product's window uses is a note", () => {
  const header = 'name: Plan Checker\nargument-hint: x\nhandoffs: []\ntools: [search, problems]';
  expect(load('copilot', definition(header))).toMatchObject({
    name: 'Plan-Checker',
    warnings: [],
    notes: [
      expect.stringContaining('argument-hint, handoffs'),
      expect.stringContaining('@Plan-Checker'),
      expect.stringContaining('problems'),
    ],
  });
});

test.each<[Dialect, string, object]>([
  ['copilot', 'disable-model-invocation: true', { manualOnly: true }],
  ['copilot', 'infer: false', { manualOnly: true }],
  ['opencode', 'mode: primary', { manualOnly: true }],
  ['claude', 'disallowedTools: Skill', { disallowedTools: ['skill'] }],
  ['opencode', 'permission: {skill: deny}', { disallowedTools: ['skill'] }],
  ['muster', 'permission: {edit: {"a/*": allow}, "*": deny}', { pathRules: [{ allow: false }, { allow: true }] }],
  ['cursor', 'model: fast', { models: ['low'] }],
  ['cursor', 'model: big[effort=high,fast=true]', { models: ['big[effort=high,fast=true]'] }],
  ['gemini', 'kind: local', { disallowedTools: DELEGATION }],
])('for %s, reads %j', (dialect, header, expected) => {
  expect(load(dialect, definition(header))).toMatchObject(expected);
});

test("OpenCode's rules for paths keep the tool, and survive a copy", () => {
  const text = definition('permission:\n  "*": deny\n  read: allow\n  edit: {"docs/*": allow, "*.pem": deny}');
  const expected = {
    tools: ['edit_file', 'read_file', 'write_file'],
    pathRules: [
      { action: 'edit', pattern: '*', allow: false },
      { action: 'edit', pattern: 'docs/*', allow: true },
      { action: 'edit', pattern: '*.pem', allow: false },
    ],
    warnings: [],
  };
  expect(load('opencode', text)).toMatchObject(expected);
  expect(load('muster', inOwnWords(text, 'shed.md', 'opencode'))).toMatchObject(expected);
});

test.each<[Dialect, string, string[], string]>([
  ['claude', 'tools: Read, Bash, TodoWrite', ['read_file', 'grep', 'mcp:a'], 'tools: Read, TodoWrite, Grep, mcp__a'],
  ['copilot', 'tools: [search, problems]', ['read', 'write'], 'tools: [search, problems, edit]'],
  ['gemini', '', ['read_file', 'terminal'], 'tools: [read_file, run_shell_command]'],
  ['pi', 'tools: read', ['read_file', 'glob'], 'tools: read, find'],
  ['opencode', 'tools: {bash: false}', ['grep', 'terminal'], 'tools:\n  "*": false\n  grep: true\n  bash: true'],
])("the form writes %s's own names for tools", (dialect, header, tools, written) => {
  const text = applyFields(definition(header), { tools }, 'shed.md', dialect);
  expect(text).toContain(`\n${written}\n`);
  expect(load(dialect, text).tools).toEqual(load('muster', definition(`tools: ${tools.join(' ')}`)).tools);
});

test("the form writes Gemini CLI's own names for limits, since it refuses any other", () => {
  const text = applyFields(definition('timeout_mins: 1'), { timeoutSeconds: 120, maxSteps: 4 }, 'shed.md', 'gemini');
  expect(text).toBe(definition('timeout_mins: 2\nmax_turns: 4'));
});

describe("Codex's TOML", () => {
  const toml = (more: string) =>
    `name = "shed"\ndescription = "Tidies."\ndeveloper_instructions = """\nTidy\nit.\n"""\n${more}\n`;

  test('reads the same however it was saved, and as a copy', () => {
    const text = toml('model = "gpt-5.4" # The usual\nmodel_reasoning_effort = "xhigh"\nnickname_candidates = ["Al"]');
    const expected = {
      name: 'shed',
      prompt: 'Tidy\nit.',
      models: ['gpt-5.4'],
      thinking: 'high',
      tools: null,
      warnings: [],
    };
    expect(load('codex', text)).toMatchObject(expected);
    expect(load('codex', Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`, 'utf16le'))).toMatchObject(expected);
    expect(load('muster', inOwnWords(text, 'shed.toml', 'codex'))).toMatchObject(expected);
  });

  test.each([
    ['sandbox_mode = "read-only"', [...READ, ...WEB], []],
    ['default_permissions = ":read-only"\nweb_search = "disabled"', READ, WEB],
    ['default_permissions = "ours"', [...READ, ...WEB], []],
    ['sandbox_mode = "read-only"\n[mcp_servers.docs]\nurl = "x"', [...READ, ...WEB, 'mcp:docs'], []],
    ['[mcp_servers.docs]\nenabled_tools = ["find"]', [...WORKING, 'mcp__docs__find'], []],
    ['sandbox_mode = "workspace-write"\n[mcp_servers.docs]\nenabled = false', null, ['mcp:docs']],
    ['[features]\nshell_tool = false', null, ['terminal']],
  ])('%j grants %j and denies %j', (more, tools, disallowedTools) => {
    expect(load('codex', toml(more))).toMatchObject({ tools: tools?.toSorted() ?? null, disallowedTools });
  });

  test.each([
    [toml('sandbox_mode = "readonly"'), 'Line 7: sandbox_mode must be read-only'],
    [toml('sandbox-mode = "read-only"'), 'Line 7: "sandbox-mode" is not a field. Is it sandbox_mode?'],
    [toml('[mcp_servers.a]\nsandbox_mode = "read-only"'), 'Line 8: Move sandbox_mode above the first [table]'],
    [toml('model = gpt'), 'Line 7: The file is not valid TOML'],
    [toml('model =\u00A0"a"'), 'no-break spaces'],
    ['name = "shed"', 'developer_instructions is missing'],
    ['developer_instructions = "Go."', 'There is no description'],
  ])('refuses %j', (text, message) => {
    expect(() => load('codex', text)).toThrow(message);
  });
});

test("a change of tools keeps the list's comments, and a name that another field denies", () => {
  const header = "tools:\n  # To look around\n  - 'search'\n  - agent # For later\nagents: []";
  const text = applyFields(definition(header), { tools: [...READ, ...WEB] }, 'shed.md', 'copilot');
  expect(text).toBe(definition(header.replace('\nagents', '\n  - web\nagents')));
});

test('a copy starts only the agents that the original lists', () => {
  const copy = inOwnWords(definition('tools: [agent]\nagents: [a, b]'), 'shed.md', 'copilot');
  expect(load('muster', copy)).toMatchObject({ subagents: ['a', 'b'], tools: DELEGATION.toSorted(), warnings: [] });
});
