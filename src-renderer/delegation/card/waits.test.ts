import { expect, test } from 'vitest';
import type { EventBody } from '../../../src-shared/log/events';
import { describePlaces } from '../../../src-shared/settings/project-machines';
import { began, completed, queued, replied, transcriptOf } from '../../testing/events';
import { describeQueued, describeWait } from './waits';

const capOf = (count: number) => describePlaces([{ machine: 'local', count }]);

function waitOf(id: string, ...events: EventBody[]) {
  const { runs } = transcriptOf(...events);
  return describeWait(runs.get(id)!, runs, capOf(4));
}

const family = [queued('p'), began('p'), queued('a', { parentId: 'p' }), queued('b', { parentId: 'p' })];
const call = (callId: string) => ({ runId: 'p', callId, name: 'subagent' });
const delegates = (callId: string): EventBody => ({ type: 'tool_started', ...call(callId), subject: '' });

test('a parent says whom it waits for, until the last of its calls has ended', () => {
  expect(waitOf('p', ...family, delegates('1'))).toBe('Waiting for its 2 subagents');
  const ended: EventBody = { type: 'tool_ended', ...call('1'), text: '', isError: false };
  expect(waitOf('p', ...family, delegates('1'), delegates('2'), completed('a'), ended)).toBe(
    'Waiting for its subagent “Task b”',
  );
});

test('a parent with subagents in the background waits only once it has answered', () => {
  expect(waitOf('p', ...family)).toBeNull();
  expect(waitOf('p', ...family, replied({ text: 'Started' }, { runId: 'p' }))).toBe('Waiting for its 2 subagents');
});

test('a queued run names the run that it builds on, and after that the cap', () => {
  const graph = [queued('a', { taskId: 't1' }), queued('b', { after: ['a'] }), began('a')];
  expect(waitOf('b', ...graph)).toBe('Waiting for “Task a”');
  expect(waitOf('b', ...graph, completed('a'))).toBe('Waiting for its turn: at most 4 subagents work at once');
});

test('a count of queued runs comes with its reasons', () => {
  const { runs } = transcriptOf(queued('a'), began('a'), queued('b'), queued('c'), queued('d', { after: ['a'] }));
  expect(describeQueued([...runs.values()], runs, capOf(1))).toBe(
    '2 wait their turn: at most 1 subagent works at once, in all conversations together. 1 waits for the work that it builds on.',
  );
});
