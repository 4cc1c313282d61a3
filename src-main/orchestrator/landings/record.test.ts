import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { filesOfRun } from '../../../src-shared/log/runs';
import { lines } from '../../worktrees/testing/world';
import { call, delegates, drive, harness, never, runs, writes } from '../testing/harness';
import { diffOfRun } from './run-diff';

const main = (task = {}) => [delegates([{ goal: 'a', tools: ['write'], ...task }]), 'done'];
const reviewing = { mode: 'work-along' };
const git = (h, ...args) => h.machine.asUser(() => execFileSync('git', args, { cwd: h.dir, stdio: 'ignore' }));
const followUp = (h, run = h.run('a')) => h.finish('run.message', { runId: run.id, text: 'more' });
const pathsOf = (run) => filesOfRun(run).map(({ path }) => path);

test("after Keep my lines, the files, the diff and the main agent's notice are those that were written", async () => {
  const h = await harness(
    { main: main(), a: [writes('f', lines({ 5: 'agent' })), writes('g', 'g\n'), 'ok'] },
    { files: { f: lines() }, settings: reviewing },
  );
  await h.turn();
  h.write({ f: lines({ 5: 'mine' }) });
  await h.land(['a'], { side: 'user' });
  expect(pathsOf(h.run('a'))).toEqual(['g']);
  expect(await diffOfRun(h.conversation.project.folder(), h.run('a'))).toMatch(/^diff --git a\/g b\/g[^]*\+g\n$/);
  await h.turn('next');
  expect(h.mainText()).toMatch(/on g is now landed\. .*the folder's lines were kept/);
});

test('a discarded follow-up leaves the run landed, and can land after all', async () => {
  const h = await harness(
    { main: main(), a: [writes('first', '1'), 'ok', writes('second', '2'), 'ok'] },
    { files: {}, settings: reviewing },
  );
  await h.turn();
  await h.land(['a']);
  await followUp(h);
  await h.discard('a');
  expect([h.run('a').landing.state, pathsOf(h.run('a'))]).toEqual(['landed', ['first']]);

  await h.undo('a');
  expect(pathsOf(h.run('a'))).toEqual(['first']);
  await h.undo('a', { redo: true });
  await h.land(['a']);
  expect([h.contents(), pathsOf(h.run('a'))]).toEqual([{ first: '1', second: '2' }, ['first', 'second']]);
});

test('a redo brings back the follow-up that waited when the work was undone', async () => {
  const h = await harness(
    { main: main(), a: [writes('f', '1'), 'ok', writes('f', '2'), 'ok'] },
    { files: {}, settings: reviewing },
  );
  await h.turn();
  await h.land(['a']);
  await followUp(h);
  await h.undo('a');
  await h.undo('a', { redo: true });
  expect([h.read('f'), h.run('a').landing.state]).toEqual(['1', 'pending']);
  await h.land(['a']);
  expect(h.read('f')).toBe('2');
});

test('a landing is filed under the turn that resumed its run, and Undo turn stops what is still at work', async () => {
  const h = await harness(
    {
      main: main(),
      a: [writes('first', '1'), 'ok', writes('second', '2'), 'ok', writes('third', '3'), { hold: never }],
    },
    { files: {} },
  );
  await h.turn();
  const turnId = h.journal.spending.turnId;
  await h.turn('next');
  await followUp(h);
  await h.undoTurn();
  expect([h.contents(), h.run('a').landing.state]).toEqual([{ first: '1' }, 'landed']);
  await h.redoTurn();
  await h.undoTurn();

  await h.command('run.message', { runId: h.run('a').id, text: 'more' });
  await h.requested('a', 5);
  const asked = h.server.requests.length;
  await h.undoTurn({ turnId });
  expect(h.run('a')).toMatchObject({ state: 'aborted', landing: { state: 'undone' } });
  expect([h.contents(), h.server.requests.length]).toEqual([{}, asked]);
});

test('work from another branch waits in a mode that lands by itself, until the user lands it by itself', async () => {
  const switched = () => (git(h, 'switch', '-c', 'release'), 'ok');
  const land = () => call('subagent_control', { action: 'land', runId: h.run('a').id });
  const h = await harness(
    { main: [main()[0], land, 'done'], a: [writes('f', 'f'), switched] },
    { files: { kept: '' } },
  );
  await h.turn();
  expect(h.read('f')).toBeNull();
  expect(h.mainText()).toMatch(/Landing: pending.*made on `main`, and the project is now on `release`/);

  git(h, 'switch', '-c', 'third');
  await h.land(['a']);
  expect([h.read('f'), h.run('a').landing.warning]).toEqual([null, expect.stringContaining('`third`')]);
  await h.land(['a']);
  expect(h.read('f')).toBe('f');
});

test("work that takes back the user's uncommitted work is left out of a list, and lands only by itself", async () => {
  const h = await harness(
    {
      main: [delegates([{ goal: 'a' }, { goal: 'b' }]), 'done'],
      a: [runs('git stash -u; echo a > a'), 'ok'],
      b: [writes('b', 'b'), 'ok'],
    },
    { files: { f: 'old' }, settings: reviewing },
  );
  h.setProject('subagentTerminal', true);
  h.write({ f: 'mine' });
  await h.turn();
  expect(h.run('a').landing.warning).toContain('takes back work in f');
  await h.land(['a', 'b'], { together: true });
  expect(h.contents()).toEqual({ f: 'mine' });
  await h.land(['a', 'b']);
  expect(h.contents()).toEqual({ f: 'mine', b: 'b' });
  await h.land(['a']);
  expect(h.contents()).toEqual({ f: 'old', a: 'a\n', b: 'b' });
});

/** Two attempts, of which the first has landed. Each writes a file of its own, and the second changes `f` too. */
async function attempts() {
  let count = 0;
  const h = await harness(
    {
      main: main({ attempts: 2 }),
      a: ({ step }) =>
        [
          step === 0 && ++count === 1 ? writes('one', '1') : writes('f', lines({ 5: 'two' })),
          'ok',
          writes('more', '+'),
          'ok',
        ][step],
      '*': [{ status: 400, error: 'no judge' }],
    },
    { files: { f: lines() }, settings: reviewing },
  );
  await h.turn();
  const [one, two] = ['one', 'f'].map((path) => h.all().find((run) => pathsOf(run).includes(path)).id);
  const pick = (id, rest = {}) => h.finish('landing.land', { runIds: [id], ...rest });
  await pick(one);
  return { ...h, one, two, pick, states: (of = h) => [one, two].map((id) => of.journal.run(id).landing.state) };
}

test('picking another attempt leaves exactly one in the folder, past a follow-up and a conflict', async () => {
  const h = await attempts();
  await followUp(h, h.journal.run(h.one));
  h.write({ f: lines({ 5: 'mine' }) });
  await h.pick(h.two);
  expect([h.contents(), h.states()]).toEqual([{ f: lines({ 5: 'mine' }), one: '1' }, ['pending', 'conflict']]);

  await h.pick(h.two, { side: 'subagent' });
  expect([h.contents(), h.states()]).toEqual([{ f: lines({ 5: 'two' }) }, ['undone', 'landed']]);
  await h.pick(h.one);
  expect([h.contents(), h.states()]).toEqual([{ f: lines({ 5: 'mine' }), one: '1', more: '+' }, ['landed', 'undone']]);
});

test('a pick that was written and not logged is logged whole at the next start, and once', async () => {
  const h = await attempts();
  const { log } = h.engine.services;
  log.appendAll = () => {
    throw new Error('The disk is full.');
  };
  await expect(h.pick(h.two)).rejects.toThrow('disk is full');
  await h.engine.close();

  const engine = h.start();
  await engine.recover();
  await engine.recover();
  const after = drive(engine, h.conversation.info().id);
  expect([h.contents(), h.states(after)]).toEqual([{ f: lines({ 5: 'two' }) }, ['undone', 'landed']]);
  expect(after.journal.record.map(({ kind }) => kind)).toEqual(['landing', 'undo', 'landing']);
});

test('a side is taken only for the conflicts that were shown, and Land anyway stops at a warning that was not', async () => {
  const h = await harness(
    { main: main(), a: [writes('f', 'agent'), writes('g', 'agent'), 'ok'] },
    { files: { f: 'old', g: 'old' }, settings: reviewing },
  );
  await h.turn();
  h.set('delegation.enabled', false);
  h.write({ f: 'mine' });
  await h.land(['a']);
  h.write({ g: 'mine' });
  await h.land(['a'], { side: 'subagent' });
  expect([h.contents(), h.run('a').landing.conflicts]).toEqual([{ f: 'mine', g: 'mine' }, ['f', 'g']]);
  git(h, 'switch', '-c', 'other');
  await h.land(['a'], { side: 'subagent', anyway: true });
  expect(h.read('f')).toBe('mine');
  await h.land(['a'], { side: 'subagent', anyway: true });
  expect([h.read('f'), h.run('a').landing.note]).toEqual(['agent', expect.stringContaining('in f, g')]);
});
