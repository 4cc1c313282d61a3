import { expect, test } from 'vitest';
import { run } from '../../testing/events';
import { statusLine, tokensKeptOut, workedFor } from './run-facts';

test('a resumed run is timed for its work alone', () => {
  expect(
    workedFor(
      run('a', {
        spans: [
          { start: 10, end: 30 },
          { start: 100, end: null },
        ],
      }),
      105,
    ),
  ).toBe(25);
});

test('the tokens kept out leave out the summary, which the parent did read', () => {
  const runs = [
    run('a', { transcriptChars: 4400, summary: 'x'.repeat(400) }),
    run('b', { summary: 'longer than its transcript' }),
  ];
  expect(tokensKeptOut(runs)).toBe(1000);
});

test('a run that failed shows its reason, not what it claimed', () => {
  expect(statusLine(run('a', { state: 'failed', reason: 'Step limit.', summary: 'All done' }))).toBe('Step limit.');
  expect(statusLine(run('a', { state: 'completed', summary: '## Result\n**All** done\n- a detail' }))).toBe('All done');
});
