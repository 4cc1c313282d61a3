import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gate } from '../../e2e/model-server/server';
import { missingRoles } from '../orchestrator/conversation/deliberations';
import { call, harness, never } from '../orchestrator/testing/harness';
import { deliberating, ROLES } from './testing/deliberating';

test('collaborate: research, two views side by side, and an answer that joins the conversation', async () => {
  const h = await deliberating({ 'analyst view': async () => (await h.reached('visionary view'), 'careful view') });
  await h.turn('we use Postgres');
  await h.turn('/collaborate Should we shard?');
  expect(h.part('researcher research').first).toMatch(/Should we shard\?[^]*User: we use Postgres/);
  expect(h.part('visionary view').first).toContain('said by researcher research');
  expect(h.part('coordinator answer').first).toMatch(/careful view[^]*said by visionary view/);
  expect(h.part('analyst view').tools.toSorted()).toEqual(['git_read', 'glob', 'grep', 'read_file', 'web_fetch']);
  expect(h.ended()).toMatchObject({ answer: 'said by coordinator answer', missing: [], note: null });
  await h.turn('and then?');
  expect(h.mainText()).toContain('said by coordinator answer');
  expect(h.mainText()).not.toContain('careful view');
});

test('a failed specialist makes the answer partial, and a retry makes it whole', async () => {
  const answers = { 'analyst view': { status: 400, error: 'analyst is down' } };
  const h = await deliberating(answers);
  await h.turn('q', { strategy: 'collaborate' });
  expect(h.ended()).toMatchObject({
    answer: 'said by coordinator answer',
    missing: [{ role: 'analyst', reason: expect.stringContaining('analyst is down') }],
  });
  expect(h.part('coordinator answer').first).toContain('Missing parts');
  delete answers['analyst view'];
  await h.finish('deliberation.retry', { runId: h.ended().missing[0].runId });
  expect(h.ended().missing).toEqual([]);
  expect(h.part('coordinator answer').first).toContain('said by analyst view');
  expect(h.parts()).not.toContain('main');
});

test('a missing role that was resumed from its card still gets into the answer, without running again', async () => {
  const answers = { 'analyst view': { status: 400, error: 'analyst is down' } };
  const h = await deliberating(answers);
  await h.turn('q', { strategy: 'collaborate' });
  const { runId } = h.ended().missing[0];
  delete answers['analyst view'];
  await h.finish('run.resume', { runIds: [runId] });
  await h.finish('deliberation.retry', { runId });
  expect(h.ended().missing).toEqual([]);
  expect(h.parts().filter((part) => part === 'analyst view')).toHaveLength(2);
  expect(h.part('coordinator answer').first).toContain('said by analyst view');
  await expect(h.command('deliberation.retry', { runId })).rejects.toThrow('nothing to retry');
});

test('roles that one Stop cut off are retried together, even if one has failed from its card since', async () => {
  const held = { text: 'never sent', hold: gate().promise };
  const answers = { 'analyst view': held, 'visionary view': held };
  const h = await deliberating(answers);
  await h.send('q', { strategy: 'collaborate' });
  await Promise.all([h.reached('analyst view'), h.reached('visionary view')]);
  await h.finish('conversation.stop', {});
  const [analyst, visionary] = h.ended().missing;
  answers['visionary view'] = { status: 400, error: 'visionary is down' };
  await h.finish('run.resume', { runIds: [visionary.runId] });
  expect(h.journal.run(visionary.runId).state).toBe('failed');
  delete answers['analyst view'];
  delete answers['visionary view'];
  await h.finish('deliberation.retry', { runId: analyst.runId });
  expect(h.ended().missing).toEqual([]);
});

test("when the synthesis fails, the specialists' texts are the answer, and it can be tried again", async () => {
  const answers = { 'coordinator answer': { status: 400, error: 'no' } };
  const h = await deliberating(answers);
  await h.turn('q', { strategy: 'collaborate' });
  expect(h.ended()).toMatchObject({
    answer: expect.stringMatching(/researcher research[^]*analyst view/),
    missing: [{ role: 'coordinator' }],
  });
  delete answers['coordinator answer'];
  await h.finish('deliberation.retry', { runId: h.ended().missing[0].runId });
  expect(h.ended()).toMatchObject({ answer: 'said by coordinator answer', missing: [] });
});

test("a debate runs its rounds, each role on its own model, and takes up the user's point", async () => {
  const added = gate();
  const h = await deliberating(
    { 'analyst round': { text: 'I object', hold: added.promise } },
    { delegation: { model: 'local/pinned' }, debate: { models: { analyst: 'local/sharp' } } },
  );
  await h.send('/debate q');
  await h.reached('analyst round');
  await h.command('deliberation.addPoint', {
    deliberationId: h.journal.all('deliberation_started')[0].deliberationId,
    text: 'mind the cost',
  });
  added.open();
  await h.conversation.idle();
  expect(
    h
      .all()
      .map(({ role }) => `${role.phase}${role.round}`)
      .join(' '),
  ).toBe('Split0 Analysis0 Analysis0 Analysis0 Round1 Round1 Round1 Round2 Round2 Round2 Answer0');
  expect(h.part('analyst view').first).not.toContain('said by researcher');
  expect(h.part('visionary round').first).toMatch(/I object[^]*mind the cost/);
  expect([h.part('analyst round').model, h.part('visionary round').model]).toEqual(['sharp', 'pinned']);
  expect(h.part('coordinator answer').first).toContain('Still disputed');
});

test('a debate ends early when nobody has a new objection', async () => {
  const content = Object.fromEntries(ROLES.map((name) => [`${name} round`, 'Agreed.\n\n**NO NEW OBJECTIONS**']));
  const h = await deliberating(content, { debate: { maxRounds: 4 } });
  await h.turn('/debate q');
  expect(h.parts().filter((part) => part.endsWith('round'))).toHaveLength(3);
  expect(h.ended().note).toContain('nobody had a new objection');
});

test("a debate's time limit holds in the middle of a round, and the synthesis still follows", async () => {
  const h = await deliberating(
    { 'analyst round': { text: 'I was saying', hold: never } },
    { debate: { timeLimitSeconds: 4 } },
  );
  await h.turn('/debate q');
  expect(h.ended()).toMatchObject({
    answer: 'said by coordinator answer',
    missing: [{ role: 'analyst' }],
    note: expect.stringContaining('time limit'),
  });
  expect(h.part('coordinator answer').first).toContain('I was saying');
});

test('a council is chosen by the main model, by the user, or in the deliberate tool', async () => {
  const members = ['reviewer', 'analyst', 'visionary'];
  const h = await deliberating({
    'main choose': JSON.stringify({ agents: members }),
    main: ({ step }) =>
      step
        ? 'noted'
        : call('deliberate', { strategy: 'council', question: 'q', agents: ['Researcher', 'analyst', 'reviewer'] }),
  });
  const spoke = () =>
    h
      .all()
      .filter(({ role }) => role.deliberationId === h.ended().deliberationId && role.phase === 'Council')
      .map(({ agent }) => agent.name);
  await h.turn('/council q');
  expect(spoke()).toEqual(members);
  await h.turn('q', { strategy: 'council', agents: ['researcher', 'visionary', 'reviewer'] });
  expect(spoke()).toEqual(['researcher', 'visionary', 'reviewer']);
  await h.turn('ask the council');
  expect(spoke()).toEqual(['researcher', 'analyst', 'reviewer']);
  expect(h.part('main').last.text).toContain('said by coordinator answer');
  await expect(h.send('q', { strategy: 'council', agents: ['analyst', 'wizard', 'reviewer'] })).rejects.toThrow(
    'no agent named "wizard"',
  );
  await expect(h.send('q', { strategy: 'council', agents: ['analyst'] })).rejects.toThrow('3 to 5');
});

test('a council that could not be chosen is stood in for, which is whole and does not sit twice', async () => {
  const down = { status: 400, error: 'down' };
  const answers = { 'main choose': down, 'analyst view': down };
  const h = await deliberating(answers);
  const note = expect.stringContaining('No council could be chosen');
  await h.turn('/council q');
  expect(h.ended()).toMatchObject({ missing: [{ role: 'analyst' }], note });
  expect(h.part('coordinator answer').first).not.toContain('main agent');
  delete answers['analyst view'];
  await h.finish('deliberation.retry', { runId: h.ended().missing[0].runId });
  expect(h.ended()).toMatchObject({ missing: [], note });

  // Recovery logs this after a crash.
  const { deliberationId } = h.ended();
  expect(missingRoles(h.journal, deliberationId)).toEqual([]);

  // A stored conversation may name the chooser all the same.
  const missing = [{ role: 'main agent', runId: h.all()[0].id, reason: 'down' }];
  expect(h.all()[0]).toMatchObject({ state: 'failed', role: { phase: 'Choosing' } });
  await h.act(() => h.journal.append({ type: 'deliberation_ended', deliberationId, answer: '', missing, note: null }));
  await h.finish('deliberation.retry', { runId: missing[0].runId });
  expect(h.ended()).toMatchObject({ answer: 'said by coordinator answer', missing: [], note });
  expect(h.parts().filter((part) => part === 'visionary view')).toHaveLength(1);
});

test('a council that was stopped while it was being chosen is chosen again by a retry', async () => {
  const answers: Record<string, unknown> = { 'main choose': { hold: never } };
  const h = await deliberating(answers);
  await h.send('/council q');
  await h.reached('main choose');
  await h.stop();
  answers['main choose'] = JSON.stringify({ agents: ['reviewer', 'analyst', 'visionary'] });
  await h.finish('deliberation.retry', { runId: h.ended().missing[0].runId });
  expect(h.ended()).toMatchObject({ missing: [], note: null });
  expect(h.part('coordinator answer').first).toContain('said by reviewer view');
});

test('Stop ends a deliberation with no further request, and keeps what was said', async () => {
  const h = await deliberating({ 'analyst view': { hold: never }, 'visionary view': { hold: never } });
  await h.send('/collaborate q');
  await Promise.all([h.reached('analyst view'), h.reached('visionary view')]);
  await h.stop();
  expect(h.parts()).toHaveLength(3);
  expect(h.ended()).toMatchObject({
    answer: expect.stringContaining('said by researcher'),
    note: 'Stopped by the user.',
  });
});

test("the turn's run limit holds for a strategy, and a deleted role falls back to the shipped one", async () => {
  const h = await deliberating({}, { delegation: { maxRunsPerTurn: 2 } });
  rmSync(join(h.home, 'agent/agents/researcher.md'));
  await h.turn('/collaborate q');
  expect(h.all().map(({ agent }) => agent.name)).toEqual(['researcher']);
  expect(h.ended().note).toContain('maxRunsPerTurn');
});

test('@name hands the message to that agent, and the main agent answers from its report', async () => {
  const h = await harness({ 'look around': ['it is small'], main: ['relayed'] });
  await h.turn('@Scout look around');
  expect(h.run('look around').agent.name).toBe('scout');
  expect(h.requestsOf('main').map(({ last }) => last.text)).toEqual([expect.stringContaining('it is small')]);
  await h.turn('@readme.md explain this');
  expect(h.all()).toHaveLength(1);
});

test('with delegation off, strategies and @name are refused with the reason, and nothing is logged', async () => {
  const h = await harness({}, { settings: { delegation: { enabled: false } } });
  for (const text of ['/debate q', '@scout look']) await expect(h.send(text)).rejects.toThrow('Delegation is off');
  expect(h.journal.events).toEqual([]);
});
