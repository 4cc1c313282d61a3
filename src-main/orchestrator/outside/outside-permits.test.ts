import { expect, test } from 'vitest';
import { outsideAgentOf } from '../../models/outside/outside-agent';
import { Permit } from '../runs/permits';
import { OutsidePermits } from './outside-permits';

function machineWith(totalMiB: number) {
  const permits = new OutsidePermits(
    () => Infinity,
    () => totalMiB,
  );
  return (command: string, signal = new AbortController().signal) => {
    const said = [];
    const agent = outsideAgentOf(command, { kind: 'acp', command });
    const waiting = Promise.withResolvers();
    const permit = new Permit(
      () => [permits.shareOfProvider(agent), permits.shareOfMemory(agent)],
      signal,
      (words) => waiting.resolve(said.push(words)),
    );
    return { permit, said, taken: permit.take(), waits: waiting.promise };
  };
}

test("agents of all makers share half of the machine's memory, each by its own size", async () => {
  const start = machineWith(2000);
  const [gemini, codex, claude] = [start('gemini'), start('codex-acp'), start('claude-agent-acp')];
  await Promise.all([gemini.taken, codex.taken, claude.waits]);
  expect([gemini.said, codex.said, claude.said]).toEqual([[], [], ['Waiting for memory']]);

  codex.permit.release();
  await claude.taken;
  expect(claude.said).toEqual(['Waiting for memory', null]);
});

test('an agent that is larger than the cap runs alone', async () => {
  const { taken, said } = machineWith(500)('gemini');
  await taken;
  expect(said).toEqual([]);
});

test('a large agent that is stopped while it waits lets a smaller one in', async () => {
  const start = machineWith(2000);
  const stop = new AbortController();
  const [, second, small] = [start('gemini'), start('gemini', stop.signal), start('codex-acp')];
  await small.waits;
  stop.abort(new Error('Stopped.'));
  await expect(second.taken).rejects.toThrow('Stopped.');
  await expect(small.taken).resolves.toBeUndefined();
});
