import { expect, test } from 'vitest';
import { run } from '../../../src-renderer/testing/events';
import type { Run } from '../../../src-shared/log/runs';
import { formatReports } from './reports';

const reportOf = (fields: Partial<Run>) => formatReports([run('a', { state: 'completed', ...fields })], 20_000);
const ran = (command) => reportOf({ evidence: { toolCalls: 1, commands: [command], fetched: [], written: [] } });

test('a long command is whole', () => {
  const command = `pytest ${'tests/test_some_module.py '.repeat(10)}-k last`;
  expect(ran({ command, exitCode: 0 })).toContain(`\`${command}\` exit 0`);
});

test.each([
  [{ exitCode: 0, failedInPipe: 2 }, 'failed in a pipe with exit 2'],
  [{ exitCode: 1, job: 1 }, 'background job died, exit 1'],
  [{ exitCode: null, job: 1 }, 'background job, ran until stopped'],
  [{ exitCode: null }, 'did not end'],
])('a command with %j reads "%s"', (ending, words) => {
  expect(ran({ command: 'a', ...ending })).toContain(`\`a\` ${words}\n`);
});

test('an ignored file that did not land is named, also when nothing else changed', () => {
  const change = { base: 't', result: 't', files: [], ignored: [], builtOn: [], notLanded: ['.env'] };
  expect(reportOf({ change })).toContain('Not landed: its changes to .env');
});
