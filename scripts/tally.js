/** Counts Vitest's results. The start of each failure is kept for the summary, since Vitest's output scrolls away. */
export function countVitest({ numPassedTests, numFailedTests, numPendingTests, numTodoTests, testResults }) {
  const details = testResults
    .flatMap(({ assertionResults }) => assertionResults)
    .filter(({ status }) => status === 'failed')
    .map(
      ({ fullName, failureMessages }) =>
        `${fullName}\n${(failureMessages[0] ?? '').split('\n', 4).join('\n').slice(0, 800)}`,
    );
  return { passed: numPassedTests, failed: numFailedTests, skipped: numPendingTests + numTodoTests, details };
}

/** Counts Playwright's results. A test that passed only on a retry counts as failed. */
export function countPlaywright({ stats }) {
  return { passed: stats.expected, failed: stats.unexpected + stats.flaky, skipped: stats.skipped };
}

/** A check such as lint counts as one test. So does a runner that fails outside any test, as on a broken import. */
export function tally(succeeded, counts) {
  const { passed, failed, skipped, details = [] } = counts ?? { passed: succeeded ? 1 : 0, failed: 0, skipped: 0 };
  return { passed, failed: succeeded ? failed : Math.max(1, failed), skipped, details };
}

export function summary(results) {
  const total = (field) => results.reduce((sum, result) => sum + result[field], 0);
  const failures = results.filter(({ failed }) => failed > 0).map(({ name }) => name);
  return [
    ...results.flatMap(({ details }) => details).slice(0, 10),
    ...(failures.length > 0 ? [`Failed: ${failures.join(', ')}`] : []),
    ...(total('skipped') > 0 ? [`Skipped: ${total('skipped')}`] : []),
    `${total('passed')} passed, ${total('failed')} failed`,
  ].join('\n');
}
