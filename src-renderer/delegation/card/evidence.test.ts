import { createElement } from 'react';
import { renderToStaticMarkup } from 'react-dom/server';
import { expect, test } from 'vitest';
import type { Run } from '../../../src-shared/log/runs';
import { describeNotLanded, hasUnverified } from '../../review/landing-view';
import { captured, completed, queued, run, transcriptOf } from '../../testing/events';
import { Evidence } from './evidence';

const shown = (facts: Partial<Run>) =>
  renderToStaticMarkup(createElement(Evidence, { run: run('a', { state: 'completed', ...facts }) }));

test('a failure in a pipe and a job that died are marked as failures, and a stopped job is not', () => {
  const commands = [
    { command: 'pytest | tail', exitCode: 0, failedInPipe: 1 },
    { command: 'serve', exitCode: 2, job: 1 },
    { command: 'watch', exitCode: null, job: 2 },
  ];
  const html = shown({ evidence: { toolCalls: 3, commands, fetched: [], written: [] } });
  expect(html).toContain('text-bad">failed in a pipe with exit 1');
  expect(html).toContain('text-bad">background job died, exit 2');
  expect(html).toContain('text-muted">background job, ran until stopped');
});

test('an ignored file that did not land is named, also when nothing else changed', () => {
  const change = { base: 't', result: 't', files: [], ignored: [], builtOn: [], notLanded: ['.env'] };
  expect(shown({ change })).toMatch(/\.env<.*not landed/);
  expect(describeNotLanded(run('a', { change }))).toContain('.env');
});

test("an older release's landing on failing tests shows as unverified", () => {
  const verification = { command: 'make', outcome: 'already_failing', output: '' } as const;
  const landing = { state: 'landed', applied: { base: 'b', result: 'r' }, verification } as const;
  const { runs } = transcriptOf(queued('a'), captured('a', 'x'), completed('a'), {
    type: 'landing_changed',
    runId: 'a',
    landing,
  });
  expect(hasUnverified(runs.get('a'))).toBe(true);
});
