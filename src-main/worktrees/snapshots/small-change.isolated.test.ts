import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { chmodSync, existsSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkout, opened, write } from '../testing/world';

async function gitCommandsOf(job: () => Promise<unknown>) {
  const commands: unknown[] = [];
  const note = (command: unknown) => void commands.push(command);
  subscribe('muster:git', note);
  try {
    await job();
  } finally {
    unsubscribe('muster:git', note);
  }
  return commands;
}

test('a small change is captured without the index, as the very tree that git makes of it', async () => {
  // Git sorts a folder as if it ended in a slash, which comes after the dot and before the digit.
  const start = { 'a.b': '1', 'a/b': '2', a0: '3', 'a-': '4', 'deep/er/x': '5', 'with space': '6' };
  const { project } = opened(start);
  const step = fc.record({
    path: fc.constantFrom(...Object.keys(start), 'a', 'a/c', 'a0/in', 'deep', 'deep/er.x', 'new/one/two', 'é'),
    text: fc.constantFrom(null, '', 'text\r\n', '\0ÿ'),
    mode: fc.constantFrom(0o644, 0o644, 0o644, 0o644, 0o755),
  });
  const ways = new Set();
  const property = fc.asyncProperty(fc.array(step, { minLength: 1, maxLength: 3 }), async (steps) => {
    await using worktree = await checkout(project);
    for (const { path, text, mode } of steps) {
      const top = join(worktree.dir, path.split('/')[0]!);
      if (existsSync(top) && statSync(top).isFile()) rmSync(top);
      write(worktree.dir, { [path]: null });
      write(worktree.dir, { [path]: text });
      if (text !== null) chmodSync(join(worktree.dir, path), mode);
    }
    let captured;
    const commands = await gitCommandsOf(async () => (captured = (await worktree.capture([])).tree));
    ways.add(commands.includes('write-tree') ? 'by git' : 'without the index');
    expect(captured).toBe(await worktree.snapshot());
  });
  await fc.assert(property, { seed: 7, numRuns: 60, endOnFailure: true });
  expect(ways).toEqual(new Set(['by git', 'without the index']));
});
