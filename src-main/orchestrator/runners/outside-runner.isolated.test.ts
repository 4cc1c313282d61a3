import { describe, expect, test } from 'vitest';
import { withoutSandbox } from '../../terminals/testing/no-sandbox';
import { onSmall, withSmallAgent } from '../outside/testing/team';
import { writes } from '../testing/harness';

describe.runIf(process.platform === 'linux')('an outside agent on a machine with no sandbox', () => {
  const script = { main: onSmall({ tools: ['read'] }), task: [writes('a.txt', 'a'), 'Done.'] };

  test('it is refused until the user has allowed subagents a terminal', async () => {
    withoutSandbox();
    const h = await withSmallAgent(script);
    await h.turn();
    expect(h.run('task')).toMatchObject({ state: 'failed', reason: expect.stringContaining('Settings → Project') });
    expect(h.requestsOf('task')).toEqual([]);
  });

  test('what it writes without the right to is kept, but never lands by itself', async () => {
    withoutSandbox();
    const h = await withSmallAgent(script, { settings: { mode: 'hands-off' }, flags: ['--unasked'] });
    await h.turn();
    expect(h.run('task').landing).toMatchObject({ state: 'pending', warning: expect.stringContaining('not allowed') });
    expect(h.contents()).toEqual({ 'readme.md': 'hello\n' });
  });
});
