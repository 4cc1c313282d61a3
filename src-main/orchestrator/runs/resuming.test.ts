import { expect, test } from 'vitest';
import { hasFailed } from '../../../src-shared/log/resuming';
import { call, delegates, drive, goalOf, harness, isMain, never, writes } from '../testing/harness';
import { STOPPED_BY_USER } from './scheduler';

const tools = ['write', 'read'];
const resume = (h, ...runs) => h.finish('run.resume', { runIds: runs.map(({ id }) => id) });
const states = (h) => Object.fromEntries(h.all().map(({ goal, state }) => [goal, state]));

async function relaunch(h) {
  await h.engine.close();
  return drive(h.start(), h.conversation.info().id);
}

test('after a quit one Resume takes up the batch in order, with its children, and leaves what the user stopped', async () => {
  let quit = false;
  const finish = () => (quit ? 'ok' : { hold: never });
  const tasks = [
    { goal: 'second', after: ['first'], tools },
    { goal: 'first', id: 'first', tools },
    { goal: 'stopped', tools },
    { goal: 'parent', tools: [...tools, 'delegation'] },
  ];
  const h = await harness(
    {
      main: [delegates(tasks), 'done'],
      first: [writes('first', 'one'), finish],
      second: [call('read_file', { path: 'first' }), ({ results }) => results[0]],
      stopped: finish,
      parent: [delegates([{ goal: 'child' }]), 'ok'],
      child: [writes('child', 'two'), finish],
    },
    { settings: { delegation: { maxDepth: 2 } } },
  );
  await h.send();
  await Promise.all([h.requested('first', 1), h.requested('child', 1), h.requested('stopped')]);
  await h.command('run.stop', { runId: h.run('stopped').id });
  const later = await relaunch(h);
  quit = true;
  expect(later.all().filter((run) => !hasFailed(run))).toMatchObject([{ goal: 'stopped' }]);
  await resume(later, later.run('child'));
  expect(states(later)).toEqual({
    first: 'completed',
    second: 'completed',
    stopped: 'aborted',
    parent: 'completed',
    child: 'completed',
  });
  expect(later.run('second').summary).toContain('one');
  expect([h.read('child'), later.run('parent').change.files]).toMatchObject(['two', [{ path: 'child' }]]);
});

test('after a Stop, Resume takes up a run with what it waits for, and nothing else', async () => {
  let stopped = false;
  const tasks = [{ goal: 'a', id: 'a' }, { goal: 'b', after: ['a'] }, { goal: 'c' }].map((task) => ({
    ...task,
    tools: ['read'],
  }));
  const h = await harness({ main: [delegates(tasks), 'done'], '*': () => (stopped ? 'ok' : { hold: never }) });
  await h.send();
  await Promise.all([h.requested('a'), h.requested('c')]);
  const stopping = h.conversation.stop(STOPPED_BY_USER);
  expect(h.all().map((run) => run.stopped)).toEqual(Array(3).fill('together'));
  await stopping;
  stopped = true;
  await resume(h, h.run('b'));
  expect(states(h)).toEqual({ a: 'completed', b: 'completed', c: 'aborted' });
});

test.each([
  ['the server no longer has', (h) => h, 'local/old'],
  ['belongs to a provider that was removed', (h) => h.set('providers.other', undefined), 'other/old'],
])('a run whose model %s is resumed on one that exists, and so is what waited for it', async (_name, remove, model) => {
  const tasks = [
    { goal: 'a', id: 'a', model, tools: ['read'] },
    { goal: 'b', after: ['a'], tools: ['read'] },
  ];
  const refusal = model === 'local/old' ? { status: 404, error: 'model not found' } : { status: 400, error: 'no' };
  const h = await harness({
    main: [delegates(tasks), 'done'],
    '*': (request) => (request.model === 'old' ? refusal : 'ok'),
  });
  h.set('providers.other', { kind: 'openai-compatible', baseUrl: h.server.url });
  await h.turn();
  expect(states(h)).toEqual({ a: 'failed', b: 'aborted' });
  remove(h);
  await resume(h, h.run('a'));
  expect(states(h)).toEqual({ a: 'completed', b: 'completed' });
  expect(h.run('a')).toMatchObject({
    model: 'local/scripted',
    notes: [expect.stringContaining(`in place of ${model}`)],
  });
});

test("a crash ends a run's duration at its last sign of life", async () => {
  const h = await harness({
    main: [delegates([{ goal: 'a', tools: ['read'] }]), 'done'],
    a: [call('glob', { pattern: '*' }), { hold: never }],
  });
  await h.send();
  await h.requested('a', 1);
  const { at } = h.journal.eventsOf(h.run('a').id).at(-1);
  h.journal.fail(new Error('The disk is full.'));
  await h.conversation.idle();
  const later = await relaunch(h);
  await later.act(() => {});
  expect(later.run('a')).toMatchObject({ state: 'aborted', spans: [{ end: at }] });
});

/** Two attempts and a run that depends on them. The judge prefers the second, unless `instead` answers for it. */
async function contest(instead = () => undefined) {
  const names = ['x', 'y'];
  const h = await harness((request) => {
    const goal = goalOf(request);
    if (isMain(request))
      return request.step
        ? 'done'
        : delegates([
            { goal: 'try', id: 'try', attempts: 2, tools },
            { goal: 'next', after: ['try'], tools: ['read'] },
          ]);
    if (goal === 'try') return request.step ? 'ok' : writes('pick', names.shift());
    if (goal === 'next') return request.step ? request.results[0] : call('read_file', { path: 'pick' });
    return instead() ?? JSON.stringify({ ranking: [h.all()[1].id, h.all()[0].id] });
  });
  return h;
}

async function expectJudged(h, now) {
  const [worse, best] = now.all();
  expect([worse, best]).toMatchObject([{ landing: { state: 'discarded' } }, { rank: 1, landing: { state: 'landed' } }]);
  expect(await now.conversation.project.folder().diff(best.change)).toContain(`+${h.read('pick')}`);
  expect(now.run('next').summary).toContain(h.read('pick'));
  expect(now.all().map(({ state }) => state)).toEqual(Array(4).fill('completed'));
  expect(h.requestsOf('try')).toHaveLength(4);
}

test.each([
  ['a quit', { hold: never }, 3],
  ['a failure', { status: 400, error: 'no' }, 2],
])('judging goes on after %s of the judge, from its card or from the dependent', async (_name, answer, card) => {
  const answers = [answer];
  const h = await contest(() => answers.shift());
  await h.send();
  await h.server.waitFor((request) => goalOf(request).startsWith('Rank'));
  if (!('hold' in answer)) await h.conversation.idle();
  const later = await relaunch(h);
  await resume(later, later.all()[card]);
  await expectJudged(h, later);
});

test.each([
  ['the attempts are verified', (h) => h.all().some(({ activity }) => activity?.startsWith('verifying'))],
  ['the best is about to land', (h) => h.journal.all('attempts_ranked').length > 0],
])('judging goes on after a Stop while %s', async (_name, isDue) => {
  const h = await contest();
  h.set('landing.verifyCommand', 'true');
  await h.send();
  await h.until(() => isDue(h));
  await h.stop();
  expect(h.read('pick')).toBeNull();
  await resume(h, h.all()[0]);
  await expectJudged(h, h);
});

test('a chosen attempt that the user has undone waits for review when it does more', async () => {
  const h = await contest();
  await h.turn();
  const { id } = h.all()[1];
  await h.undo('try');
  const steps = [writes('more', 'more'), 'ok'];
  h.server.script = (request) => (isMain(request) ? 'done' : steps.shift());
  await h.finish('run.message', { runId: id, text: 'add more' });
  expect([h.journal.run(id).landing.state, h.read('pick')]).toEqual(['pending', null]);
});
