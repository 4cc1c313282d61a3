import { expect, test } from 'vitest';
import type { EventBody } from '../../src-shared/log/events';
import { describeEvent } from '../log/describe-event';
import { transcriptOf } from '../testing/events';
import { describeAnswer } from './approval-words';

const call = { runId: null, callId: 'c', name: 'write_file' };

function closed(answered: object, ended: object) {
  const { items, events } = transcriptOf(
    { type: 'tool_started', ...call, subject: 'a.txt' },
    { type: 'approval_asked', approval: { id: 'q', kind: 'change', subject: 'a.txt', scope: null } },
    { type: 'approval_answered', approvalId: 'q', answer: 'no', ...answered } as EventBody,
    { type: 'tool_ended', ...call, text: '', isError: true, ...ended } as EventBody,
  );
  const item = items.find((each) => each.kind === 'answer')!;
  return { chat: describeAnswer(item.approval, item), log: describeEvent(events.at(-1)!) };
}

test('a no reads as declined, and not as a failure', () => {
  expect(closed({}, { code: 'declined' })).toMatchObject({
    chat: 'Declined: a.txt',
    log: { title: 'Call of write_file, declined', failed: false },
  });
});

test.each([
  ['interrupted', 'Muster closed before you answered: a.txt'],
  ['stopped', 'Stopped before you answered: a.txt'],
  ['passed_over', 'You wrote a message instead of answering: a.txt'],
])('a question that closed as %s does not read as declined, in an older log either', (code, words) => {
  expect(closed({ code }, { code }).chat).toBe(words);
  expect(closed({}, { code }).chat).toBe(words);
});

test('a call that failed still reads as an error', () => {
  expect(closed({ answer: 'once' }, {}).log).toMatchObject({ title: 'Error from write_file', failed: true });
});
