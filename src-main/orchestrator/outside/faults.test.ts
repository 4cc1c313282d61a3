import { describe, expect, test } from 'vitest';
import { call, writes } from '../testing/harness';
import { onSmall, withSmallAgent } from './testing/team';

describe.runIf(process.platform === 'linux')('an outside agent that goes wrong', () => {
  test.each([
    ['is missing', { entry: { command: 'no-such-agent' } }, /no-such-agent.*not found.*Install it/],
    [
      'exits at once',
      { entry: { command: 'sh', args: ['-c', 'echo bad flag >&2; exit 2'] } },
      /code 2 as it started.*bad flag/,
    ],
    ['is not signed in', { flags: ['--signed-out'] }, /small is not signed in\. Sign in to it/],
    ['says so only when prompted', { flags: ['--signed-out=prompt'] }, /small is not signed in\. Sign in to it/],
    ['is on a later protocol', { flags: ['--protocol=2'] }, /version 2 of the Agent Client Protocol.*Update Muster/],
    ['is silent', { flags: ['--silent'], entry: { silenceSeconds: 0.3 } }, /did not get ready.*providers\.small/],
    ['is no agent', { entry: { command: 'yes', args: [] } }, /flooded Muster with text that is not of the protocol/],
  ])('one that %s fails with the cause and the cure', async (_what, options, reason) => {
    const h = await withSmallAgent({ main: onSmall() }, options);
    await h.turn();
    expect(h.run('task')).toMatchObject({ state: 'failed', reason: expect.stringMatching(reason) });
    expect(h.left()).toEqual([]);
  });

  test('once it is signed in, Resume gives it its task', async () => {
    const h = await withSmallAgent({ main: onSmall(), task: ['Done.'] }, { flags: ['--signed-out=prompt'] });
    await h.turn();
    h.install();
    await h.resume('task');
    expect(h.run('task').state).toBe('completed');
    expect(h.requestsOf('task').map(({ messages }) => messages.length)).toEqual([1]);
  });

  test('a model that it lacks is named, with those that it has', async () => {
    const h = await withSmallAgent({ main: onSmall({ model: 'small/huge' }) });
    await h.turn();
    expect(h.run('task').reason).toBe(
      'small has no model "huge". Use one of: small/default, small/scripted, small/large.',
    );
  });

  test.each([
    ['dies', call('die', { code: 7 }), /exited with code 7 in the middle of its work.*has crashed/],
    ['gets an error from its provider', { status: 500, error: 'Overloaded' }, /small failed:.*Overloaded/],
    ['floods its reply', call('flood', { kind: 'reply' }), /flooded Muster with a reply/],
    ['floods its output', call('flood', { kind: 'stray' }), /flooded Muster with text/],
    ['never ends a line', call('flood', { kind: 'line' }), /flooded Muster with a message that is too large/],
    ['floods its errors', call('flood', { kind: 'errors' }), /flooded Muster with over 128 MiB/],
  ])('one that %s in mid-turn fails, and its files are kept', async (_what, step, reason) => {
    const h = await withSmallAgent({ main: onSmall(), task: [writes('a.txt', 'kept'), step] });
    await h.turn();
    expect(h.run('task')).toMatchObject({
      state: 'failed',
      reason: expect.stringMatching(reason),
      change: { files: [{ path: 'a.txt' }] },
      landing: { state: 'pending' },
    });
    expect(h.left()).toEqual([]);
  });

  test("Codex's way of answering with its provider's error fails the run", async () => {
    const update = {
      sessionUpdate: 'session_info_update',
      _meta: { codex: { threadStatus: { type: 'systemError' } } },
    };
    const h = await withSmallAgent({ main: onSmall(), task: [call('emit', { update }), '{"error":"quota"}'] });
    await h.turn();
    expect(h.run('task')).toMatchObject({
      state: 'failed',
      summary: '',
      reason: expect.stringMatching(/^small failed: “{"error":"quota"}” Try again/),
    });
  });
});
