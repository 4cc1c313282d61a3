import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { bench } from '../testing/bench';

const saved = (b) => JSON.parse(b.file()).mcpServers;
const DOCS = { command: 'npx', args: ['-y', 'docs'] };
const form = (rest) => ({ key: 'docs', name: 'docs', target: DOCS, secrets: [], unprotected: false, ...rest });

test.each([
  ['the usual block', '{"mcpServers": {"docs": {"command": "npx", "args": ["-y", "docs"]}}}'],
  ['a fragment', '"docs": {"command": "npx", "args": ["-y", "docs"]},'],
  [
    'comments',
    '{ // mine\n"servers": {"docs": {"type": "stdio", /* x */ "command": "npx", "args": ["-y", "docs",],}}}',
  ],
  ['nested settings', '{"editor": 1, "mcp": {"servers": {"docs": {"command": "npx", "args": ["-y", "docs"]}}}}'],
  ['a command as a list', '{"mcp": {"docs": {"type": "local", "command": ["npx", "-y", "docs"], "enabled": true}}}'],
  ['rights of its own', '{"docs": {"command": "npx", "args": ["-y", "docs"], "allowSubagentWrites": true}}'],
])('takes a pasted server with %s', async (_, json) => {
  const b = bench();
  await b.editor.paste(json, false);
  expect(saved(b)).toEqual({ docs: DOCS });
});

test('puts pasted values in the keychain, and leaves the name of a variable in the file', async () => {
  const b = bench();
  const headers = { 'X-Key': 'hunter//two,}', Authorization: 'Bearer ${TRACKER}' };
  await b.editor.paste(JSON.stringify({ t: { serverUrl: 'http://localhost/mcp', headers, disabled: true } }), false);
  expect(saved(b)).toEqual({
    t: { url: 'http://localhost/mcp', headers: { ...headers, 'X-Key': '${keychain}' }, disabled: true },
  });
  expect(JSON.parse(b.keys.get('mcp:t'))).toEqual({ 'X-Key': 'hunter//two,}' });
});

test.each([
  ['{"a": {"command": "x"}, "b": {}}', 'because of "b". It needs a "command"'],
  ['{"a": {"command": "x"}, "docs!": {"command": "x"}}', 'named "docs" already'],
  ['{"a": {"url": "ftp://localhost"}}', 'must begin with https://'],
  ['{"command": "x"}', 'has no name'],
  ['{"mcpServers": {}}', 'no server'],
  ['{"a": hunter-two', /^That is not a JSON object\. Paste the whole block, from its first \{ to its last \}\.$/],
])('adds nothing from %s', async (json, message) => {
  const b = bench({ docs: DOCS });
  await expect(b.editor.paste(json, false)).rejects.toThrow(message);
  expect(saved(b)).toEqual({ docs: DOCS });
});

test('an edit keeps the values left alone and the options, also under a new name', async () => {
  const b = bench({ docs: { ...DOCS, env: { OLD: 'by hand', GONE: 'x' }, timeoutSeconds: 5 } });
  await b.editor.save(
    form({
      secrets: [
        { name: 'OLD', value: null },
        { name: 'NEW', value: 'typed' },
      ],
    }),
  );
  await b.editor.save(form({ name: 'wiki', secrets: ['OLD', 'NEW'].map((name) => ({ name, value: null })) }));
  expect(saved(b)).toEqual({ wiki: { ...DOCS, env: { OLD: '${keychain}', NEW: '${keychain}' }, timeoutSeconds: 5 } });
  expect([...b.keys]).toEqual([['mcp:wiki', '{"OLD":"by hand","NEW":"typed"}']]);
});

test('removing a server forgets its secrets and each "always" for its tools', async () => {
  const b = bench({}, { projects: { '/p': { allowed: ['ls', 'mcp__docs__save', 'mcp__docs2__save'] } } });
  await b.editor.save(form({ key: null, secrets: [{ name: 'TOKEN', value: 'typed' }] }));
  await b.editor.remove('docs');
  expect([saved(b), b.keys.size]).toEqual([{}, 0]);
  expect(b.settings.current().projects['/p'].allowed).toEqual(['ls', 'mcp__docs2__save']);
});

test('correcting a broken entry keeps its values, its options and the keys of other products', async () => {
  const b = bench({ docs: { command: 'npx', args: '-y docs', env: { TOKEN: 'by hand' }, tools: ['a'], note: 'mine' } });
  b.mcp.start();
  await b.editor.save(
    form({
      target: { command: 'no-such-program-here', args: [] },
      secrets: b.info('docs').secrets.map((name) => ({ name, value: null })),
    }),
  );
  expect(saved(b).docs).toMatchObject({ env: { TOKEN: '${keychain}' }, tools: ['a'], note: 'mine' });
  expect(b.keys.get('mcp:docs')).toBe('{"TOKEN":"by hand"}');
});

test("a rename names what depends on the server, and carries along all that is the user's own", async () => {
  const b = bench(
    { docs: DOCS },
    {
      delegation: { toolsets: ['read', 'mcp:docs', 'mcp:docs2'] },
      projects: { '/p': { allowed: ['mcp__docs__save', 'mcp__docs2__save'] } },
    },
  );
  const agent = (name: string, lines: string) =>
    `---\r\nname: ${name}\r\ndescription: d\r\n${lines}\r\n---\r\nRead the docs.\r\n`;
  const theirs = agent('theirs', 'tools: mcp__docs__find');
  b.put(
    '../agent/agents/mine.md',
    agent('mine', 'tools: [mcp:docs, mcp:docs-2] # Both.\r\ndisallowedTools: [mcp__docs__wipe]'),
  );
  b.put('../agent/agents/other.md', agent('other', 'tools: [mcp:docs2]'));
  b.put('.claude/agents/theirs.md', theirs);
  expect(b.dependents.of('docs')).toMatchObject({
    agents: [
      { name: 'mine', follows: true, denies: true },
      { name: 'theirs', follows: false, denies: false },
    ],
    settings: ['Subagent toolsets', '"Always allow" for 1 tool in /p'],
  });

  await b.editor.save(form({ name: 'My wiki' }));
  expect(b.settings.current().delegation.toolsets).toEqual(['read', 'mcp:My-wiki', 'mcp:docs2']);
  expect(b.settings.current().projects['/p'].allowed).toEqual(['mcp__My-wiki__save', 'mcp__docs2__save']);
  expect(readFileSync(join(b.root, 'agent/agents/mine.md'), 'utf8')).toBe(
    agent('mine', 'tools: [mcp:My-wiki, mcp:docs-2] # Both.\r\ndisallowedTools: [mcp__My-wiki__wipe]'),
  );
  expect(readFileSync(join(b.project, '.claude/agents/theirs.md'), 'utf8')).toBe(theirs);
});

const SITE = { url: 'http://127.0.0.1:1/mcp' };
const UNTOUCHED = [{ name: 'Authorization', value: null }];

test.each([
  [{ ...SITE, headers: { Authorization: 'Bearer hunter-two' } }],
  [{ ...DOCS, env: { Authorization: '${TRACKER}' } }],
])('a saved value of %j goes to another site only if it is typed again', async (docs) => {
  const b = bench({ docs });
  const target = { url: 'http://127.0.0.1:2/mcp' };
  await expect(b.editor.save(form({ target, secrets: UNTOUCHED }))).rejects.toThrow('would go to another site');
  expect(saved(b)).toEqual({ docs });
  await b.editor.save(form({ target, secrets: [{ name: 'Authorization', value: 'typed' }] }));
  await b.editor.save(form({ target: { url: 'http://127.0.0.1:2/v2' }, secrets: UNTOUCHED }));
  expect(b.keys.get('mcp:docs')).toBe('{"Authorization":"typed"}');
});

test('a save that fails half-way leaves the secrets as they were, and a second try keeps the order', async () => {
  const b = bench({ docs: { ...SITE, headers: { Authorization: '${keychain}' } }, last: DOCS });
  const secrets = { 'mcp:docs': '{"Authorization":"old"}', 'sign-in:mcp:docs': 'tokens' };
  for (const [name, key] of Object.entries(secrets)) b.keys.set(name, key);
  const full = vi.spyOn(b.settings, 'set').mockImplementation(() => {
    throw new Error('The disk is full.');
  });
  const rename = form({ name: 'wiki', target: SITE, secrets: UNTOUCHED });
  const move = form({ target: { url: 'http://127.0.0.1:2' }, secrets: [{ name: 'Authorization', value: 'new' }] });
  for (const edit of [rename, move]) await expect(b.editor.save(edit)).rejects.toThrow('full');
  expect(Object.fromEntries(b.keys)).toMatchObject(secrets);
  full.mockRestore();
  await b.editor.save(rename);
  expect(Object.fromEntries(b.keys)).toEqual({ 'mcp:wiki': secrets['mcp:docs'], 'sign-in:mcp:wiki': 'tokens' });
  expect(Object.keys(saved(b))).toEqual(['wiki', 'last']);
});

test('an "always" outlasts a new value, but not another command', async () => {
  const b = bench({ docs: DOCS }, { projects: { '/p': { allowed: ['mcp__docs__save'] } } });
  const allowed = () => b.settings.current().projects['/p'].allowed;
  await b.editor.save(form({ secrets: [{ name: 'TOKEN', value: 'typed' }] }));
  expect(allowed()).toEqual(['mcp__docs__save']);
  await b.editor.save(form({ target: { command: 'npx', args: ['-y', 'other'] } }));
  expect(allowed()).toEqual([]);
});

test('a typed password that looks like a variable goes in the keychain', async () => {
  const b = bench();
  const secrets = [
    { name: 'PASS', value: '$ECRET_123' },
    { name: 'WHERE', value: '$PATH' },
  ];
  await b.editor.save(form({ key: null, secrets }));
  expect([saved(b).docs.env.WHERE, b.keys.get('mcp:docs')]).toEqual(['$PATH', '{"PASS":"$ECRET_123"}']);
});
