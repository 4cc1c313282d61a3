import { afterEach, expect, test, vi } from 'vitest';
import { serve } from '../testing/web-server';
import { bench } from './testing/bench';
import { EVERYTHING, everythingOverHttp, isAlive, moody, NEWEST, newestOverHttp, PATIENT } from './testing/programs';

afterEach(() => void (vi.unstubAllEnvs(), vi.useRealTimers()));

test('calls the reference server over every transport at once, and asks only for a tool that writes', async () => {
  const [http, sse] = await Promise.all([everythingOverHttp(), everythingOverHttp('sse')]);
  const b = bench({ local: EVERYTHING, remote: { type: 'http', url: http.url }, old: { type: 'sse', url: sse.url } });
  await b.ready();
  expect(b.mcp.list().map(({ state, problem }) => problem ?? state)).toEqual(Array(3).fill('connected'));

  const messages = ['local', 'remote', 'old'].flatMap((name) => [1, 2, 3].map((n) => [name, `${name} ${n}`]));
  const echoes = await Promise.all(messages.map(([name, message]) => b.text(`${name}__echo`, { message })));
  expect(echoes).toEqual(messages.map(([, message]) => `Echo: ${message}`));
  expect(await b.call('remote__get-tiny-image')).toMatchObject({
    text: expect.stringContaining('[Image 1]'),
    images: [{ name: 'Image 1', mimeType: 'image/png', data: expect.stringMatching(/^iVBOR/) }],
  });
  expect(await b.call('local__get-sum', { a: 'one' })).toMatchObject({ isError: true });
  expect(b.approvals).toEqual([]);

  await b.call('local__toggle-subscriber-updates');
  const tool = 'mcp__local__toggle-subscriber-updates';
  expect(b.approvals).toEqual([{ kind: 'mcp', subject: tool, scope: tool }]);
});

test('calls a server that speaks only the newest protocol', async () => {
  const b = bench({ local: NEWEST, remote: { url: (await newestOverHttp()).url } });
  await b.ready();
  expect(b.mcp.list().map(({ state, problem }) => problem ?? state)).toEqual(['connected', 'connected']);
  expect([await b.text('local__greet'), await b.text('remote__greet')]).toEqual(['Hello.', 'Hello.']);
});

test("gives a server its own values and no provider's key, and hides its secrets in what it says", async () => {
  vi.stubEnv('OPENAI_API_KEY', 'sk-provider');
  vi.stubEnv('HOUSE_MODEL', 'sk-named-in-settings');
  vi.stubEnv('GITHUB_TOKEN', 'for-another-tool');
  vi.stubEnv('TEAM', 'bees');
  vi.stubEnv('ELECTRON_RUN_AS_NODE', '1');
  const env = { TOKEN: 'hunter-two', GROUP: '${env:TEAM}/${UNSET_HERE:-all}', ROOT: '/srv/shared/documents' };
  const b = bench({ a: { ...EVERYTHING, env }, greedy: { ...EVERYTHING, env: { KEY: '${OPENAI_API_KEY}' } } });
  await b.ready();
  const seen = JSON.parse(await b.text('a__get-env'));
  expect(seen).toMatchObject({ TOKEN: '[hidden]', GROUP: 'bees/all', ROOT: env.ROOT });
  for (const name of ['OPENAI_API_KEY', 'HOUSE_MODEL', 'GITHUB_TOKEN', 'ELECTRON_RUN_AS_NODE'])
    expect(Object.keys(seen)).not.toContain(name);
  expect(b.info('greedy').problem).toContain("is a provider's key");
});

const statesOf = (b) => Object.fromEntries(b.mcp.list().map(({ key, state, problem }) => [key, problem ?? state]));

test('names what is wrong with each entry that cannot be read, and runs the good one', async () => {
  const good = moody();
  const b = bench({
    'My server': good.entry,
    'My.server': good.entry,
    empty: {},
    nothing: null,
    typed: { command: 'node', args: 'a b' },
    off: { ...good.entry, disabled: true },
  });
  await b.ready();
  expect(b.settings.state().problem).toBeNull();
  expect(statesOf(b)).toEqual({
    'My server': 'connected',
    'My.server': expect.stringContaining('too like "My server"'),
    empty: 'It needs a "command" or a "url".',
    nothing: expect.stringContaining('expected object'),
    typed: expect.stringContaining('args: '),
    off: 'disabled',
  });
  expect([Number(await b.text('My-server__pid'))]).toEqual(good.pids());
});

test('names why each server cannot start, without its secrets', async () => {
  const crashing = moody({ env: { DB_PASSWORD: 'hunter-two' } });
  crashing.flag('broken');
  const locked = await serve((response) => response.writeHead(401).end());
  const b = bench({
    good: moody().entry,
    missing: { command: 'no-such-program-here' },
    crashing: crashing.entry,
    locked: { url: locked.url, headers: { Authorization: 'Bearer hunter-two' } },
    torn: { url: locked.url, headers: { Authorization: 'hunter\ntwo' } },
    forgotten: moody({ env: { TOKEN: '${keychain}' } }).entry,
  });
  await b.ready();
  expect(statesOf(b)).toEqual({
    good: 'connected',
    missing: expect.stringContaining('no-such-program-here was not found'),
    crashing: 'Its process ended. Its last output:\nThe database refused [hidden].',
    locked: expect.stringContaining('HTTP 401'),
    torn: expect.stringContaining('Authorization has a character'),
    forgotten: expect.stringContaining('TOKEN is not in the keychain'),
  });
  expect(JSON.stringify(b.mcp.list())).not.toContain('hunter');
  expect(locked.requests[0].headers.authorization).toBe('Bearer hunter-two');
});

test('a server that dies fails that call, and starts again for the next', async () => {
  const server = moody();
  const b = bench({ m: server.entry });
  await b.ready();
  await expect(b.call('m__die')).rejects.toThrow(/server m failed.*Its process ended.*Out of cheese/s);
  expect(b.info('m').state).toBe('stopped');
  const pids = await Promise.all([b.text('m__pid'), b.text('m__pid')]);
  expect(server.pids()).toHaveLength(2);
  expect(pids.map(Number)).toEqual([server.pids()[1], server.pids()[1]]);
});

test('a call that hangs gets the server replaced, while a call that reports progress finishes', async () => {
  const server = moody({ timeoutSeconds: 3 });
  const b = bench({ m: server.entry });
  await b.ready();
  const slow = b.text('m__wait');
  await expect(b.call('m__hang')).rejects.toThrow('did not answer within 3 seconds');
  expect(Number(await b.text('m__pid'))).toBe(server.pids()[1]);
  server.flag('release');
  expect(await slow).toBe('released');
  await expect.poll(() => server.pids().map(isAlive), PATIENT).toEqual([false, true]);
});

test('a remote server that dies fails the call under way, and is used again when it is back', async () => {
  const http = await everythingOverHttp();
  const b = bench({ r: { url: http.url, timeoutSeconds: 600 } });
  await b.ready();
  const long = b.call('r__trigger-long-running-operation', { duration: 500, steps: 1 }).catch((error) => error.message);
  await b.text('r__echo', { message: 'after it' });
  await http.kill();
  expect(await long).toContain('server r failed');
  await expect(b.call('r__echo', { message: 'x' })).rejects.toThrow('refused the connection');
  await everythingOverHttp('streamableHttp', http.port);
  expect(await b.text('r__echo', { message: 'back' })).toBe('Echo: back');
});

test('a call is sent again, once, when a remote server has forgotten the session', async () => {
  let sessions = 0;
  const site = await serve((response, { method, headers }) => {
    if (method !== 'POST') return response.writeHead(405).end();
    const { id, method: asked, params } = JSON.parse(site.requests.at(-1).body);
    if (id === undefined) return response.writeHead(202).end();
    if (asked === 'tools/call' && headers['mcp-session-id'] === '1') return response.writeHead(404).end();
    if (asked === 'initialize') response.setHeader('mcp-session-id', String(++sessions));
    const result = {
      initialize: {
        protocolVersion: params?.protocolVersion,
        capabilities: { tools: {} },
        serverInfo: { name: 'a', version: '1' },
      },
      'tools/list': { tools: [{ name: 'count', inputSchema: { type: 'object' } }] },
      'tools/call': { content: [], structuredContent: { sessions } },
    }[asked];
    if (!result) return response.writeHead(400).end();
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ jsonrpc: '2.0', id, result }));
  });
  const b = bench({ r: { url: site.url } });
  await b.ready();
  expect(await b.text('r__count')).toBe('{"sessions":2}');
});

test('follows a change in the list of tools, and refuses a tool that has stopped being read-only', async () => {
  const server = moody();
  const b = bench({ m: server.entry });
  await b.ready();
  await b.call('m__grow');
  await expect.poll(() => b.info('m').tools.map(({ name }) => name), PATIENT).toContain('grown');
  server.flag('all-write');
  await expect(b.call('m__die')).rejects.toThrow('process ended');
  expect(await b.text('m__pid')).toContain('no longer only reads');
  expect(b.mcp.tools('subagent')).toEqual([]);
});

test('waits only so long for a server that does not answer, and tries a failed one again later', async () => {
  const [silent, broken] = [moody(), moody()];
  silent.flag('gate');
  broken.flag('broken');
  const b = bench({ silent: silent.entry, broken: broken.entry });
  b.mcp.start();
  await expect.poll(() => b.info('broken').state, PATIENT).toBe('failed');
  broken.unflag('broken');
  vi.setSystemTime(Date.now() + 31_000);
  await b.ready();
  expect(b.info('silent').state).toBe('connecting');
  await expect.poll(() => b.info('broken').state, PATIENT).toBe('connected');
  await b.mcp[Symbol.asyncDispose]();
  expect(silent.pids().filter(isAlive)).toEqual([]);
});

test('a change of settings touches only its own server, and closing ends even stubborn processes', async () => {
  const [one, two] = [moody(), moody()];
  const b = bench({ one: one.entry, two: two.entry });
  await b.ready();
  const children = [Number(await b.text('one__stubborn')), Number(await b.text('two__stubborn'))];
  const hung = b.call('two__hang').catch((error) => error.message);
  await two.hears('tools/call hang');
  b.choices.switch({ key: 'one' }, 'allowSubagentWrites', true);
  b.choices.switch({ key: 'two' }, 'disabled', true);
  expect(await hung).toContain('turned off the server two');
  await expect.poll(() => [...two.pids(), children[1]].filter(isAlive), PATIENT).toEqual([]);
  expect([...one.pids(), children[0]].map(isAlive)).toEqual([true, true]);
  await b.mcp[Symbol.asyncDispose]();
  expect([...one.pids(), children[0]].map(isAlive)).toEqual([false, false]);
});
