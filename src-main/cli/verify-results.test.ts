import { expect, test } from 'vitest';
import { foldRuns } from '../../src-shared/log/fold-runs';
import { queued } from '../orchestrator/testing/queued';
import { queueProgress } from './verify-results';

test('progress names each verify once, and a run’s place only when it joins the queue', async () => {
  const h = await queued(['a', 'b'], { onVerify: (count) => count !== 2 });
  await h.drain();
  const runs = new Map();
  const lines = h.journal.events.flatMap((event) => {
    const line = event.type === 'run_activity' && queueProgress(runs, event, event.runId);
    foldRuns(runs, [], event);
    return line ? line.replace(/:.*/, '') : [];
  });
  const [lead, a, b] = h.all().map(({ id }) => id);
  expect(lines).toEqual([
    `${lead} verifying`,
    `${b} is 2nd in the merge queue`,
    `${a}, ${b} verifying`,
    `${a} verifying`,
    `${b} verifying`,
  ]);
});
