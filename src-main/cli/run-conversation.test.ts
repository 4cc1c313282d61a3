import { expect, test } from 'vitest';
import { smallAgent } from '../../e2e/outside/provider';
import { openDoor } from '../commands/door';
import { delegates, harness } from '../orchestrator/testing/harness';
import { parseCommand } from './arguments';
import { run } from './run';

test('--branch starts a branch or goes on there, and --continue keeps to the folder', async () => {
  const h = await harness({ main: ['done'] });
  h.machine.unguard();
  const door = openDoor(h.engine);
  const { signal } = new AbortController();
  const muster = async (...args: string[]) => {
    let said = '';
    const console = { out() {}, err: (text) => (said += text), signal, overdue: signal };
    expect(await run(door, parseCommand(['run', '--cwd', h.dir, ...args]), console)).toBe(0);
    return said;
  };
  await muster('in the folder');
  expect(await muster('--branch', 'b', 'on the branch')).toBe('Made the branch b.\n');
  const [{ id, branch }] = h.engine.services.log.conversations();
  await muster('--continue', 'folder again');
  await door.call('branch.archive', { conversationId: id });
  expect(await muster('--branch', 'b', 'branch again')).toBe('Restored the worktree of b.\n');
  await muster('--cwd', branch.dir, 'from its worktree');
  await expect(muster('--branch', 'a b', 'refused')).rejects.toThrow(/cannot be the name/);

  const turns = h.engine
    .conversationsWhere((entry) => entry.id !== h.journal.conversationId)
    .map((each) => [each.info().title, each.journal.all('turn_started').length]);
  expect(turns).toEqual([
    ['on the branch', 3],
    ['in the folder', 2],
  ]);
});

test('--model can name an outside agent, and --json says which agent did each run', async () => {
  const h = await harness({ main: [delegates([{ goal: 'look' }]), 'done'], look: ['seen'] });
  h.set('providers.codex', smallAgent(h.server.url, h.machine.user));
  const { signal } = new AbortController();
  const lines: string[] = [];
  const console = { out: (text) => lines.push(text), err() {}, signal, overdue: signal };
  const command = parseCommand(['run', '--cwd', h.dir, '--model', 'codex', '--json', 'go']);
  expect(await run(openDoor(h.engine), command, console)).toBe(0);
  expect(JSON.parse(lines.at(-1))).toMatchObject({
    answer: 'done',
    runs: [{ model: 'codex/default', outside: { version: '1.2.3' }, summary: 'seen', usage: { costUsd: 0.25 } }],
  });
});
