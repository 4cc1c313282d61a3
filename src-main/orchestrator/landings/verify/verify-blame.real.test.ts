import { expect, test, vi } from 'vitest';
import { delegates, harness, writes } from '../../testing/harness';

const main = [delegates([{ goal: 'a' }]), 'done'];
const verifying = (verifyCommand) => ({ landing: { verifyCommand } });

test('a change that breaks the set-up command is its author’s fault', async () => {
  const h = await harness({ main, a: [writes('bad', ''), 'ok'] }, { settings: verifying('true') });
  h.setProject('setupCommand', 'test ! -e bad');
  await h.turn();
  expect(h.run('a')).toMatchObject({ returned: { verify: 1 }, landing: { verification: { outcome: 'failed' } } });
  expect(h.requestsOf('a').at(-1).messages.at(-1).text).toContain('The set-up command');
});

test('a change that makes the tests hang is its author’s fault', async () => {
  const h = await harness(
    { main, a: [writes('bad', ''), 'ok'] },
    { settings: verifying('test ! -e bad || sleep 600') },
  );
  const { terminals } = h.engine.services;
  const open = terminals.open.bind(terminals);
  vi.spyOn(terminals, 'open').mockImplementation((spec) => {
    const terminal = open(spec);
    const run = terminal.run.bind(terminal);
    terminal.run = (command, options) => run(command, { ...options, timeoutSeconds: 2 });
    return terminal;
  });
  await h.turn();
  expect(h.run('a').landing.verification).toMatchObject({ outcome: 'failed', cause: 'timed_out' });
});

test('raising the project’s own version excuses no failure', async () => {
  const manifest = (version) => JSON.stringify({ name: 'x', version }, null, 2);
  const command = 'grep -q 1.0.0 package.json || { echo ImportError; false; }';
  const h = await harness(
    { main, a: [writes('package.json', manifest('1.0.1')), 'ok'] },
    { files: { 'package.json': manifest('1.0.0') }, settings: verifying(command) },
  );
  await h.turn();
  expect(h.run('a').landing.verification.outcome).toBe('failed');
});

test('tests that now read a withheld file are held without blame, and pass once it is included', async () => {
  const h = await harness(
    { main, a: [writes('t.sh', 'cat .env'), 'ok'] },
    { files: { '.gitignore': '.env\n', 't.sh': 'true' }, settings: verifying('sh t.sh') },
  );
  h.write({ '.env': 'A=1' });
  await h.turn();
  const verification = { outcome: 'could_not_run', cause: 'withheld', withheld: ['.env'] };
  expect(h.run('a')).toMatchObject({ returned: { verify: 0 }, landing: { verification } });
  expect(h.mainText()).toContain('.worktreeinclude');
  await h.conversation.project.folder().include(['.env']);
  await h.land(['a']);
  expect(h.read('t.sh')).toBe('cat .env');
});

test('a worker that is held in its parent’s worktree is named in the parent’s report', async () => {
  const a = [writes('half', ''), delegates([{ goal: 'worker' }]), writes('whole', ''), 'ok'];
  const h = await harness(
    { main: [delegates([{ goal: 'a' }]), 'done'], a, worker: [writes('w', ''), 'ok'] },
    { settings: { ...verifying('test ! -e half || test -e whole'), delegation: { maxDepth: 2 } } },
  );
  await h.turn();
  expect([h.run('a').landing.state, h.read('w')]).toEqual(['landed', null]);
  expect(h.mainText()).toMatch(new RegExp(`${h.run('worker').id}.*verify_failed.*parent's unfinished work`));
  expect(h.mainText()).not.toContain('Check this project');
});
