import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { delegates, harness, newChat, runs, writes } from '../testing/harness';

const workAlong = { settings: { mode: 'work-along' } };

test('Work Along asks before each change, and a no changes nothing', async () => {
  const h = await harness({ main: [writes('a', 'a'), writes('b', 'b'), 'done'] }, workAlong);
  await h.send();
  await h.until(() => h.conversation.info().status === 'waiting');
  expect(h.read('a')).toBeNull();
  expect(await h.answer('once')).toMatchObject({ kind: 'change', subject: 'a' });
  await h.answer('no');
  await h.conversation.idle();
  expect([h.read('a'), h.read('b')]).toEqual(['a', null]);
  expect(h.requestsOf('main')[2].results[0]).toContain('The user said no');
});

test('"always" covers the same prefix, in this conversation or this project, and never a compound command', async () => {
  const steps = [runs('git log'), runs('git log -1'), runs('git log && touch x'), runs('ls'), 'done'];
  const h = await harness({ main: steps }, workAlong);
  await h.send();
  await h.answer('conversation');
  expect(await h.answer('no')).toMatchObject({ subject: 'git log && touch x', scope: null });
  await h.answer('project');
  await h.conversation.idle();

  const next = newChat(h.engine, h.dir);
  await next.send();
  for (let asked = 0; asked < 3; asked++) expect((await next.answer('no')).subject).toContain('git log');
  await next.conversation.idle();
  expect(next.journal.all('approval_asked')).toHaveLength(3);
});

test('writing a message in place of an answer declines the question', async () => {
  const h = await harness({ main: [writes('a', 'a'), 'fine'] }, workAlong);
  await h.send();
  await h.until(() => h.journal.all('approval_asked').length);
  await h.turn('do something else');
  expect(h.read('a')).toBeNull();
  expect(h.requestsOf('main')[1].last.text).toBe('do something else');
});

test.each([
  ['once', true],
  ['no', false],
])('subagents get a terminal only after a yes, asked once for the project: %s', async (answer, given) => {
  const task = delegates([{ goal: 'a' }]);
  const h = await harness({ main: [task, task, 'done'], a: ['ok'] }, workAlong);
  await h.send();
  expect((await h.answer(answer)).kind).toBe('subagent-terminal');
  await h.conversation.idle();
  expect(h.requestsOf('a').map(({ tools }) => tools.includes('terminal'))).toEqual([given, given]);
});

test('with nobody to ask, whatever needs approval is refused', async () => {
  const h = await harness(
    { main: [writes('a', 'a'), delegates([{ goal: 'a' }]), 'done'], a: ['ok'] },
    { ...workAlong, unattended: true },
  );
  await h.turn();
  expect(h.requestsOf('main')[1].results[0]).toContain("needs the user's approval");
  expect(h.run('a').notes[0]).toContain('no terminal');
  expect(h.read('a')).toBeNull();
});

test('whether someone can be asked is decided for each turn of one engine', async () => {
  const h = await harness({ main: [writes('a', 'a'), 'refused', writes('a', 'a'), 'done'] }, workAlong);
  await h.turn('first', { unattended: true });
  expect([h.read('a'), h.journal.all('approval_asked')]).toEqual([null, []]);
  await h.send('second');
  await h.answer('once');
  await h.conversation.idle();
  expect(h.read('a')).toBe('a');
});

test('Retry in the window can ask, also after a turn from the command line', async () => {
  const fails = { status: 400, error: 'no' };
  let hasFailed = false;
  const h = await harness(({ step }) => (hasFailed ? [writes('a', 'a'), 'done'][step] : fails), workAlong);
  await h.turn('go', { unattended: true });
  hasFailed = true;
  await h.command('conversation.retry');
  expect(await h.answer('once')).toMatchObject({ kind: 'change', subject: 'a' });
  await h.conversation.idle();
});

test.runIf(process.platform === 'linux')(
  'Run It Yourself confines the terminal to the project, and asks before it leaves',
  async () => {
    const outside = () => `touch ${join(h.machine.user, 'out')}`;
    const h = await harness({
      main: [() => runs(`touch in; ${outside()}`), () => runs(outside(), { outsideSandbox: true }), 'done'],
    });
    await h.send();
    await h.until(() => h.journal.all('approval_asked').length);
    expect([h.read('in'), existsSync(join(h.machine.user, 'out'))]).toEqual(['', false]);
    expect((await h.answer('once')).kind).toBe('leave-sandbox');
    await h.conversation.idle();
    expect(existsSync(join(h.machine.user, 'out'))).toBe(true);
  },
);

test('Hands Off never asks, and its shell lasts from call to call', async () => {
  const h = await harness(
    {
      main: [
        runs('export WORD=kept'),
        () => runs(`echo $WORD > ${join(h.machine.user, 'out')}; cat ${join(h.machine.user, 'out')}`),
        'done',
      ],
    },
    { settings: { mode: 'hands-off' } },
  );
  await h.turn();
  expect(h.requestsOf('main')[2].results[0]).toContain('kept');
  expect(h.journal.all('approval_asked')).toEqual([]);
});

test.each([
  ['a no', (h) => h.answer('no'), undefined, 'declined'],
  ['a message', (h) => h.send('never mind'), 'passed_over', 'passed_over'],
  ['Stop', (h) => h.stop(), 'stopped', 'stopped'],
  ['a quit', (h) => h.engine.close(), 'interrupted', 'interrupted'],
])('the log says that %s closed a question', async (_name, close, ofQuestion, ofCall) => {
  const h = await harness({ main: [writes('a', 'a'), 'fine'] }, workAlong);
  await h.send();
  await h.until(() => h.journal.all('approval_asked').length);
  await close(h);
  await h.conversation.idle();
  const [{ answer, code }] = h.journal.all('approval_answered');
  expect([answer, code, h.journal.all('tool_ended')[0].code]).toEqual(['no', ofQuestion, ofCall]);
});
