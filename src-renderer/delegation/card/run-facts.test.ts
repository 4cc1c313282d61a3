import { expect, test } from 'vitest';
import { run } from '../../testing/events';
import { describeCounts, statusLine, tokensKeptOut, workedFor } from './run-facts';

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

test('a run whose command waits says so, and its clock stands still', () => {
  const waiting = { command: 'make', cause: 'memory', since: 50 } as const;
  const waiter = run('a', { state: 'running', spans: [{ start: 10, end: null }], waitedMs: 15, waiting });
  expect(workedFor(waiter, 900)).toBe(25);
  expect(statusLine(waiter)).toBe('Waiting for memory: make');
  expect(describeCounts([waiter, run('b', { state: 'running' })])).toBe('1 running · 1 waiting');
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
