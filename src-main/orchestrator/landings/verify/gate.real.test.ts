import { expect, test } from 'vitest';
import { delegates, goalOf, harness, isMain, writes } from '../../testing/harness';

const NEITHER_OR_BOTH = 'if [ -e a ]; then test -e b; else test ! -e b; fi';

async function project(
  names,
  verifyCommand,
  { mode = 'run-it-yourself', script = {}, files = { 'readme.md': '' } as Record<string, string> } = {},
) {
  const main = [delegates(names.map((goal) => ({ goal }))), 'done'];
  const h = await harness(
    { main, '*': [(request) => writes(goalOf(request), goalOf(request)), 'ok'], ...script },
    { files, settings: { mode, landing: { verifyCommand } } },
  );
  h.setProject('subagentTerminal', true);
  return h;
}

/** Acts as each verify begins, when its tree and commands are fixed. The action gets the number of that verify. */
function duringVerify(h, act) {
  let count = 0;
  h.journal.listen((event) => {
    if (event.type === 'run_activity' && event.activity?.startsWith('verifying')) act(++count);
  });
}

test('an edit to another file during verify is verified with the change', async () => {
  const h = await project(['a'], '! { test -e a && test -e mine; }');
  duringVerify(h, () => h.write({ mine: '' }));
  await h.turn();
  expect([h.read('a'), h.run('a').landing.verification.outcome]).toEqual([null, 'failed']);
});

test('work stays pending while the folder keeps changing, and lands once it rests', async () => {
  const h = await project(['a'], 'true');
  duringVerify(h, (count) => count <= 4 && h.write({ mine: `${count}` }));
  await h.turn();
  expect(h.run('a').landing).toEqual({ state: 'pending', note: expect.stringContaining('changed each time') });
  expect(h.read('a')).toBeNull();
  await h.land(['a']);
  expect(h.read('a')).toBe('a');
});

test.each([
  ['the mode', (h) => h.conversation.update({ mode: 'work-along' }), 'pending'],
  ['the verify command', (h) => h.set('landing.verifyCommand', 'false'), 'verify_failed'],
  ['the set-up command', (h) => h.setProject('setupCommand', 'false'), 'verify_failed'],
])('changing %s during verify stops an unasked landing', async (_, change, state) => {
  const h = await project(['a'], 'true');
  duringVerify(h, (count) => count === 1 && change(h));
  await h.turn();
  expect([h.read('a'), h.run('a').landing.state]).toEqual([null, state]);
});

test('changing the mode during a joint verify stops that landing too', async () => {
  const afterA = () => h.until(() => h.run('a').landing.state === 'verify_failed').then(() => 'ok');
  const h = await project(['a', 'b'], 'test -e a && test -e b', { script: { b: [writes('b', 'b'), afterA] } });
  duringVerify(h, (count) => count === 3 && h.conversation.update({ mode: 'work-along' }));
  await h.turn();
  expect([h.read('a'), h.read('b'), h.run('a').landing.state]).toEqual([null, null, 'pending']);
});

test('a fix that follows the user’s Land waits for review', async () => {
  const a = [writes('a', 'a'), 'ok', writes('t.sh', 'true'), 'mended'];
  const files = { 't.sh': '! { test -e a && test -e mine; }' };
  const h = await project(['a'], 'sh t.sh', { mode: 'work-along', script: { a }, files });
  await h.turn();
  h.write({ mine: '' });
  await h.land(['a']);
  expect(h.run('a')).toMatchObject({ returned: { verify: 1 }, landing: { state: 'pending' } });
  expect([h.read('a'), h.read('t.sh')]).toEqual([null, files['t.sh']]);
});

test.each([
  ['is held', { mine: '' }, 'verify_failed'],
  ['conflicts', { second: 'mine' }, 'conflict'],
])('the landed attempt stays when the one picked in its place %s', async (_, edit, state) => {
  const names = ['first', 'second'];
  const of = (name) => h.all().find(({ change }) => change?.files[0]?.path === name);
  const h = await harness(
    (request) => {
      if (isMain(request)) return request.step ? 'done' : delegates([{ goal: 'try', attempts: 2 }]);
      if (goalOf(request) !== 'try') return JSON.stringify({ ranking: [of('first').id, of('second').id] });
      return request.step ? 'ok' : writes(names.shift(), 'theirs');
    },
    { settings: { landing: { verifyCommand: '! { test -e second && test -e mine; }' } } },
  );
  await h.turn();
  h.write(edit);
  await h.finish('landing.land', { runIds: [of('second').id] });
  expect([h.read('first'), of('second').landing.state]).toEqual(['theirs', state]);
  expect(of('first').landing).toMatchObject({ state: 'landed', verification: { outcome: 'passed' } });
  await h.finish('landing.undo', { runId: of('first').id });
  expect(h.read('first')).toBeNull();
});

test.each([
  ['false', 'already_failing'],
  ['test ! -e a', undefined],
])('a joint failure of the corrected command %s replaces the old cause', async (command, outcome) => {
  const h = await project(['a', 'b'], 'tesst', { mode: 'work-along' });
  await h.turn();
  h.set('landing.verifyCommand', command);
  await h.land(['a', 'b'], { together: true });
  const { state, verification, note } = h.run('b').landing;
  expect([state, verification?.outcome]).toEqual(['verify_failed', outcome]);
  expect(note).not.toContain('tesst');
});

test('the main agent hears that undoing one change leaves another that passed only with it', async () => {
  const h = await project(['a', 'b'], NEITHER_OR_BOTH);
  await h.turn();
  await h.undo('a');
  await h.turn('and now?');
  expect(h.mainText()).toContain(`${h.run('b').id} was verified only together with it`);
});
