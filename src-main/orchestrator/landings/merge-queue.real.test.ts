import { expect, test, vi } from 'vitest';
import { gate } from '../../../e2e/model-server/server';
import { lines } from '../../worktrees/testing/world';
import { drive, never, runs, writes } from '../testing/harness';
import { queued } from '../testing/queued';

const numbered = (count: number) => Array.from({ length: count }, (_, at) => `n${at}`);
const all = (count: number, state: string) => Array.from({ length: count }, () => state);

test.each(Array.from({ length: 16 }, (_, at) => at))(
  'one bad change at place %i of 16 is held after at most 12 verify runs, its fix-up included',
  async (at) => {
    const goals = ['lead', ...numbered(15)];
    const h = await queued(goals.slice(1), { edits: { [goals[at]]: writes('bad', '') } });
    await h.drain();
    expect(goals.map((goal) => h.run(goal).landing.state)).toEqual(all(16, 'landed').with(at, 'verify_failed'));
    expect(goals.map((goal) => h.run(goal).returned.verify)).toEqual(goals.map((_, each) => Number(each === at)));
    expect(new Set(Object.keys(h.contents()))).toEqual(new Set([...goals.toSpliced(at, 1), 'readme.md']));
    expect(h.verifies()).toBeLessThanOrEqual(12);
  },
);

test('when every change is bad, the search stops halving', async () => {
  const names = numbered(12);
  const h = await queued(names, { test: '! ls n[0-9]*' });
  await h.drain();
  expect(h.states()).toEqual(all(12, 'verify_failed'));
  // Each change costs three runs before its fix-up and three after. Halving for each would add over 50.
  expect(h.verifies()).toBeLessThanOrEqual(12 * 6 + 25);
});

test('of two changes that pass alone and fail together, the later goes back, and its fix lands', async () => {
  const h = await queued(['a', 'c', 'b', 'd'], {
    test: '! { test -e a && grep -qsx b b; }',
    fixes: { b: writes('b', 'mended') },
  });
  await h.drain();
  expect([h.states(), h.read('b')]).toEqual([all(4, 'landed'), 'mended']);
  expect(h.all().flatMap(({ goal, returned }) => (returned.verify ? goal : []))).toEqual(['b']);
});

test('two changes that need each other land although a bad one splits them up', async () => {
  const h = await queued(['a', 'bad', 'b'], {
    test: 'test ! -e bad && if [ -e a ]; then test -e b; else test ! -e b; fi',
  });
  await h.drain();
  expect(h.states()).toEqual(['landed', 'verify_failed', 'landed']);
});

test('an edit of the user’s during a convoy’s verify is verified with it, and kept', async () => {
  const h = await queued(['a', 'b', 'c'], {
    test: '! { test -e b && test -e mine; }',
    onVerify: (count) => count !== 2 || h.write({ mine: 'mine' }),
  });
  await h.drain();
  expect([h.states(), h.read('mine'), h.read('b')]).toEqual([['landed', 'verify_failed', 'landed'], 'mine', null]);
  expect(h.run('c').landing.verification.tree).toBe(await h.conversation.project.folder().snapshot());
});

test('a change that conflicts inside a convoy is left out, and its author settles it against what landed', async () => {
  const edit = (text) => writes('f', lines({ 5: text }));
  const h = await queued(['a', 'b', 'c'], {
    files: { f: lines() },
    edits: { a: edit('a'), b: edit('b') },
    fixes: { b: edit('both') },
  });
  await h.drain();
  expect([h.states(), h.read('f'), h.verifies()]).toEqual([all(3, 'landed'), lines({ 5: 'both' }), 3]);
  expect(h.run('a').landing.together.runIds).toEqual([h.run('c').id]);
  expect(h.run('b').returned).toEqual({ conflict: 1, verify: 0 });
});

test('a change that conflicts only with a bad one is not sent back for it', async () => {
  const edit = (text) => writes('f', lines({ 5: text }));
  const h = await queued(['a', 'b', 'c'], {
    test: '! grep -q bug f',
    files: { f: lines() },
    edits: { a: edit('bug'), b: edit('b') },
  });
  await h.drain();
  expect([h.read('f'), h.run('b').returned]).toEqual([lines({ 5: 'b' }), { conflict: 0, verify: 0 }]);
});

test('stopping one run of a convoy lands the others without it, on a verify of their own', async () => {
  const begun = gate();
  const h = await queued(['a', 'b', 'c'], { onVerify: (count) => count !== 2 || (begun.open(), never) });
  h.open();
  await begun.promise;
  await h.command('run.stop', { runId: h.run('b').id });
  await h.drain();
  expect([h.states(), h.read('b'), h.run('b').state]).toEqual([['landed', 'pending', 'landed'], null, 'aborted']);
  expect(h.run('c').landing.verification.tree).toBe(await h.conversation.project.folder().snapshot());
});

test('a Stop empties the queue, lands nothing, and keeps all the work', async () => {
  const h = await queued(['a', 'b']);
  await h.stop();
  expect(h.contents()).toEqual({ 'readme.md': 'hello\n' });
  for (const run of h.all()) expect([run.activity, run.queue, run.landing.state]).toEqual([null, undefined, 'pending']);
  h.open();
  const before = h.verifies();
  await h.land(['lead', 'a', 'b']);
  expect([h.states(), h.verifies() - before]).toEqual([['landed', 'landed'], 1]);
});

test('a crash between a convoy’s write and its log leaves each run landed once, with its own undo', async () => {
  const h = await queued(['a', 'b', 'c']);
  const { log } = h.engine.services;
  const append = log.append.bind(log);
  vi.spyOn(log, 'append').mockImplementation((id, body) => {
    if (body.type === 'landing_changed' && body.runId === h.run('b').id) throw new Error('No room.');
    return append(id, body);
  });
  await h.drain();
  await h.engine.close();
  const engine = h.start();
  await engine.recover();
  const after = drive(engine, h.conversation.info().id);
  expect(after.all().map(({ landed, activity }) => [landed.length, activity])).toEqual(all(4, '').map(() => [1, null]));
  await after.undo('b');
  expect(['a', 'b', 'c'].map(h.read)).toEqual(['a', null, 'c']);
});

test('a new verify command applies to the convoy that was being verified', async () => {
  const h = await queued(['a', 'b'], {
    onVerify: (count) => count !== 2 || h.set('landing.verifyCommand', 'test ! -e b'),
  });
  await h.drain();
  expect(h.states()).toEqual(['landed', 'verify_failed']);
});

test.each([
  ['hold', 'verify_failed'],
  ['land', 'landed'],
])('a project that already fails is not searched, with the setting %s', async (whenAlreadyFailing, state) => {
  const h = await queued(numbered(15), { test: 'false', landing: { whenAlreadyFailing } });
  await h.drain();
  expect(h.states()).toEqual(all(15, state));
  expect(h.all().every(({ landing }) => landing.verification.outcome === 'already_failing')).toBe(true);
  expect(h.verifies()).toBeLessThanOrEqual(6);
});

test('in a small convoy, the change that mends a failing project lands despite a bad one', async () => {
  const h = await queued(['bad', 'fix', 'a'], { test: 'test -e fix && test ! -e bad' });
  await h.drain();
  expect([h.run('lead').landing.state, ...h.states()]).toEqual(['landed', 'verify_failed', 'landed', 'landed']);
});

test('a convoy that fails once by chance lands whole, and says that the result was not repeatable', async () => {
  const h = await queued(['a', 'b', 'c', 'd'], { onVerify: (count) => count !== 2 });
  await h.drain();
  expect([h.states(), h.all().filter(({ returned }) => returned.verify)]).toEqual([all(4, 'landed'), []]);
  expect(h.run('d').landing.verification.flaky).toBe(true);
});

test('a change that was blamed, and then passes untouched, says that the result was not repeatable', async () => {
  const h = await queued([], { onVerify: (count) => count !== 1 && count !== 3 });
  await h.drain();
  expect(h.run('lead')).toMatchObject({
    returned: { verify: 1 },
    landing: { state: 'landed', verification: { flaky: true } },
  });
});

test('a convoy that hangs is halved too, and only the change that hangs goes back', async () => {
  const h = await queued(['a', 'bad'], { test: 'test ! -e bad || sleep 600', fixes: { bad: runs('mv bad good') } });
  const { terminals } = h.engine.services;
  const open = terminals.open.bind(terminals);
  vi.spyOn(terminals, 'open').mockImplementation((spec) => {
    const terminal = open(spec);
    const run = terminal.run.bind(terminal);
    terminal.run = (command, options) => run(command, { ...options, timeoutSeconds: 5 });
    return terminal;
  });
  await h.drain();
  expect(h.requestsOf('bad')[2].last.text).toContain('times out');
  expect([h.states(), h.read('good'), h.verifies()]).toEqual([['landed', 'landed'], 'bad', 5]);
});

test('a project that passed and now fails by itself blames no change, and says so', async () => {
  const h = await queued(['a', ...numbered(14)], { onVerify: (count) => count === 1 });
  await h.drain();
  // One search finds that the project is the cause, and the rest of the changes need no other.
  expect(h.verifies()).toBeLessThanOrEqual(12);
  expect(h.states()).toEqual(all(15, 'verify_failed'));
  expect(h.run('a')).toMatchObject({
    returned: { verify: 0 },
    landing: { verification: { outcome: 'already_failing', flaky: true } },
  });
  expect(h.mainText()).toContain('not repeatable');
});

test('work that waits for review is verified in convoys, and only the bad change is held', async () => {
  const h = await queued(numbered(15).with(9, 'bad'), { mode: 'work-along' });
  await h.drain();
  expect(h.states()).toEqual(all(15, 'pending').with(9, 'verify_failed'));
  expect(h.all().filter(({ landing }) => landing.verification.outcome === 'passed')).toHaveLength(15);
  expect(h.contents()).toEqual({ 'readme.md': 'hello\n' });
  expect(h.verifies()).toBeLessThanOrEqual(13);
});

test('a pass with other work does not let a change land without that work', async () => {
  const h = await queued(['a', 'b'], { mode: 'work-along', test: 'test ! -e a || test -e b' });
  await h.drain();
  expect(h.run('a').landing).toMatchObject({ state: 'pending', together: { runIds: [h.run('b').id] } });
  await h.land(['a']);
  expect([h.read('a'), h.run('a').landing.state]).toEqual([null, 'verify_failed']);
});

test('discarding one change of a convoy that is verified for review leaves the others their own result', async () => {
  const begun = gate();
  const onVerify = (count) => count !== 2 || (begun.open(), never);
  const h = await queued(['a', 'bad', 'b'], { mode: 'work-along', onVerify });
  h.open();
  await begun.promise;
  await h.discard('bad');
  expect([h.states(), h.verifies()]).toEqual([['pending', 'discarded', 'pending'], 3]);
  expect(h.run('a').landing).toMatchObject({
    verification: { outcome: 'passed' },
    together: { runIds: [h.run('b').id] },
  });
});
