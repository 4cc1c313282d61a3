import { expect, onTestFinished, test, vi } from 'vitest';
import { gate } from '../../../e2e/model-server/server';
import { awakeTimeout, setSuspended } from '../../common/suspension';
import { delegates, harness, writes } from '../testing/harness';

test('a time limit does not count the time for which work is suspended', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const expire = vi.fn();
  awakeTimeout(expire, 1000);
  vi.advanceTimersByTime(600);
  setSuspended(true);
  vi.advanceTimersByTime(60_000);
  setSuspended(false);
  vi.advanceTimersByTime(398);
  expect(expire).not.toHaveBeenCalled();
  vi.advanceTimersByTime(4);
  expect(expire).toHaveBeenCalledOnce();
});

test('work that is finished while suspended does not land, and a Stop needs no waking', async () => {
  onTestFinished(() => setSuspended(false));
  const suspended = gate();
  const h = await harness({
    main: [delegates([{ goal: 'a', tools: ['write'] }]), 'done'],
    a: [writes('a', 'a'), { text: 'ok', hold: suspended.promise }],
  });
  await h.send();
  await h.requested('a', 1);
  setSuspended(true);
  suspended.open();
  await h.until(() => h.run('a').activity === 'landing');
  // Two snapshots outlast a landing that nothing holds back.
  for (let count = 0; count < 2; count++) await h.conversation.project.folder().snapshot();
  await h.stop();
  expect([h.read('a'), h.run('a').landing.state]).toEqual([null, 'pending']);
});
