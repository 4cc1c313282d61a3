import { expect, test } from 'vitest';
import { planning, proposes } from '../../plans/testing/planning';
import { delegates, goalOf, harness, isMain, writes } from '../../testing/harness';

const models = ['local/one', 'local/two'];

/** Each attempt writes its model's name, and the judge prefers the last. */
async function contest(settings = {}) {
  const h = await harness(
    (request) => {
      if (isMain(request)) return request.step ? 'done' : delegates([{ goal: 'try', models }]);
      if (goalOf(request) === 'try') return request.step ? 'wrote it' : writes('f', request.model);
      const attempts = h.all().filter(({ goal }) => goal === 'try');
      return JSON.stringify({ ranking: attempts.map(({ id }) => id).toReversed() });
    },
    { settings },
  );
  await h.turn();
  return h;
}

test('each attempt runs on its own model, the judge is not told whose is whose, and the main agent is', async () => {
  const h = await contest();
  expect(h.all().map(({ model, askedModel }) => [model, askedModel])).toEqual([
    ['local/one', 'local/one'],
    ['local/two', 'local/two'],
    ['local/scripted', null],
  ]);
  expect(h.read('f')).toBe('two');
  expect(h.server.requests.find((request) => goalOf(request).startsWith('Rank')).first).not.toContain('local/');
  expect(h.mainText()).toContain('Attempt: chosen\nModel: local/two');
});

test('a pinned Subagent model takes the place of each, and each run says so', async () => {
  const h = await contest({ delegation: { model: 'local/pinned' } });
  expect(h.all().map(({ model, notes }) => [model, notes])).toEqual([
    ...models.map((asked) => [
      'local/pinned',
      [`It asks for ${asked}, but the settings pin all subagents to local/pinned.`],
    ]),
    ['local/pinned', []],
  ]);
});

test('fields that disagree, and a sealed task for an outside agent, are refused before anything starts', async () => {
  const tasks = [
    { goal: 'a', models, attempts: 3 },
    { goal: 'b', models, model: 'local/one' },
    { goal: 'c', models, forEach: ['x'] },
    { goal: 'd', model: 'codex', sealed: true, files: ['readme.md'], outputSchema: { type: 'object' } },
  ];
  const h = await harness({ main: [delegates(tasks), 'done'] });
  h.set('providers.codex', { kind: 'acp', command: 'codex-acp' });
  await h.turn();
  expect(h.all()).toEqual([]);
  expect(h.mainText()).toContain('In task 1, attempts is 3, but models names 2.');
  expect(h.mainText()).toContain('In task 2, give model or models, not both.');
  expect(h.mainText()).toContain('In task 3, attempts cannot be combined with forEach');
  expect(h.mainText()).toMatch(/In task 4, a sealed task cannot go to Codex.*Set model to/);
});

test('the main agent is told of outside agents only when there are any', async () => {
  const h = await harness({ main: ['done'] });
  await h.turn();
  h.set('providers.codex', { kind: 'acp', command: 'codex-acp' });
  await h.turn();
  expect(h.server.requests.map(({ system }) => system.includes('Outside coding agents'))).toEqual([false, true]);
  expect(h.server.requests[1].system).toContain('codex/default (Codex)');
});

test("a plan shows its attempts' models, and the user can change them or go back to one", async () => {
  const h = await planning({ main: [proposes([{ goal: 'try', models }]), 'done'] });
  await h.turn();
  const shown = async () => (await h.plan.preview()).tasks[0].model;
  expect(await shown()).toBe('local/one, local/two');
  await expect(h.plan.edit(1, { models: ['local/one', 'gemini'] })).rejects.toThrow('add it in Settings → Models');
  await h.plan.edit(1, { models: [...models, 'inherit'] });
  expect(await shown()).toBe('local/one, local/two, local/scripted');
  await h.plan.edit(1, { model: 'local/two' });
  expect(h.conversation.plans.waiting.tasks[0]).toMatchObject({ model: 'local/two', attempts: 3 });
  expect(await shown()).toBe('local/two');
});
