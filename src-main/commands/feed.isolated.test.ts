import { expect, onTestFinished, test, vi } from 'vitest';
import { delegates, harness, never, writes } from '../orchestrator/testing/harness';
import { Feed } from './feed';

test("while subagents work, a landing waits for their next frame, and the main agent's edit does not", async () => {
  const h = await harness({
    main: [delegates([{ goal: 'a' }, { goal: 'b' }]), 'done'],
    a: [writes('a', 'a\n'), 'done'],
    b: [{ hold: never }],
  });
  await h.send();
  await expect.poll(() => h.journal.events.some(({ type }) => type === 'run_ended')).toBe(true);
  const [entry] = h.journal.events.find(({ type }) => type === 'applied').entries;

  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const sent = [];
  using _feed = new Feed(h.conversation, ({ events }) => sent.push(...events.map(({ entries }) => entries[0].id)));
  vi.advanceTimersByTime(20);
  h.journal.append({ type: 'applied', entries: [{ ...entry, id: 'landing' }] });
  vi.advanceTimersByTime(20);
  expect(sent).toEqual([]);
  vi.advanceTimersByTime(250);
  expect(sent).toEqual(['landing']);

  h.journal.append({ type: 'applied', entries: [{ ...entry, id: 'edit', kind: 'edit', runId: null }] });
  vi.advanceTimersByTime(20);
  expect(sent).toEqual(['landing', 'edit']);
});
