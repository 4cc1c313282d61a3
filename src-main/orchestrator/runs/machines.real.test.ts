import { describe, expect, onTestFinished, test } from 'vitest';
import { CAN_START_SSHD, startSshd } from '../../workspaces/ssh/testing/sshd';
import { delegates, harness, runs, writes } from '../testing/harness';

async function onBox(script, { sshd = {}, box = {}, machines = ['box'], ...options } = {}) {
  const server = await startSshd(sshd);
  onTestFinished(() => server[Symbol.asyncDispose]());
  const app = await harness(script, options);
  app.set('machines.box', { ...server.settings, ...box });
  app.setProject('machines', machines);
  return { ...app, box: server };
}

describe.runIf(CAN_START_SSHD)('subagents over SSH', () => {
  test('work there from the uncommitted files, are verified there, and land here', async () => {
    const app = await onBox({
      main: [delegates([{ goal: 'one' }]), 'done'],
      one: [writes('a.txt', 'a\n'), runs('cat a.txt draft.txt >both.txt; id -un >who.txt; git status --short'), 'did'],
    });
    app.write({ 'draft.txt': 'draft\n' });
    app.setProject('landing', { verifyCommand: 'test "$(id -un)" = worker' });
    await app.turn();
    expect(app.run('one')).toMatchObject({
      state: 'completed',
      machine: 'box',
      isolation: { kind: 'sandbox' },
      landing: { state: 'landed', verification: { outcome: 'passed', machine: 'box' } },
    });
    expect([app.read('both.txt'), app.read('who.txt')]).toEqual(['a\ndraft\n', 'worker\n']);
    expect(app.requestsOf('one').at(-1).messages.at(-1).text).toBe('?? a.txt\n?? both.txt\n?? who.txt\nExit code: 0');
    await app.engine.close();
    await expect.poll(() => app.box.processes()).toEqual([]);
  });
});
