import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Instructions, MAX_CHARS } from './instructions';
import { listInstructions } from './listing';
import { matches, readRule } from './rule-header';

/** Paths are from the user's home, which holds the project `shop` and Muster's folder `.app`. */
function setUp(files: Record<string, string | Buffer>, links: Record<string, string> = {}) {
  const user = realpathSync.native(mkdtempSync(join(tmpdir(), 'muster-instructions-')));
  onTestFinished(() => rmSync(user, { recursive: true }));
  const placed = (path: string) => (mkdirSync(dirname(join(user, path)), { recursive: true }), join(user, path));
  for (const [path, content] of Object.entries({ 'shop/.git/config': 'GITCONFIG', ...files }))
    writeFileSync(placed(path), content);
  for (const [path, target] of Object.entries(links)) symlinkSync(join(user, target), placed(path));
  const homes = { home: join(user, '.app'), userHome: user };
  const list = async (project = 'shop') => (await listInstructions(homes, join(user, project))).files;
  return {
    homes,
    list,
    prompt: (project = 'shop') => new Instructions(homes, join(user, project)).standing(MAX_CHARS).prompt,
    faults: async () => (await list()).flatMap(({ name, faults }) => faults.map((fault) => `${name}: ${fault}`)),
  };
}

const PERSONAL = [
  '.app/AGENTS.md',
  '.claude/CLAUDE.md',
  '.codex/AGENTS.md',
  '.gemini/GEMINI.md',
  '.config/opencode/AGENTS.md',
  '.copilot/copilot-instructions.md',
  '.claude/rules/a.md',
];
const OF_PROJECT = [
  'AGENTS.md',
  '.claude/CLAUDE.md',
  'GEMINI.md',
  '.github/copilot-instructions.md',
  '.cursorrules',
  '.claude/rules/deep/a.md',
  'CLAUDE.local.md',
].map((name) => `shop/${name}`);
const named = (paths: string[]) => Object.fromEntries(paths.map((path) => [path, `From ${path}.`]));

test("each product's files reach the prompt, the personal ones first, and the switch leaves only Muster's own", () => {
  const { prompt, homes } = setUp(named([...PERSONAL, ...OF_PROJECT]));
  const sent = () => prompt().match(/(?<=From ).*(?=\.)/g);
  expect(sent()).toEqual([...PERSONAL, ...OF_PROJECT]);
  homes.userHome = null;
  expect(sent()).toEqual(['.app/AGENTS.md', ...OF_PROJECT]);
});

test('an override takes the place of AGENTS.md, and a CLAUDE.md that builds on AGENTS.md is read with it', async () => {
  expect(setUp({ 'shop/AGENTS.override.md': 'New.', 'shop/AGENTS.md': 'Old.' }).prompt()).toMatch(/\nNew\.$/);
  expect(setUp({ 'shop/AGENTS.override.md': '\n', 'shop/AGENTS.md': 'Old.' }).prompt()).toMatch(/\nOld\.$/);
  const both = setUp({ 'shop/AGENTS.md': 'Use tabs.', 'shop/CLAUDE.md': '@AGENTS.md\nPlan first.' }).prompt();
  expect(both.match(/Use tabs|Plan first/g)).toEqual(['Use tabs', 'Plan first']);
  const [, twin] = await setUp({ 'shop/AGENTS.md': 'Use tabs.', 'shop/CLAUDE.md': 'Twin.' }).list();
  expect(twin).toMatchObject({ inForce: false, detail: 'AGENTS.md takes its place' });
});

test('no text is sent twice, from a copy or from a near copy', async () => {
  const shared = '## Style\nUse tabs.\n\n## Tests\n```sh\n# all\nnpm test\n```\n';
  const { prompt, list } = setUp({
    'shop/AGENTS.md': `# AGENTS\n${shared}`,
    'shop/GEMINI.md': `# GEMINI\n${shared}\n## Only here\n\`\`\`sh\n# all\nnpm test\n\`\`\``.replaceAll('\n', '\r\n'),
    '.claude/CLAUDE.md': 'Be brief.',
    '.codex/AGENTS.md': 'Be  brief.\n',
  });
  expect(prompt().match(/brief|Use tabs|Only here|npm test/g)).toEqual([
    'brief',
    'Use tabs',
    'npm test',
    'Only here',
    'npm test',
  ]);
  expect((await list())[1]).toMatchObject({ inForce: false, detail: 'Its text is sent with ~/.claude/CLAUDE.md' });
});

test('imports are found from their own file, a cycle is harmless, and other uses of @ are left alone', async () => {
  const { prompt, faults } = setUp({
    'shop/CLAUDE.md':
      'See @docs/a.md, **@README** and (@my\\ notes.md).\n<!-- NOTE @no.md -->\nAsk @ann or a@no.md about @types/node, @docs and @/ui/x.tsx.\n`@no.md`\n~~~\n@no.md\n~~~',
    'shop/docs/a.md': 'AAA @b.md',
    'shop/docs/b.md': 'BBB @a.md @../CLAUDE.md',
    'shop/README': 'RRR',
    'shop/my notes.md': 'MMM',
  });
  expect(prompt().match(/AAA|BBB|RRR|MMM|NOTE|See/g)).toEqual(['See', 'AAA', 'RRR', 'MMM', 'BBB']);
  expect(await faults()).toEqual([]);
});

test('a broken import is named with its file and cause, and stops no other', async () => {
  const chain = Object.fromEntries([1, 2, 3, 4, 5, 6].map((n) => [`shop/${n}.md`, `Level${n} @${n + 1}.md`]));
  const { prompt, faults } = setUp({
    'shop/AGENTS.md': '@gone.md @big.md @logo.png @1.md',
    'shop/big.md': 'x'.repeat(2 ** 20 + 1),
    'shop/logo.png': 'PNG\r\n\0\0\u0001',
    ...chain,
  });
  expect(prompt().match(/(?<=Level)\d/g)).toEqual(['1', '2', '3', '4', '5']);
  expect(await faults()).toEqual([
    'AGENTS.md: @gone.md was not imported. There is no such file.',
    'AGENTS.md: @big.md was not imported. It is over 1 MB. Shorten it.',
    'AGENTS.md: @logo.png was not imported. It is not a text file.',
    'AGENTS.md: @6.md in 5.md was not imported. Imports go at most 5 deep.',
  ]);
});

test.skipIf(process.platform === 'win32')(
  "a project's imports and links stay inside it, and away from its secrets",
  async () => {
    const { prompt, faults } = setUp(
      {
        'shop/AGENTS.md': '@../diary.md @~/diary.md @out.md @.env @in.md @.git/config @db.yml @.env.example',
        'diary.md': 'LEAK',
        'rules/a.md': 'LEAK',
        'shop/.env': 'A=LEAK',
        'shop/db.yml': 'password: LEAK1234',
        'shop/.env.example': 'PORT=3000',
        'shop/.claude/rules/secrets.md': 'Never log keys.',
      },
      {
        'shop/out.md': 'diary.md',
        'shop/in.md': 'shop/db.yml',
        'shop/GEMINI.md': 'shop/.env',
        'shop/.cursorrules': 'nowhere',
        'shop/.claude/rules/linked': 'rules',
        'shop/.claude/rules/loop': 'shop/.claude/rules',
      },
    );
    expect(prompt().match(/LEAK|GITCONFIG|PORT=3000|Never log keys/g)).toEqual(['PORT=3000', 'Never log keys']);
    expect((await faults()).map((fault) => /outside|out of|secret|not exist/.exec(fault)?.[0]).join()).toBe(
      'outside,outside,outside,secret,secret,secret,secret,not exist,out of',
    );
  },
);

test('personal instructions import from anywhere, except secrets', () => {
  const { prompt } = setUp({
    '.claude/CLAUDE.md': '@~/notes/me.md @~/.ssh/config @~/.app/settings.json',
    'notes/me.md': 'Call me Ann.',
    '.ssh/config': 'LEAK',
    '.app/settings.json': 'LEAK',
  });
  expect(prompt().match(/Call me Ann|LEAK/g)).toEqual(['Call me Ann']);
});

test.each([
  ['a byte order mark and CRLF', (text: string) => Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`)],
  ['UTF-16', (text: string) => Buffer.from(`\uFEFF${text}`, 'utf16le')],
  ['Windows-1252', (text: string) => Buffer.from(text, 'latin1')],
])('a rule saved with %s reads like a clean one', (_name, save) => {
  const files = (content: string | Buffer) => ({ 'shop/.cursor/rules/a.mdc': content, 'shop/b.md': 'Imported.' });
  const rule = '---\nalwaysApply: true\n---\nCafé @b.md\n';
  expect(setUp(files(save(rule))).prompt()).toBe(setUp(files(rule)).prompt());
  expect(setUp(files(rule)).prompt()).toMatch(/Café[^]*Imported/);
});

test('a long file is cut with a fault, and leaves room for those after it', async () => {
  const { prompt, faults } = setUp({ 'shop/AGENTS.md': 'word '.repeat(20_000), 'shop/CLAUDE.local.md': 'Mine.' });
  expect(prompt().length).toBeLessThan(MAX_CHARS + 100);
  expect(prompt()).toMatch(/AGENTS\.md has it all[^]*Mine\./);
  expect(await faults()).toEqual([expect.stringContaining('AGENTS.md: It was cut')]);
});

test('hundreds of rules with only a description make a short list', () => {
  const rules = Array.from({ length: 300 }, (_, n) => [
    `shop/.cursor/rules/r${n}.mdc`,
    `---\ndescription: About topic ${n}\n---\nBODY`,
  ]);
  const prompt = setUp(Object.fromEntries(rules)).prompt();
  expect(prompt).toContain('- .cursor/rules/r0.mdc: About topic 0');
  expect([prompt.includes('BODY'), prompt.length < 4000]).toEqual([false, true]);
});

test("the list has the files of sub-folders and of the folders above, and none of a dependency's", async () => {
  const { list } = setUp({
    ...named(['shop/AGENTS.md', 'shop/web/ui/GEMINI.md', 'shop/web/node_modules/x/AGENTS.md']),
    'shop/web/ui/.cursor/rules/css.mdc': '---\nglobs: *.css\n---\nNo floats.',
  });
  expect((await list('shop/web')).map(({ name, detail }) => [name, detail])).toEqual([
    ['../AGENTS.md', 'Always'],
    ['ui/GEMINI.md', 'For work in ui/'],
    ['ui/.cursor/rules/css.mdc', 'For *.css in ui/'],
  ]);
});

const matching = (...patterns: string[]) => ({ kind: 'matching', patterns });
test.each([
  ['claude', 'description: x', { kind: 'always' }],
  ['claude', 'paths:\n  - "src/**/*.{ts,tsx}" # code\n  - lib/**', matching('src/**/*.{ts,tsx}', 'lib/**')],
  ['claude', 'paths: ["a/**", \'b/**\']', matching('a/**', 'b/**')],
  ['cursor', 'description: A: b\nglobs: *.ts, **/*.tsx\nalwaysApply: false', matching('*.ts', '**/*.tsx')],
  ['cursor', 'globs: *.ts\nalwaysApply: true', { kind: 'always' }],
  [
    'cursor',
    'description: >\n  For forms\nglobs:\nalwaysApply: false',
    { kind: 'described', description: 'For forms' },
  ],
  ['cursor', 'description:\nglobs: []', { kind: 'never' }],
  ['copilot', 'applyTo: "**/{*a*,*b*,*c*,d.json}"', matching('**/{*a*,*b*,*c*,d.json}')],
  ['copilot', "applyTo: '**'", { kind: 'always' }],
  ['copilot', "applyTo: '**/*.py,docs/**'", matching('**/*.py', 'docs/**')],
  ['copilot', 'applyTo: "**"\nexcludeAgent: "coding-agent"', { kind: 'never' }],
] as const)("%s's front matter %j says when a rule applies", (format, header, when) => {
  expect(readRule(`---\n${header}\n---\nBody`, format)).toMatchObject({ when, body: '\nBody' });
});

test.each([
  ['---\npaths: a/**\nBody', 'never closed'],
  [`---\npaths: ${'{a,b}'.repeat(30)}\n---\nBody`, 'too complex'],
])('a broken rule is refused with its cause (%#)', (text, cause) => {
  expect(() => readRule(text, 'claude')).toThrow(cause);
});

test.each([
  [['*.ts'], 'a/b.ts', true],
  [['src/*.ts'], 'a/src/b.ts', false],
  [['**/*.yml'], '.github/workflows/ci.yml', true],
  [['./src/'], 'src/a/b.ts', true],
  [['*.ts', '!*.test.ts'], 'a.test.ts', false],
])('%j matches %s: %s', (patterns, path, expected) => {
  expect(matches(patterns, path)).toBe(expected);
});

test("with the home as the project, Claude Code's files there follow the switch", () => {
  const { homes } = setUp({ 'AGENTS.md': 'OWN', '.claude/CLAUDE.md': 'THEIRS', '.claude/rules/a.md': 'THEIRS' });
  vi.stubEnv('MUSTER_USER_HOME', homes.userHome);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { prompt } = new Instructions({ ...homes, userHome: null }, homes.userHome).standing(MAX_CHARS);
  expect(prompt.match(/OWN|THEIRS/g)).toEqual(['OWN']);
});
