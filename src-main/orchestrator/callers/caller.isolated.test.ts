import { expect, onTestFinished, test, vi } from 'vitest';
import { gate } from '../../../e2e/model-server/server';
import { newId } from '../../storage/ids';
import type { Conversation } from '../conversation/conversation';
import { drive, harness, reportCount } from '../testing/harness';
import { Caller } from './caller';

function callerIn(conversation: Conversation, longestCallSeconds?: number) {
  const caller = new Caller(conversation, 'editor', longestCallSeconds);
  onTestFinished(() => caller.leave());
  return async (name: string, args: Record<string, unknown>) =>
    (await caller.call({ id: newId(), name, args }, new AbortController().signal)).text;
}

test('a report that a call could not wait for comes with a later wait, once', async () => {
  const held = gate();
  const h = await harness({ A: [{ text: 'Done.', hold: held.promise }] });
  const call = callerIn(h.conversation, 0.5);
  const answers = [await call('subagent', { tasks: [{ goal: 'A' }] })];
  await h.requested('A');
  answers.push(await call('subagent_control', { action: 'wait' }));
  expect(answers.join()).not.toContain('<report');
  held.open();
  await h.conversation.idle();
  for (let count = 0; count < 2; count++) answers.push(await call('subagent_control', { action: 'wait' }));
  expect(reportCount(answers.join(), h.run('A').id)).toBe(1);
});

test('a call gives up in time while another process holds the conversation', async () => {
  const h = await harness({});
  const held = gate();
  const holding = drive(h.start(), h.conversation.info().id).act(() => held.promise);
  await expect(callerIn(h.conversation, 0.2)('subagent', { tasks: [{ goal: 'A' }] })).rejects.toThrow(
    /^Nothing was done, because the user has work under way/,
  );
  held.open();
  await holding;
  expect(h.journal.events).toEqual([]);
});

test("a caller's calls share one turn's limits until it has paused for ten minutes", async () => {
  const h = await harness({ '*': ['Done.'] }, { settings: { delegation: { maxRunsPerTurn: 1 } } });
  const call = callerIn(h.conversation);
  const delegateAfter = (minutes: number) => {
    vi.setSystemTime(Date.now() + minutes * 60_000);
    return call('subagent', { tasks: [{ goal: 'A' }] });
  };
  vi.useFakeTimers({ toFake: ['Date'], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  expect(await delegateAfter(0)).toContain('<report');
  expect(await delegateAfter(6)).toMatch(/maxRunsPerTurn[^]*Tell the user/);
  expect(await delegateAfter(6)).toContain('maxRunsPerTurn');
  expect(await delegateAfter(10)).toContain('<report');
  expect(h.journal.all('turn_started')).toHaveLength(2);
});
