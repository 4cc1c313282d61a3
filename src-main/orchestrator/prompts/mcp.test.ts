import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { Ending } from '../../loop/run';
import { EVERYTHING, everythingOverHttp, moody } from '../../tools/mcp/testing/programs';
import { serve } from '../../tools/testing/web-server';
import { call, delegates, harness, isMain } from '../testing/harness';

const STOP = new Ending('aborted', 'The user stopped it.');
const save = call('mcp__m__save', { text: 'it' });
const relay = (request) => request.results.join('\n');
const serverTools = (request) => request.tools.filter((name) => name.startsWith('mcp__'));
const warnings = (h, fix) =>
  h.journal.all('warning').flatMap(({ problem }) => (problem.fix === fix ? [problem.message] : []));
const withServer = (server, settings = {}) => ({ settings: { mcpServers: { m: server.entry }, ...settings } });

test('subagents pull from different servers and from the same one at once, each with only its own toolset', async () => {
  const { url } = await everythingOverHttp();
  const tasks = [
    ['a', 'docs'],
    ['b', 'docs'],
    ['c', 'docs_2'],
  ];
  const pull = (request) =>
    call(`${serverTools(request).find((name) => name.endsWith('__echo'))}`, { message: request.first });
  const h = await harness(
    { main: [delegates(tasks.map(([goal, name]) => ({ goal, tools: [`mcp:${name}`] }))), 'Done.'], '*': [pull, relay] },
    { settings: { mcpServers: { docs: EVERYTHING, docs_2: { url } } } },
  );
  await h.turn();
  expect(h.requestsOf('main')[0].system).toContain('mcp:docs, mcp:docs_2.');
  for (const [goal, name] of tasks) {
    expect(h.run(goal)).toMatchObject({ state: 'completed', summary: `Echo: ${goal}` });
    expect(h.requestsOf(goal)[0].tools.filter((tool) => !tool.startsWith(`mcp__${name}__`))).toEqual([]);
  }
});

describe('a tool that writes', () => {
  test.each(['work-along', 'run-it-yourself'])('is asked about in %s, and a tool that reads is not', async (mode) => {
    const server = moody();
    const h = await harness({ main: [call('mcp__m__pid', {}), save, save, save, relay] }, withServer(server, { mode }));
    await h.send();
    expect(await h.answer('no')).toMatchObject({ kind: 'mcp', subject: 'mcp__m__save\n{\n  "text": "it"\n}' });
    await h.answer('conversation');
    await h.conversation.idle();
    expect(server.heard().match(/tools\/call save/g)).toHaveLength(2);
    expect(h.journal.all('approval_asked')).toHaveLength(2);
  });

  test.each([
    ['hands-off', 'saved it'],
    ['work-along', 'nobody can give it'],
    ['read-only', 'is not one of your tools'],
  ])('on the command line in %s gives "%s"', async (mode, result) => {
    const h = await harness({ main: [save, 'Done.'] }, { ...withServer(moody(), { mode }), unattended: true });
    await h.turn();
    expect(h.requestsOf('main')[0].tools).toContain('mcp__m__pid');
    expect(h.requestsOf('main')[1].results[0]).toContain(result);
  });

  test('is refused to a subagent, even in Hands Off', async () => {
    const server = moody();
    const script = { main: [delegates([{ goal: 'a', tools: ['mcp:m', 'mcp__m__save'] }]), 'Done.'], a: [save, relay] };
    const h = await harness(script, withServer(server, { mode: 'hands-off' }));
    await h.turn();
    expect(h.run('a').summary).toContain('Refused');
    expect(h.run('a').notes.join()).toContain('not given mcp__m__save');
    expect(server.heard()).not.toContain('save');
  });

  test.each([
    ['the server is no longer allowed', (h) => h.set('mcpServers.m.allowSubagentWrites', false)],
    ['the mode is Read Only', (h) => h.conversation.update({ mode: 'read-only' })],
  ])('runs for a subagent of an allowed server without asking, until %s', async (_, revoke) => {
    const server = moody({ allowSubagentWrites: true });
    const h = await harness(
      { main: [delegates([{ goal: 'a', tools: ['mcp:m'] }]), 'Done.'], a: [save, () => (revoke(h), save), relay] },
      withServer(server, { mode: 'work-along' }),
    );
    await h.turn();
    expect(h.requestsOf('a')[1].results).toEqual(['saved it']);
    expect(h.run('a').summary).toContain('Refused');
    expect(server.heard().match(/tools\/call save/g)).toHaveLength(1);
    expect(h.journal.all('approval_asked')).toEqual([]);
  });
});

test('a sealed run gets no tool of a server, and neither does a subagent under a restricted setting', async () => {
  const sealed = { goal: 'sealed', sealed: true, files: ['readme.md'], outputSchema: { type: 'object' } };
  const narrow = () => (h.set('delegation.toolsets', ['read']), delegates([{ goal: 'narrow' }]));
  const h = await harness(
    { main: [delegates([sealed]), narrow, 'Done.'], '*': ['{}'] },
    withServer(moody({ allowSubagentWrites: true })),
  );
  await h.turn();
  expect(h.requestsOf('sealed')[0].tools).toEqual(['read_file']);
  expect(serverTools(h.requestsOf('narrow')[0])).toEqual([]);
});

test("a strategy's roles get only what reads, also when the server has yet to connect", async () => {
  const h = await harness(() => 'A view.', withServer(moody({ allowSubagentWrites: true })));
  mkdirSync(join(h.home, 'agent/agents'), { recursive: true });
  for (const [name, tools] of [
    ['open', ''],
    ['named', 'tools: [mcp:m]\n'],
  ])
    writeFileSync(
      join(h.home, `agent/agents/${name}.md`),
      `---\nname: ${name}\ndescription: d\n${tools}---\nI am ${name}.`,
    );
  for (const question of ['before it connects', 'after'])
    await h.turn(question, { strategy: 'council', agents: ['open', 'named', 'analyst'] });
  const members = h.server.requests.filter(({ system }) => system.startsWith('I am '));
  expect(members).toHaveLength(4);
  for (const request of members) expect(request.tools).toContain('mcp__m__pid');
  expect([...h.server.requests, ...h.all()].flatMap(({ tools }) => tools)).not.toContain('mcp__m__save');
});

test('the first request waits for a server that is connecting, and Stop ends the wait', async () => {
  const server = moody();
  server.flag('gate');
  const h = await harness(() => 'Hello.', withServer(server));
  await h.send();
  await server.hears('started');
  await h.conversation.stop(STOP);
  expect(h.journal.all('main_ended')).toMatchObject([{ outcome: 'stopped' }]);
  expect(h.server.requests).toEqual([]);
  await h.send();
  server.unflag('gate');
  await h.conversation.idle();
  expect(h.server.requests.find(isMain).tools).toContain('mcp__m__pid');
});

test('a server that does not start is a warning, once, and the turn goes on', async () => {
  const h = await harness(() => 'Hello.', { settings: { mcpServers: { gone: { command: 'no-such-program-here' } } } });
  await h.turn();
  await h.turn();
  expect(warnings(h, 'integrations')).toEqual([expect.stringMatching(/"gone" did not start.*was not found/)]);
  expect(h.journal.all('main_ended')).toMatchObject([{ outcome: 'answered' }, { outcome: 'answered' }]);
});

test("Stop cancels a subagent's call, tells the server, and leaves it running", async () => {
  const server = moody();
  const script = { main: [delegates([{ goal: 'a', tools: ['mcp:m'] }])], a: [call('mcp__m__hang', {})] };
  const h = await harness(script, withServer(server));
  await h.send();
  await server.hears('tools/call hang');
  await h.conversation.stop(STOP);
  expect(h.run('a').state).toBe('aborted');
  await server.hears('notifications/cancelled');
  expect(h.engine.services.mcp.list()[0].state).toBe('connected');
});

describe('the offer to set up web search', () => {
  beforeEach(() => ['BRAVE_API_KEY', 'BRAVE_SEARCH_API_KEY', 'TAVILY_API_KEY'].forEach((name) => vi.stubEnv(name, '')));
  afterEach(() => void vi.unstubAllEnvs());
  const research = delegates([{ goal: 'a', tools: ['web'] }]);

  test.each([
    [1, 'a task names web', research, {}],
    [1, 'an agent lists web', delegates([{ goal: 'a', agent: 'researcher' }]), {}],
    [1, 'the main agent tries to search', call('web_search', { query: 'bees' }), {}],
    [0, 'a task only inherits web', delegates([{ goal: 'a' }]), {}],
    [0, 'search is turned off', research, { search: 'off' }],
  ])('is made %i times in two tries when %s', async (count, _, step, web) => {
    const h = await harness({ main: [step, step, 'Done.'], a: ['Found.'] }, { settings: { web, mode: 'read-only' } });
    await h.turn();
    expect(h.requestsOf('main')).toHaveLength(3);
    expect(warnings(h, 'search')).toHaveLength(count);
  });

  test('is not made when search is set up', async () => {
    const { url } = await serve((response) => response.end());
    const h = await harness({ main: [research, 'Done.'], a: ['Found.'] }, { settings: { web: { searchUrl: url } } });
    await h.turn();
    expect(h.run('a').tools).toContain('web_search');
    expect(warnings(h, 'search')).toEqual([]);
  });
});
