import { describe, expect, test, vi } from 'vitest';
import { useSupport } from '../../terminals/testing/fixture';
import { withoutSandbox } from '../../terminals/testing/no-sandbox';
import { call, delegates, harness, textOf, writes } from '../testing/harness';

const script = { main: [delegates([{ goal: 'a' }]), 'done'], a: ['ok'] };

async function promptsWith(kind?: 'container' | 'shared-container') {
  const h = await harness(script);
  h.setProject('subagentTerminal', true);
  if (kind) {
    h.setProject('backend', 'docker');
    h.setProject('image', 'any');
    // No command runs, so no engine is needed.
    vi.spyOn(h.engine.services.terminals, 'isolation').mockResolvedValue({ kind, network: true, detail: '' });
  }
  await h.turn();
  return { subagent: h.requestsOf('a')[0].system, main: h.requestsOf('main')[0].system };
}

describe.runIf(process.platform === 'linux')('agents are told what is really enforced', () => {
  test('in a sandbox with overlays', async () => {
    const { subagent, main } = await promptsWith();
    expect(subagent).toContain('outside the project stays private');
    expect(main).toContain('caches take writes, which stay private');
  });

  test('in a sandbox without overlays', async () => {
    useSupport(null);
    const { subagent, main } = await promptsWith();
    expect(subagent).toMatch(/A sandbox lets commands write only.*read-only links/);
    expect(main).toContain("can only read, and the user's credentials");
  });

  test('with no sandbox', async () => {
    withoutSandbox();
    const { subagent, main } = await promptsWith();
    expect(subagent).toMatch(/There is no sandbox.*changes the user's machine/);
    expect(subagent).not.toMatch(/stays private|dropped|elsewhere is kept/);
    expect(main).toContain('Your terminal has no sandbox');
    expect(main).not.toContain('is confined');
  });

  test.each([
    ['shared-container', "Nothing keeps a command out of the user's project"],
    ['container', 'a container of your own'],
  ] as const)('in a %s', async (kind, words) => {
    const { subagent, main } = await promptsWith(kind);
    expect(subagent).toContain(words);
    expect(main).toContain('Your terminal runs in a container');
  });

  test('and a run with no terminal, whose dependencies are only linked, reads them and cannot write to them', async () => {
    withoutSandbox();
    const path = 'node_modules/dep/index.js';
    const h = await harness({
      ...script,
      a: [
        call('read_file', { path }),
        call('grep', { pattern: 'theirs', path: 'node_modules/dep' }),
        writes(path, 'run'),
        'ok',
      ],
    });
    h.setProject('subagentTerminal', false);
    h.write({ [path]: 'theirs' });
    await h.turn();
    const last = h.requestsOf('a').at(-1);
    expect(last.system).not.toContain('There is no sandbox');
    expect(textOf(last)).toMatch(/\ttheirs[^]*index.js:1.theirs[^]*cannot be changed/);
    expect(h.read(path)).toBe('theirs');
  });
});
