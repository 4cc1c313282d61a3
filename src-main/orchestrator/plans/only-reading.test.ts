import { expect, test } from 'vitest';
import { moody } from '../../tools/mcp/testing/programs';
import { call, delegates, harness, runs, writes } from '../testing/harness';
import { planning, proposes } from './testing/planning';

const together = (...answers) => ({ calls: answers.flatMap(({ calls }) => calls) });

test.each(['work-along', 'run-it-yourself', 'hands-off'])('in %s, all that would write is refused', async (mode) => {
  const server = moody();
  const tries = together(
    writes('a.txt', 'a'),
    call('edit_file', { path: 'readme.md', old: 'hello', new: 'bye' }),
    runs('touch b.txt'),
    call('create_agent', { name: 'x', description: 'x', systemPrompt: 'x' }),
    call('mcp__m__save', { text: 'it' }),
    call('read_file', { path: 'readme.md' }),
  );
  const h = await planning({ main: [tries, 'Done.'] }, { settings: { mode, mcpServers: { m: server.entry } } });
  await h.turn();
  const { tools, results } = h.requestsOf('main')[1];
  expect(results.slice(0, 5)).toEqual(Array(5).fill(expect.stringContaining('is not one of your tools')));
  expect(results[5]).toContain('hello');
  expect(tools).toEqual(expect.arrayContaining(['propose_plan', 'grep', 'mcp__m__pid']));
  expect(h.contents()).toEqual({ 'readme.md': 'hello\n' });
  expect(server.heard()).not.toContain('save');
});

test('with the switch off, the model is told nothing of plans', async () => {
  const h = await harness({ main: ['Hello.'] });
  await h.turn();
  expect(JSON.stringify(h.requestsOf('main')[0])).not.toContain('propose_plan');
});

test('earlier work can be read, but neither landed nor resumed', async () => {
  const control = (action) => call('subagent_control', { action, runId: 'a', message: 'More' });
  const tries = together(...['land', 'resume', 'steer', 'diff'].map(control));
  const h = await harness(
    { main: [delegates([{ id: 'a', goal: 'a' }]), 'Done.', tries, 'Done.'], a: [writes('a.txt', 'a\n'), 'Wrote.'] },
    { settings: { mode: 'work-along', delegation: { toolsets: ['write'] } } },
  );
  await h.turn();
  await h.command('conversation.update', { planFirst: true, mode: 'hands-off' });
  await h.turn();
  expect(h.requestsOf('main')[3].results.slice(-4)).toEqual([
    ...Array(3).fill(expect.stringContaining('you only read until the user has approved a plan')),
    expect.stringContaining('+a'),
  ]);
  expect([h.read('a.txt'), h.requestsOf('a').length]).toEqual([null, 2]);
});

test('a call of subagent becomes a plan', async () => {
  const h = await planning({ main: [delegates([{ goal: 'a' }], { background: true })] });
  await h.turn();
  expect([h.all(), h.conversation.plans.waiting.tasks]).toMatchObject([[], [{ goal: 'a' }]]);
});

test('a message to @agent becomes a plan, with no model call', async () => {
  const h = await planning({ main: ['Done.'], '*': ['Looks fine.'] });
  await h.turn('@reviewer Check it');
  expect([h.all(), h.server.requests, h.conversation.info().status]).toEqual([[], [], 'plan']);
  await h.plan.approve();
  expect(h.run('Check it')).toMatchObject({ agent: { name: 'reviewer' }, state: 'completed' });
  expect(h.mainText()).toContain('Looks fine.');
});

test('a strategy needs no plan, because its roles only read', async () => {
  const h = await planning(() => 'A view.', { settings: { mode: 'hands-off' } });
  await h.turn('Which way?', { strategy: 'collaborate' });
  const tools = new Set(h.server.requests.flatMap((request) => request.tools));
  expect(h.all().map(({ state }) => state)).toEqual(Array(4).fill('completed'));
  expect([...tools].toSorted()).toEqual(['git_read', 'glob', 'grep', 'read_file', 'web_fetch']);
});

test('an approval holds through a message sent during the work, and ends with that work', async () => {
  const held = Promise.withResolvers<void>();
  const h = await planning({ main: [proposes([{ goal: 'a' }]), 'Noted.'], a: [{ text: 'Ok.', hold: held.promise }] });
  const mayWrite = () => h.requestsOf('main').at(-1).tools.includes('write_file');
  await h.turn();
  await h.plan.begin();
  await h.send('Mind the tests');
  await h.until(() => h.journal.all('main_ended').length === 2);
  expect(mayWrite()).toBe(true);
  held.resolve();
  await h.conversation.idle();
  expect([mayWrite(), h.requestsOf('main').length]).toEqual([true, 3]);
  await h.turn('Another job');
  expect(mayWrite()).toBe(false);
});

test('an approval gives no more than the mode allows', async () => {
  const h = await planning(
    { main: [proposes([], ['Write a']), writes('a.txt', 'a'), 'Done.'] },
    { settings: { mode: 'read-only' } },
  );
  await h.turn();
  expect((await h.plan.preview()).limits.lands).toBe('nowhere');
  await h.plan.approve();
  expect([h.read('a.txt'), h.requestsOf('main')[2].results.at(-1)]).toEqual([null, expect.stringContaining('Refused')]);
});
