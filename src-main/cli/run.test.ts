import { expect, test } from 'vitest';
import { openDoor } from '../commands/door';
import { delegates, harness, never, runs } from '../orchestrator/testing/harness';
import { parseCommand } from './arguments';
import { run } from './run';

test('a Stop that takes too long still ends with a result, which says that the files are kept', async () => {
  const h = await harness({ main: [delegates([{ goal: 'a', tools: ['read'] }])], a: [{ hold: never }] });
  const stop = new AbortController();
  const lines = [];
  const console = { out: (text) => lines.push(JSON.parse(text)), err() {}, signal: stop.signal, overdue: stop.signal };
  const running = run(openDoor(h.engine), parseCommand(['run', '--cwd', h.dir, '--json', 'go']), console);
  await h.requested('a');
  stop.abort();
  expect([await running, lines.at(-1)]).toMatchObject([
    130,
    { type: 'result', runs: [{ state: 'aborted', reason: expect.stringContaining('They are kept') }] },
  ]);
});

test('a command that waits for its turn is named on standard error', async () => {
  const hold = runs('command sleep 600');
  const settings = { load: { maxCommands: 1 } };
  const h = await harness({ main: [delegates([{ goal: 'a' }, { goal: 'b' }])], '*': [hold] }, { settings });
  const waiting = Promise.withResolvers<string>();
  const { signal } = new AbortController();
  const console = { out() {}, err: (text) => /waiting/.test(text) && waiting.resolve(text), signal, overdue: signal };
  const door = openDoor(h.engine);
  const running = run(door, parseCommand(['run', '--cwd', h.dir, 'go']), console);
  expect(await waiting.promise).toMatch(/^\w+ worker waiting for other commands: command sleep 600\n$/);
  const { conversations } = await door.call('app.state', {});
  for (const { id } of conversations) await door.call('conversation.stop', { conversationId: id });
  await running;
});
