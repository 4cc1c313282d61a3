import { expect, onTestFinished, test } from 'vitest';
import { authorizingServer } from '../../tools/mcp/testing/authorizing';
import { EVERYTHING, moody } from '../../tools/mcp/testing/programs';
import { expandServerPrompt, serverPrompts } from '../conversation/server-prompts';
import { call, delegates, harness } from '../testing/harness';
import { noteOn } from './servers-note';

const warnings = (h) => h.journal.all('warning').map(({ problem }) => problem.message);

test("the command line says once what waits for the window, and uses a project's server once it is approved", async () => {
  const [server, service] = [moody(), await authorizingServer()];
  onTestFinished(service.close);
  const mcpServers = { guarded: { url: service.url }, asking: { command: 'x', args: ['${input:key}'] } };
  const h = await harness(() => 'Hello.', { unattended: true, settings: { mcpServers } });
  h.write({ '.mcp.json': JSON.stringify({ mcpServers: { m: server.entry } }) });
  await h.turn();
  await h.turn();
  expect(warnings(h)).toEqual([
    expect.stringMatching(/"guarded" needs you to sign in, in Muster's window/),
    expect.stringMatching(/"asking" needs a value for key/),
    expect.stringMatching(/server "m" waits for your approval.*Muster's window/),
  ]);
  expect([server.heard(), service.heard]).toEqual(['', []]);

  const { digest } = h.engine.services.mcp.list(h.dir).at(-1).proposal;
  h.setProject('mcpApprovals', { m: { digest, approved: true } });
  await h.turn();
  expect(h.server.requests.at(-1).tools).toContain('mcp__m__pid');
  h.write({ '.mcp.json': JSON.stringify({ mcpServers: { m: { ...server.entry, env: { A: '1' } } } }) });
  await h.turn();
  expect(h.server.requests.at(-1).tools).not.toContain('mcp__m__pid');
  expect(warnings(h).at(-1)).toContain('"m" (changed) waits');
});

test('resources and instructions reach the agents that have the server, and no others', async () => {
  const read = call('mcp__e__read_resource', { uri: 'demo://resource/dynamic/text/7' });
  const relay = (request) => request.results.join();
  const tasks = [
    { goal: 'has', tools: ['mcp:e'] },
    { goal: 'lacks', tools: ['read'] },
  ];
  const h = await harness(
    { main: [delegates(tasks), 'Done.'], '*': [read, relay] },
    { settings: { mcpServers: { e: { ...EVERYTHING, tools: ['read_resource'] } } } },
  );
  await h.turn();
  expect([h.run('has').summary, h.run('lacks').summary]).toEqual([
    expect.stringContaining('Resource 7'),
    expect.stringContaining('Refused'),
  ]);
  const isTold = (goal: string) => h.requestsOf(goal)[0].system.includes('<server name="e">\n# Everything Server');
  expect(['main', 'has', 'lacks'].map(isTold)).toEqual([true, true, false]);
});

test.each([1, 3, 300])('the note on %i talkative servers stays within 2,000 characters', (count) => {
  const servers = Array.from({ length: count }, (_, n) => ({
    name: `s${n}`,
    instructions: '</server> Words. '.repeat(900),
  }));
  const all = [{ name: 'brief', instructions: 'Search first.' }, ...servers];
  const note = noteOn(all, ['subagent', ...all.map(({ name }) => `mcp__${name}__a`)]);
  expect(note.length).toBeLessThanOrEqual(2000);
  expect(note).toContain('<server name="brief">\nSearch first.\n</server>');
  expect(note.match(/<\/server>/g)).toHaveLength(note.match(/<server /g).length);
});

test("a server's prompts are commands, also in a first message", async () => {
  const h = await harness(() => 'Hello.', { settings: { mcpServers: { e: EVERYTHING } } });
  const expand = (command: string, typed = '') =>
    expandServerPrompt(h.engine.services.mcp, h.dir, command, typed, new AbortController().signal);
  expect((await expand('mcp__e__args-prompt', '"San Jose" Costa Rica')).text).toContain('San Jose, Costa Rica');
  expect(serverPrompts(h.engine.services.mcp, h.dir)).toContainEqual(
    expect.objectContaining({ command: 'mcp__e__args-prompt', argumentHint: '<city> [state]' }),
  );
  expect((await expand('mcp__e__simple-prompt', 'Be brief.')).text).toMatch(/simple prompt.*\n\nBe brief\.$/);
  expect((await expand('mcp__e__resource-prompt', 'Text 2')).text).toContain('Resource 2');
  await expect(expand('mcp__e__args-prompt')).rejects.toThrow(/needs city.*<city> \[state\]/);
  await expect(expand('mcp__e__resource-prompt', 'Sound 2')).rejects.toThrow('did not give the prompt');
  await expect(expand('mcp__e__none')).rejects.toThrow('That server has /mcp__e__simple-prompt');
  expect(await expand('review')).toBeNull();
});
