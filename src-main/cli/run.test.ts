import { expect, test } from 'vitest';
import { openDoor } from '../commands/door';
import { delegates, harness, never } from '../orchestrator/testing/harness';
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
