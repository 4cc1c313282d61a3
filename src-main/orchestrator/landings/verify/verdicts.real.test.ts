import { expect, test, vi } from 'vitest';
import { isUnverified } from '../../../../src-shared/log/runs';
import { describeLanding } from '../../runs/reports';
import { call, delegates, drive, goalOf, harness, isMain, writes } from '../../testing/harness';

const main = (...names) => [delegates(names.map((goal) => ({ goal }))), 'done'];
const ownFile = [(request) => writes(goalOf(request), goalOf(request)), 'ok'];
const BOTH = 'test -e a && test -e b';
const NEITHER_OR_BOTH = 'if [ -e a ]; then test -e b; else test ! -e b; fi';

/** Each subagent writes a file that is named after it. */
async function project(names, verifyCommand, { mode = 'run-it-yourself', script = {}, landing = {}, ...rest } = {}) {
  const h = await harness(
    { main: main(...names), '*': ownFile, ...script },
    { ...rest, settings: { mode, landing: { verifyCommand, ...landing } } },
  );
  h.setProject('subagentTerminal', true);
  const verifies = () =>
    h.journal.all('run_activity').filter(({ activity }) => activity?.startsWith('verifying')).length;
  return { ...h, verifies, states: () => names.map((name) => h.run(name).landing.state) };
}

test.each([
  ['a mistyped program', 'tesst', null, 'not_found', 'was not found'],
  ['a mistyped script', 'sh mistyped.sh', null, 'not_found', 'mistyped.sh'],
  ['a mistyped npm script', 'npm run tset', null, 'not_found', 'Missing script'],
  ['a failed set-up command', 'true', 'echo no-registry; false', 'set_up_failed', 'no-registry'],
])(
  '%s holds the work, also where failing tests would not, and the parent hears why',
  async (_, command, setup, cause, words) => {
    const h = await project(['a'], command, {
      landing: { whenAlreadyFailing: 'land' },
      files: { 'package.json': '{}' },
    });
    h.setProject('setupCommand', setup);
    await h.turn();
    expect(h.run('a')).toMatchObject({
      returned: { verify: 0 },
      landing: { state: 'verify_failed', verification: { outcome: 'could_not_run', cause } },
    });
    expect(h.read('a')).toBeNull();
    expect(h.mainText()).toContain(h.run('a').landing.note);
    expect(h.mainText()).toContain(words);
  },
);

test('a workspace that cannot be made holds the work, which lands once it can', async () => {
  const h = await project(['a'], null, { mode: 'work-along' });
  await h.turn();
  h.set('landing.verifyCommand', 'true');
  vi.spyOn(h.conversation.project.folder(), 'checkout').mockRejectedValueOnce(new Error('The disk is read-only.'));
  await h.land(['a']);
  expect(h.run('a').landing).toMatchObject({
    state: 'verify_failed',
    note: expect.stringContaining('The disk is read-only.'),
    verification: { cause: 'error' },
  });
  await h.land(['a']);
  expect(h.read('a')).toBe('a');
});

test('a change that removes what verify runs is its author’s fault', async () => {
  const h = await project(['a'], 'sh t.sh', {
    files: { 't.sh': 'true' },
    script: { a: [writes('t.sh', 'no-such-tool'), 'ok'] },
  });
  await h.turn();
  expect(h.run('a')).toMatchObject({ returned: { verify: 1 }, landing: { verification: { outcome: 'failed' } } });
});

test('work that makes a failing project pass lands, and so does a sibling that was held until then', async () => {
  const fix = async () => {
    await h.until(() => h.run('other')?.landing.state === 'verify_failed');
    return writes('fix', 'fix');
  };
  const h = await project(['other', 'fix'], 'test -e fix', { script: { fix: [fix, 'ok'] } });
  await h.turn();
  expect(h.states()).toEqual(['landed', 'landed']);
  expect(h.mainText()).not.toContain('verify_failed');
});

test('a project can land work on tests that are known to fail, and that reads as unverified', async () => {
  const h = await project(['a'], 'false');
  h.setProject('landing', { whenAlreadyFailing: 'land' });
  await h.turn();
  expect([h.read('a'), h.run('a').landed[0].unverified]).toEqual(['a', true]);
  expect(h.mainText()).toContain('Landing: landed, unverified');
});

test("a project's `hold` outranks the general `land`, and landing anyway reads as unverified", async () => {
  const h = await project(['a'], 'false', { landing: { whenAlreadyFailing: 'land' } });
  h.setProject('landing', { whenAlreadyFailing: 'hold' });
  await h.turn();
  expect(h.read('a')).toBeNull();
  await h.land(['a'], { anyway: true });
  await h.turn('and now?');
  expect(h.read('a')).toBe('a');
  expect(h.mainText()).toContain('is now landed, unverified');
});

test('a landing of an older release on failing tests reads as unverified', () => {
  const verification = { command: 'make', outcome: 'already_failing', output: '' } as const;
  expect(describeLanding({ state: 'landed', verification })).toBe('landed, unverified');
  expect(isUnverified({ state: 'landed' })).toBe(false);
});

test.each([
  ['mend a failing project', BOTH],
  ['each break it alone', NEITHER_OR_BOTH],
])('siblings that %s land together before they report, and each can be undone', async (_, command) => {
  const h = await project(['a', 'b'], command);
  await h.turn();
  expect(h.run('a').landing).toMatchObject({
    state: 'landed',
    verification: { outcome: 'passed' },
    together: { runIds: [h.run('b').id] },
  });
  expect(h.mainText()).not.toContain('verify_failed');
  await h.undo('a');
  expect([h.read('a'), h.read('b')]).toEqual([null, 'b']);
  await h.undo('b');
  expect(h.contents()).toEqual({ 'readme.md': 'hello\n' });
});

test('work that passes only with what was built on it lands with that', async () => {
  const tasks = [
    { goal: 'b', after: ['a'] },
    { goal: 'a', id: 'a' },
  ];
  const h = await project(['a', 'b'], BOTH, { script: { main: [delegates(tasks), 'done'] } });
  await h.turn();
  expect([h.states(), h.read('a'), h.read('b')]).toEqual([['landed', 'landed'], 'a', 'b']);
});

test('one bad sibling does not keep back two that pass together', async () => {
  const h = await project(['a', 'bad', 'b'], `test ! -e bad && ${NEITHER_OR_BOTH}`);
  await h.turn();
  expect(h.states()).toEqual(['landed', 'verify_failed', 'landed']);
  expect(h.read('bad')).toBeNull();
});

test('siblings that fail together too stay held, and are tried together once', async () => {
  const afterA = () => h.until(() => h.run('a').landing.state === 'verify_failed').then(() => 'ok');
  const h = await project(['a', 'b'], 'ls; false', { script: { b: [writes('b', 'b'), afterA] } });
  await h.turn();
  expect(h.states()).toEqual(['verify_failed', 'verify_failed']);
  expect(h.run('a').landing.together.output).toMatch(/a\s+b/);
  // Each is verified alone, and both cards show the one joint run.
  expect(h.verifies()).toBe(4);
  expect(h.contents()).toEqual({ 'readme.md': 'hello\n' });
});

test('in Work Along work is verified before it reports, and not again at Land', async () => {
  const h = await project(['a'], 'true', { mode: 'work-along' });
  await h.turn();
  expect(h.mainText()).toMatch(/Landing: pending[^]*verify command passed/);
  await h.land(['a']);
  expect([h.verifies(), h.run('a').landing.verification.outcome, h.read('a')]).toEqual([1, 'passed', 'a']);
});

test.each([
  ['the folder', (h) => h.write({ bad: '' })],
  ['the verify command', (h) => h.set('landing.verifyCommand', 'false')],
  ['the set-up command', (h) => h.setProject('setupCommand', 'touch bad')],
])('an earlier pass does not count once %s has changed', async (_, change) => {
  const h = await project(['a'], 'test ! -e bad', { mode: 'work-along' });
  await h.turn();
  change(h);
  await h.land(['a']);
  expect([h.states(), h.read('a')]).toEqual([['verify_failed'], null]);
});

test('in Work Along an author mends a failure before review, and the result still waits for the user', async () => {
  const a = [writes('a', 'bug'), 'my summary', writes('a', 'good'), 'mended'];
  const h = await project(['a'], '! grep -qs bug a', { mode: 'work-along', script: { a } });
  await h.turn();
  expect(h.run('a')).toMatchObject({
    summary: 'my summary',
    landing: { state: 'pending', verification: { outcome: 'passed' } },
  });
  expect([h.read('a'), h.requestsOf('main').length]).toEqual([null, 2]);
  await h.land(['a']);
  expect(h.read('a')).toBe('good');
});

test('where subagents were refused a terminal, their code is not run until the user says Land', async () => {
  const h = await project(['a'], 'true', { mode: 'work-along' });
  h.setProject('subagentTerminal', false);
  await h.turn();
  expect(h.verifies()).toBe(0);
  await h.land(['a']);
  expect(h.verifies()).toBe(1);
});

test.each([
  ['Stop', (h) => h.stop(), 'pending'],
  ['Discard', (h) => h.discard('a'), 'discarded'],
])('%s ends a verify that runs ahead of review', async (_, act, state) => {
  const h = await project(['a'], 'sleep 600', { mode: 'work-along' });
  await h.send();
  await h.until(() => h.run('a')?.activity?.startsWith('verifying'));
  await act(h);
  await h.conversation.idle();
  expect(h.run('a')).toMatchObject({ state: 'completed', activity: null, landing: { state } });
});

test('Land all lands held work together', async () => {
  const h = await project(['a', 'b'], BOTH, { mode: 'work-along' });
  await h.turn();
  expect(h.states()).toEqual(['verify_failed', 'verify_failed']);
  await h.land(['a', 'b']);
  expect([h.read('a'), h.read('b')]).toEqual(['a', 'b']);
});

test('the main agent can ask for runs to land together', async () => {
  const land = () => call('subagent_control', { action: 'land', runIds: [h.run('a').id, h.run('b').id] });
  const h = await project(['a', 'b'], BOTH, {
    mode: 'work-along',
    script: { main: [...main('a', 'b'), land, 'landed'] },
  });
  await h.turn();
  await h.send('land them');
  expect((await h.answer('once')).subject).toContain('together');
  await h.conversation.idle();
  expect([h.read('a'), h.read('b')]).toEqual(['a', 'b']);
});

test('changes that conflict with each other do not land together, and say where', async () => {
  const script = { '*': [({ first }) => writes('same', first), 'ok'] };
  const h = await project(['a', 'b'], 'false', { mode: 'work-along', script });
  await h.turn();
  await h.land(['a', 'b'], { together: true });
  expect([h.read('same'), h.run('b').landing.note]).toEqual([null, expect.stringContaining('conflicts in same')]);
  await h.discard('a');
  await expect(h.land(['a', 'b'], { together: true })).rejects.toThrow('discarded');
});

/** Has the log fail at the nth landed run, once the files are written. That ends the work as a crash does. */
async function crashWhileRecording(h, nth, land) {
  const { log } = h.engine.services;
  const append = log.append.bind(log);
  vi.spyOn(log, 'append').mockImplementation((id, body) => {
    if (body.type === 'landing_changed' && body.landing.state === 'landed' && --nth <= 0) throw new Error('No room.');
    return append(id, body);
  });
  await expect(land()).rejects.toThrow('No room.');
  await h.engine.close();
  const engine = h.start();
  await engine.recover();
  return drive(engine, h.conversation.info().id);
}

test.each([1, 2])(
  'a crash at run %i of a joint landing leaves each run landed once, with its own undo',
  async (nth) => {
    const h = await project(['a', 'b'], BOTH, { mode: 'work-along' });
    await h.turn();
    const after = await crashWhileRecording(h, nth, () => h.land(['a', 'b'], { together: true }));
    expect(after.all().map(({ landed, landing }) => [landed.length, landing.verification.outcome])).toEqual([
      [1, 'passed'],
      [1, 'passed'],
    ]);
    await after.undo('b');
    expect([h.read('a'), h.read('b')]).toEqual(['a', null]);
  },
);

test('a crash does not turn an unverified landing into a plain one', async () => {
  const h = await project(['a'], 'false', { mode: 'work-along', landing: { whenAlreadyFailing: 'land' } });
  await h.turn();
  const after = await crashWhileRecording(h, 1, () => h.land(['a']));
  expect(isUnverified(after.run('a').landing)).toBe(true);
});

test('attempts that verify cannot judge are ranked, and none lands', async () => {
  const attempts = () => h.all().filter(({ group }) => group.kind === 'attempts');
  let count = 0;
  const h = await harness(
    (request) => {
      if (isMain(request)) return request.step ? 'done' : delegates([{ goal: 'try', attempts: 2 }]);
      if (goalOf(request) !== 'try') return JSON.stringify({ ranking: attempts().map(({ id }) => id) });
      return request.step ? 'ok' : writes('f', `${count++}`);
    },
    { settings: { landing: { verifyCommand: 'tesst' } } },
  );
  await h.turn();
  expect(attempts().map(({ rank, landing }) => [rank, landing.state])).toEqual([
    [1, 'verify_failed'],
    [2, 'discarded'],
  ]);
  expect(h.read('f')).toBeNull();
});

test('a new Python dependency asks for a set-up command without blaming its author, and passes with one', async () => {
  const files = {
    'requirements.txt': '',
    'app.py': '',
    'vendor/left/left.py': '',
    '.gitignore': 'site\n__pycache__\n',
  };
  const a = [writes('requirements.txt', 'vendor/left\n'), writes('app.py', 'import left\n'), 'ok'];
  const h = await project(['a'], 'PYTHONPATH=site python3 app.py', { files, script: { a } });
  await h.turn();
  const verification = {
    cause: 'needs_set_up',
    proposedSetup: expect.stringContaining('pip install -r requirements.txt'),
  };
  expect(h.run('a')).toMatchObject({ returned: { verify: 0 }, landing: { state: 'verify_failed', verification } });
  expect(h.mainText()).toContain('needs a set-up command');
  h.setProject('setupCommand', 'mkdir -p site; for each in $(cat requirements.txt); do cp $each/* site; done');
  await h.land(['a']);
  expect(h.read('app.py')).toBe('import left\n');
});
