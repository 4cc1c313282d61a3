import { expect, test } from 'vitest';
import type { EventBody } from '../../src-shared/log/events';
import { whereRunWorked } from '../../src-shared/log/machine-words';
import { describeEvent } from '../log/describe-event';
import { began, completed, queued, transcriptOf } from '../testing/events';

const beganOn = (machine: string): EventBody => ({ type: 'run_started', runId: 'a', isolation: null, machine });
const verified = (machine?: string): EventBody => ({
  type: 'landing_changed',
  runId: 'a',
  landing: { state: 'pending', verification: { command: 'make', outcome: 'passed', output: '', machine } },
});

function titlesOf(...bodies: EventBody[]) {
  const { events, usesMachines } = transcriptOf(queued('a'), ...bodies);
  return events.slice(1).map((event) => describeEvent(event, usesMachines).title);
}

test('the log names this computer only in a conversation that has used another machine', () => {
  expect(titlesOf(began('a'), verified())).toEqual(['Started', 'Landing: pending']);
  expect(titlesOf(beganOn('box'), verified())).toEqual([
    'Started on box',
    'Landing: pending, verify ran on this computer',
  ]);
  expect(titlesOf(began('a'), verified('box'))[0]).toBe('Started on this computer');
});

test('a run that was resumed names each machine that it moved to', () => {
  const jobs = [beganOn('box'), beganOn('box'), began('a')].flatMap((start) => [start, completed('a')]);
  expect(whereRunWorked(transcriptOf(queued('a'), ...jobs).runs.get('a')!)).toBe('box, then this computer');
});
