import { expect, test } from 'vitest';
import { countPlaywright, countVitest, summary, tally } from './tally.js';

test('a failed check, a runner that fails outside any test, and a flaky test all count as failures', () => {
  const results = [
    { name: 'format', ...tally(true, null) },
    { name: 'lint', ...tally(false, null) },
    { name: 'unit', ...tally(false, { passed: 10, failed: 0, skipped: 0 }) },
    { name: 'e2e', ...tally(true, countPlaywright({ stats: { expected: 4, unexpected: 0, flaky: 1, skipped: 2 } })) },
  ];
  expect(summary(results)).toBe('Failed: lint, unit, e2e\nSkipped: 2\n15 passed, 3 failed');
});

test('the summary names a unit test that failed, with its error', () => {
  const assertionResults = [
    { status: 'passed', fullName: 'it adds', failureMessages: [] },
    { status: 'failed', fullName: 'it divides', failureMessages: ['Error: by zero'] },
  ];
  const report = {
    numPassedTests: 1,
    numFailedTests: 1,
    numPendingTests: 0,
    numTodoTests: 0,
    testResults: [{ assertionResults }],
  };
  expect(summary([{ name: 'unit', ...tally(false, countVitest(report)) }])).toBe(
    'it divides\nError: by zero\nFailed: unit\n1 passed, 1 failed',
  );
});
