import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { bench } from '../testing/bench';
import { EVERYTHING, isAlive, moody, PATIENT } from '../testing/programs';

afterEach(() => void vi.unstubAllEnvs());

const SIGNAL = new AbortController().signal;
const answer = async (b, key: string, approved = true) => {
  await b.choices.approve(b.project, key, b.info(key).proposal.digest, approved);
  await b.ready();
};

/** A project whose file names one server, which the user has not yet approved. */
async function proposed() {
  const server = moody({ allowSubagentWrites: true, env: { A: '1', B: '2' } });
  const b = bench();
  b.put('.mcp.json', { mcpServers: { m: server.entry } });
  await b.ready();
  const change = () => b.put('.mcp.json', { mcpServers: { m: { ...server.entry, env: { A: '1', B: '3' } } } });
  return { b, server, change, ref: { key: 'm', project: b.project, ofProject: true } };
}

test("a project's server starts only once it is approved", async () => {
  const { b, server, ref } = await proposed();
  expect([b.info('m').state, b.toolNames(), server.heard()]).toEqual(['needs-approval', [], '']);
  expect(() => b.choices.switch(ref, 'allowSubagentWrites', true)).toThrow('not approved');
  await answer(b, 'm');
  expect([Number(await b.text('m__pid'))]).toEqual(server.pids());
});

test("only the user, and not the project's file, lets subagents write", async () => {
  const { b, ref } = await proposed();
  await answer(b, 'm');
  expect(b.toolNames('subagent')).not.toContain('mcp__m__save');
  b.choices.switch(ref, 'allowSubagentWrites', true);
  b.choices.chooseTools(ref, ['save']);
  expect(b.toolNames('subagent')).toEqual(['mcp__m__save']);
});

test('an approval holds for one project alone', async () => {
  const { b, server } = await proposed();
  await answer(b, 'm');
  b.put('../copy/.mcp.json', { mcpServers: { m: server.entry } });
  const copy = join(b.root, 'copy');
  await b.mcp.ready(SIGNAL, copy);
  expect([b.mcp.list(copy)[0].state, b.toolNames('main', copy), b.mcp.list()]).toEqual(['needs-approval', [], []]);
});

test('another layout of the same entry stays approved', async () => {
  const { b, server } = await proposed();
  await answer(b, 'm');
  b.put('.mcp.json', `// Tidied.\n${JSON.stringify({ m: { ...server.entry, env: { B: '2', A: '1' } } }, null, 2)}`);
  await b.ready();
  expect(b.info('m').state).toBe('connected');
});

test('a changed entry stops its server, and cannot be approved as it was shown before', async () => {
  const { b, server, change } = await proposed();
  await answer(b, 'm');
  const shown = b.info('m').proposal.digest;
  change();
  await expect(b.choices.approve(b.project, 'm', shown, true)).rejects.toThrow('has changed since it was shown');
  expect([b.info('m').state, b.info('m').proposal.changed, b.toolNames()]).toEqual(['needs-approval', true, []]);
  await expect.poll(() => server.pids().filter(isAlive), PATIENT).toEqual([]);
});

test('approving a changed entry forgets what was allowed for the old one', async () => {
  const { b, change, ref } = await proposed();
  await answer(b, 'm');
  b.choices.switch(ref, 'allowSubagentWrites', true);
  b.settings.set(['projects', b.project, 'allowed'], ['ls', 'mcp__m__save']);
  change();
  await b.ready();
  await answer(b, 'm');
  expect(b.toolNames('subagent')).not.toContain('mcp__m__save');
  expect(b.settings.current().projects[b.project].allowed).toEqual(['ls']);
});

test('declining an approved server takes its tools away', async () => {
  const { b } = await proposed();
  await answer(b, 'm');
  await answer(b, 'm', false);
  expect([b.info('m').state, b.toolNames()]).toEqual(['declined', []]);
});

test('a changed entry asks for its values again, and an "always" covers neither it nor your own of that name', async () => {
  const b = bench();
  const ref = { key: 'm', project: b.project, ofProject: true };
  for (const server of [moody({ env: { KEY: '${input:key}' } }), moody({ env: { OTHER: '${input:key}' } })]) {
    b.put('.mcp.json', { mcpServers: { m: server.entry } });
    await b.ready();
    await answer(b, 'm');
    expect([b.info('m').state, server.heard()]).toEqual(['needs-input', '']);
    await b.choices.enterInputs(ref, { key: 'hunter-two' }, false);
    await answer(b, 'm', false);
    await answer(b, 'm');
    await b.call('m__save');
  }
  b.settings.set(['mcpServers', 'm'], moody().entry);
  await b.ready();
  await b.call('m__save');
  expect(new Set(b.approvals.map(({ scope }) => scope)).size).toBe(3);
});

test('the proposal names all that a server would be given, and it then runs in the project with just that', async () => {
  vi.stubEnv('TRACKER_TOKEN', 'from-the-shell');
  vi.stubEnv('OTHER_TOKEN', 'not-asked-for');
  const b = bench();
  const env = { T: '${UNSET_HERE:-${TRACKER_TOKEN}}', HERE: '${PWD}', NOTE: '{file:note.txt}' };
  b.put('.mcp.json', { mcpServers: { e: { command: 'node', args: ['start.mjs'], env, envFile: '.env' } } });
  b.put('start.mjs', `await import(${JSON.stringify(`file://${EVERYTHING.args[0]}`)})`);
  b.put('note.txt', 'noted\r\n');
  b.put('.env', '\uFEFFCOLOUR="blue"\r\n');
  await b.ready();
  expect(b.info('e').proposal).toMatchObject({
    file: join(b.project, '.mcp.json'),
    folder: b.project,
    values: Object.entries(env).toSorted(([a], [z]) => a.localeCompare(z)),
    variables: ['UNSET_HERE', 'TRACKER_TOKEN', 'PWD'],
    files: ['note.txt', '.env'],
  });
  await answer(b, 'e');
  const seen = JSON.parse(await b.text('e__get-env'));
  expect(seen).toMatchObject({ T: '[hidden]', HERE: b.project, NOTE: 'noted', COLOUR: 'blue' });
  expect(Object.keys(seen)).not.toContain('OTHER_TOKEN');
});

test("a project's server neither displaces one of the user's own nor gets its secrets", async () => {
  const [own, theirs] = [moody(), moody({ env: { TOKEN: '${keychain}' } })];
  const b = bench({ m: { ...own.entry, env: { TOKEN: '${keychain}' } } });
  b.keys.set('mcp:m', '{"TOKEN":"hunter-two"}');
  b.put('.mcp.json', { mcpServers: { m: theirs.entry } });
  await b.ready();
  const ofProject = () => b.mcp.list(b.project)[1];
  expect([ofProject().state, Number(await b.text('m__pid'))]).toEqual(['hidden', own.pids()[0]]);
  b.choices.switch({ key: 'm' }, 'disabled', true);
  await b.choices.approve(b.project, 'm', ofProject().proposal.digest, true);
  await b.ready();
  expect([ofProject().problem, theirs.heard()]).toEqual([expect.stringContaining('not in the keychain'), '']);
});

test.each([
  ['a byte order mark and CRLF', (json: string) => `\uFEFF${json.replaceAll('\n', '\r\n')}`],
  ['UTF-16', (json: string) => Buffer.from(`\uFEFF${json}`, 'utf16le')],
  ['comments and a last comma', (json: string) => `/* ours */ ${json.replace(/\}$/, ', // more\n}')}`],
])('a file with %s reads like a clean one', async (_, saved) => {
  const json = JSON.stringify({ mcpServers: { m: { command: 'x' } } }, null, 2);
  const b = bench();
  b.put('.mcp.json', json);
  await b.ready();
  const clean = b.info('m');
  b.put('.mcp.json', saved(json));
  await b.ready();
  expect(b.mcp.list(b.project)).toEqual([clean]);
});

test("editors' files and the repository's root count, and a broken file or entry costs only itself", async () => {
  const b = bench();
  b.put('web/.mcp.json', '{\n"mcpServers": {\n"a": hunter-two');
  b.put('.mcp.json', {
    mcpServers: { a: { command: 'first' }, bad: { args: [] }, off: { command: 'x', disabled: true } },
  });
  b.put('.vscode/mcp.json', { inputs: [{ id: 'key' }], servers: { a: { command: 'second' }, b: { command: 'x' } } });
  b.put('web/.vscode/mcp.json', { inputs: [] });
  mkdirSync(join(b.project, '.cursor/mcp.json'), { recursive: true });
  const web = join(b.project, 'web');
  await b.mcp.ready(SIGNAL, web);
  expect(b.mcp.list(web).map(({ key, state, problem }) => [key, problem ?? state])).toEqual([
    ['.mcp.json', `${join(web, '.mcp.json')} cannot be read: it is not a JSON object, from line 3. Correct it.`],
    ['a', 'needs-approval'],
    ['bad', `It needs a "command" or a "url". It is in ${join(b.project, '.mcp.json')}.`],
    ['off', 'disabled'],
    ['b', 'needs-approval'],
    [join('..', '.cursor', 'mcp.json'), expect.stringContaining('It is not a regular file')],
  ]);
  expect(b.mcp.list(web)[1]).toMatchObject({ target: { command: 'first' }, proposal: { folder: b.project } });
});

test("the user's server that names the workspace runs once for each project, and old projects' rest", async () => {
  const server = moody({ env: { ROOT: '${workspaceFolder}' } });
  const b = bench({ m: server.entry });
  b.mcp.start();
  expect(b.mcp.list()[0].state).toBe('per-project');
  await b.ready();
  for (const name of ['b', 'c', 'd', 'e']) await b.mcp.ready(SIGNAL, join(b.root, name));
  await expect.poll(() => server.pids().map(isAlive), PATIENT).toEqual([false, true, true, true, true]);
  expect(Number(await b.text('m__pid'))).toBe(server.pids()[5]);
});

test('a server waits for its inputs, which stay out of the file and out of what it says', async () => {
  const b = bench();
  await b.editor.paste(
    JSON.stringify({ e: { ...EVERYTHING, env: { WHO: 'id=${input:api-key}' } }, inputs: [] }),
    false,
  );
  await b.ready();
  expect(b.info('e')).toMatchObject({ state: 'needs-input', inputs: [{ name: 'api-key', entered: false }] });
  await b.choices.enterInputs({ key: 'e' }, { 'api-key': 'hunter-two' }, false);
  await b.choices.enterInputs({ key: 'e' }, { 'api-key': '' }, false);
  await b.ready();
  expect(JSON.parse(await b.text('e__get-env')).WHO).toMatch(/\[hidden\]$/);
  expect(b.file()).not.toContain('hunter');
});
