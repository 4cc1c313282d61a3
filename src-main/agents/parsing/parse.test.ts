import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { TOOLSETS } from '../../../src-shared/settings/toolsets';
import { checkBytes } from '../loader';
import { definition } from '../testing/home';
import { checkAgent } from './parse';

const { read: READ, write: WRITE, web: WEB } = TOOLSETS;

function load(text: string | Uint8Array) {
  const check = checkBytes(Buffer.from(text), 'team/Helper.agent.md');
  if (!check.ok) throw new Error(check.message);
  return { ...check.agent, warnings: check.warnings };
}

test('reads every field', () => {
  const header = `name: 007\nmodel: openrouter/acme/big:free\nthinking: High\ntools: [read, terminal]
disallowedTools: grep\ntimeoutSeconds: "90"\nmaxSteps: 12\ncolor: #AA00ff`;
  expect(load(definition(header, 'One.\n\n---\n\nTwo.'))).toEqual({
    name: '007',
    description: 'Helps.',
    prompt: 'One.\n\n---\n\nTwo.',
    models: ['openrouter/acme/big:free'],
    thinking: 'high',
    tools: ['read_file', 'glob', 'git_read', 'terminal'],
    disallowedTools: ['grep'],
    timeoutSeconds: 90,
    maxSteps: 12,
    color: '#aa00ff',
    warnings: [],
  });
});

test.each([
  ['', null],
  ['tools: *', null],
  ['tools: []', []],
  ['tools:', []],
  ['tools: read', READ],
  ['tools: Read', ['read_file']],
  ['Tools: GREP WebFetch; bash', ['grep', 'web_fetch', 'terminal']],
  ['allowed-tools: Write, Edit\ndisallowed_tools: Edit', ['write_file']],
  ['tools:\n\t- “glob”\n\t- list_directory\n\t- google_web_search', ['glob', 'web_search']],
  ["tools: ['search/codebase', 'edit/editFiles', 'tracker/*']", ['read_file', 'glob', 'grep', ...WRITE, 'mcp:tracker']],
  ['tools: mcp__a__find, mcp__b, mcp:c\ndisallowedTools: mcp__a__*, mcp:c', ['mcp:b']],
  ['tools: Bash(git diff:*), Bash(npm test, npm ci)', ['git_read']],
  ['tools: Grep, Bash\ndisallowedTools: Bash(rm:*)', ['grep']],
  ['disallowedTools: mcp__*, Bash', [...READ, ...WRITE, ...WEB]],
  ['tools: {edit: false, bash: no}', [...READ, ...WEB]],
  ['tools: {grep: true}', ['grep']],
  ['tools: {"*": false, read: true}', READ],
  ['permission:\n  edit: deny\n  bash: {"*": ask, "ls *": allow}\n  webfetch: allow', [...READ, ...WEB]],
  ['permission: deny', []],
  ['tools: grep\npermission: allow\npermissionMode: bypassPermissions', ['grep']],
  ['readonly: true', [...READ, ...WEB]],
  ['tools: Grep, Bash\npermissionMode: plan', ['grep']],
  ['shared: &base {tools: grep}\n<<: *base', ['grep']],
  ['tools:grep', ['grep']],
  ['notes: "Likes these tools: grep"', null],
  ['\x1b[32mtools: grep\x1b[0m', ['grep']],
])('%j grants %j', (header, tools) => {
  expect(load(definition(header)).tools).toEqual(tools);
});

test.each([
  ['model: inherit', { models: [] }],
  ['model: [opus, MEDIUM, inherit, low]', { models: ['opus', 'med'] }],
  ['model: {prefer: HIGH, fallbacks: [a/b]}', { models: ['high', 'a/b'] }],
  ['timeout_mins: 2\nmax_turns: 7', { timeoutSeconds: 120, maxSteps: 7 }],
  ['skills: pdf, api-style', { skills: ['pdf', 'api-style'], warnings: [] }],
  ['skills:\n  - pdf\n  - pdf', { skills: ['pdf'] }],
  ['timeoutMs: 1500\nsteps: 3', { timeoutSeconds: 1.5, maxSteps: 3 }],
  ['disallowedTools: Write', { name: 'Helper', tools: null, disallowedTools: ['write_file'] }],
  ['name: Plan Checker', { name: 'Plan-Checker', warnings: [expect.stringContaining('@Plan-Checker')] }],
  ['hooks: {Stop: x}', { warnings: ['Muster ignores the field "hooks".'] }],
  ['tools: grep, juggle', { warnings: ['Muster has no tool "juggle", so it is left out.'] }],
  [
    'color: url(x)\nthinking: lots',
    { color: null, thinking: null, warnings: [expect.any(String), expect.any(String)] },
  ],
])('reads %j', (header, expected) => {
  expect(load(definition(header))).toMatchObject(expected);
});

test.each([
  ['```json\n{\n\t"description": "A --- b",\n\t"tools": ["bash"],\n}\n```\nGo.', 'A --- b'],
  ['---\n{"description": "Plain", "tools": "bash"}\n---\nGo.', 'Plain'],
  ['\n \n--- \ndescription: Use for: logs, "traces"\ntools: bash\n----\nGo.', 'Use for: logs, "traces"'],
  ['---\ndescription: Fixes bug #12 only\ntools: bash\n---\nGo.', 'Fixes bug #12 only'],
  ['---\ndescription:\u00A0Two\u00A0words\ntools: bash\n---\nGo.', 'Two words'],
  ['---\ndescription: |\n  One\n  ---\n  Two\ntools: bash\n---\nGo.', 'One\n---\nTwo'],
  [
    '---\ndescription: See:\n<example>\nuser: "a"\nuser: "b"\n</example>\ntools: bash\n---\nGo.',
    'See:\n<example>\nuser: "a"\nuser: "b"\n</example>',
  ],
])('loads %j', (text, description) => {
  expect(load(text)).toMatchObject({ description, tools: ['terminal'], prompt: 'Go.' });
});

test('a file with no front matter is a prompt', () => {
  expect(load(`${'-'.repeat(250_000)} a b`).prompt).toHaveLength(250_004);
  expect(load('Be brief.')).toMatchObject({ name: 'Helper', prompt: 'Be brief.', tools: null });
});

test.each([
  [definition('tools: juggle'), 'Line 3: Muster has none of these tools: juggle'],
  [definition('name: a\ntools: [grep'), 'Line 4: The front matter is not valid YAML'],
  [definition('tools: grep\ntools: bash'), 'Line 4:'],
  [definition('tools: grep\nallowedTools: bash'), 'Line 4: allowedTools repeats tools on line 3'],
  [definition('  tools: grep'), 'Line 3:'],
  [definition('tools grep'), 'Line 3:'],
  [definition('color: red tools: grep'), 'Line 3:'],
  [definition('extra:\n  tools: grep'), 'Line 4: These tools are not in a field'],
  [definition('tool: grep'), 'Line 3: "tool" is not a field. Is it tools?'],
  [definition('name: a\n---\ntools: grep'), 'Line 5: This field is below the front matter'],
  [definition('disallowedTools: Wirte'), 'Is it write_file?'],
  [definition('readonly: perhaps'), 'Line 3: readonly must be true or false'],
  [definition('permission: {edit: never}'), 'allow, ask or deny'],
  [definition('maxSteps: 0'), 'Line 3: maxSteps must be a whole number'],
  [definition('timeoutSeconds: 5m'), 'Line 3: timeoutSeconds must be a number'],
  [definition('name: !!js/function "() => 1"'), 'Line 3:'],
  [definition('disable: true'), 'switched off'],
  ['---js\n{ name: (() => "a")() }\n---\nGo.', 'Line 1: Front matter is YAML or JSON'],
  ['\n---\ntools: grep\nGo.', 'Line 2: The front matter is never closed'],
  ['# Title\n---\ntools: grep\n---\nGo.', 'Line 3: This field is not in front matter'],
  ['+++\ntools = ["grep"]\n+++\nGo.', 'Line 2:'],
  ['---\n- grep\n---\nGo.', 'Line 2: The front matter must be fields'],
  [' \n', 'empty'],
  ['PK\x03\x04\0\0data', 'not plain text'],
])('refuses %j', (text, message) => {
  expect(() => load(text)).toThrow(message);
});

describe.each([
  'Tools: grep',
  'allowed-tools: grep',
  'toolsets: read',
  'disallowed_tools: bash',
  'excludeTools: bash',
  'deniedTools: bash',
  'permissions: deny',
  'permissionMode: plan',
  'read-only: true',
])('the restriction %j is not lost', (field) => {
  test.each([
    ['with no front matter', `${field}\nGo.`, 'Line 1: This field is not in front matter'],
    ['below the front matter', `---\nname: a\n---\n${field}\nGo.`, 'Line 4: This field is below'],
    ['below it, after another', `---\nname: a\n---\nmodel: low\n${field}\nGo.`, 'Line 5: This field is below'],
    ['without its colon', `---\ndescription: Use for: logs\n${field.replace(':', '')}\n---\nGo.`, 'Line 3:'],
    ['misspelt', definition(field.replace(':', 'x:')), 'is not a field. Is it'],
  ])('%s', (_where, text, message) => {
    expect(() => load(text)).toThrow(message);
  });
});

test('prose that begins like a restriction stays prose', () => {
  const description = 'Use for: logs.\nRead-only agent that can search.\nTools like grep help it.';
  const prompt = '## Tools:\nUse few.\nPermissions: none are needed.';
  expect(load(`---\ndescription: ${description}\n---\n${prompt}`)).toMatchObject({ description, prompt });
});

test('refuses what is past the limits', () => {
  const aliases = Array.from({ length: 12 }, (_, n) => `k${n + 1}: &k${n + 1} [${`*k${n},`.repeat(9)}]`).join('\n');
  expect(() => load(definition(`k0: &k0 x\n${aliases}`))).toThrow('aliases expand more than 50 times');
  expect(() => load(definition('', 'x'.repeat(300_000)))).toThrow('256 KB');
  expect(() => load(definition(`notes: ${'x'.repeat(40_000)}`))).toThrow('32 KB');
  expect(() => load(definition(`tools: ${'['.repeat(3000)}${']'.repeat(3000)}`))).toThrow(/^Line \d/);
});

describe('for any definition', () => {
  const utf32 = (text: string) => Buffer.from(Uint32Array.from(text, (letter) => letter.codePointAt(0)!).buffer);
  const encodings = [
    (text: string) => Buffer.from(text),
    (text: string) => Buffer.from(text, 'utf16le'),
    (text: string) => Buffer.from(text, 'utf16le').swap16(),
    utf32,
    (text: string) => utf32(text).swap32(),
  ];

  test('the encoding, the mark and the line ends make no difference', () => {
    const words = fc
      .string({ unit: fc.constantFrom('a', 'é', '字', '😀', ' ', ':', '"', '#') })
      .map((text) => `a${text}z`);
    const saving = fc.tuple(
      fc.constantFrom(...encodings),
      fc.constantFrom('', '\uFEFF'),
      fc.constantFrom('\n', '\r\n', '\r'),
    );
    fc.assert(
      fc.property(words, words, saving, (description, prompt, [encode, mark, lineEnd]) => {
        const text = ['---', `description: ${JSON.stringify(description)}`, 'tools: Grep', '---', prompt].join(lineEnd);
        expect(load(encode(mark + text))).toMatchObject({ description, prompt, tools: ['grep'], warnings: [] });
      }),
      { seed: 3, numRuns: 200 },
    );
  });

  test('a slip of one key never gains a tool', () => {
    const files = fc.constantFrom(
      '---\nname: a\ndescription: Use for: logs\ntools: Grep, Glob\nmodel: low\n---\nGo.\n',
      '---\nname: a\ndescription: Logs\ntools:\n  - Grep\n  - Glob\n---\nGo.\n',
      '---\n{"name":"a","tools":["grep"]}\n---\nGo.\n',
    );
    const typed = fc.constantFrom('', ...'x :-"\'[{|>&*!,\t\n\u00A0\u200B：'.split(''));
    fc.assert(
      fc.property(files, fc.nat(80), fc.nat(1), typed, (clean, at, dropped, key) => {
        const text = clean.slice(0, at) + key + clean.slice(at + dropped);
        const check = checkAgent(text, 'a.md');
        const gained = check.ok
          ? (check.agent.tools ?? ['everything']).filter((tool) => !/^g(rep|lob)$/.test(tool))
          : [];
        expect(gained, text).toEqual([]);
      }),
      { seed: 3, numRuns: 1500 },
    );
  });
});

test('Windows-1252 loads, with a note', () => {
  const bytes = Buffer.from('---\ndescription: Caf\xe9 \x96 bar\n---\nGo.', 'latin1');
  expect(load(bytes)).toMatchObject({ description: 'Café – bar', warnings: [expect.stringContaining('UTF-8')] });
});

test('the fields on both sides of 32,000 blank lines are read', () => {
  expect(load(definition(`name: gap${'\n'.repeat(32_000)}tools: web`))).toMatchObject({ name: 'gap', tools: WEB });
});
