import { expect, test } from 'vitest';
import { openDoor } from '../commands/door';
import { onPlan } from '../orchestrator/plans/testing/planning';
import { delegates, drive, harness } from '../orchestrator/testing/harness';
import { parseCommand } from './arguments';
import { run } from './run';

test('a fan-out above the limit ends the command with its cause, and can be approved later', async () => {
  const h = await harness(
    { main: [delegates([{ goal: 'Check {item}', forEach: ['a', 'b', 'c'] }]), 'Done.'], '*': ['Ok.'] },
    { settings: { delegation: { askAbove: 2 } } },
  );
  const errors = [];
  const { signal } = new AbortController();
  const console = { out() {}, err: (text) => errors.push(text), signal, overdue: signal };
  const code = await run(openDoor(h.engine), parseCommand(['run', '--cwd', h.dir, 'go']), console);
  expect([code, h.server.requests.length]).toEqual([1, 1]);
  expect(errors.join('')).toMatch(/More than 2 subagents.*start 3 subagents.*askAbove.*\n {2}1\. Check \{item\}\n$/);

  const [waiting] = h.engine.conversationsWhere(({ status }) => status === 'plan');
  const chat = drive(h.engine, waiting.info().id);
  await onPlan(chat).approve();
  expect(chat.all().map(({ state }) => state)).toEqual(Array(3).fill('completed'));
});
