import { expect, test } from 'vitest';
import type { EventBody } from '../../src-shared/log/events';
import { logged, queued, replied, said, transcriptOf } from '../testing/events';
import { foldTranscript } from './fold-transcript';
import { EMPTY_TRANSCRIPT } from './transcript';

function call(path: string): EventBody[] {
  return [
    replied({ toolCalls: [{ id: 'call_0', name: 'read_file', args: { path } }] }),
    { type: 'tool_started', runId: null, callId: 'call_0', name: 'read_file', subject: path },
    { type: 'tool_ended', runId: null, callId: 'call_0', name: 'read_file', text: `text of ${path}`, isError: false },
  ];
}

test('a call id that comes again in a later reply gets its own arguments and result', () => {
  expect(transcriptOf(...call('a'), ...call('b')).items).toMatchObject([
    { args: { path: 'a' }, result: { text: 'text of a' } },
    { args: { path: 'b' }, result: { text: 'text of b' } },
  ]);
});

test('a call that ended without starting still shows', () => {
  const [reply, , ended] = call('a');
  expect(transcriptOf(reply!, ended!).items).toMatchObject([{ kind: 'tool', args: { path: 'a' } }]);
});

test('a reply goes ahead of the message that was sent while it streamed', () => {
  const { items } = transcriptOf(...said('one'), ...said('two'), replied({ text: 'to one' }, { saw: 2 }));
  expect(items).toMatchObject([{ text: 'one' }, { reply: { text: 'to one' } }, { text: 'two' }]);
});

test("the chat has one block for a batch, and nothing of a subagent's own", () => {
  const { items, active } = transcriptOf(
    queued('a'),
    queued('b'),
    queued('c', { parentId: 'a', batchId: 'nested' }),
    replied({ text: 'private' }, { runId: 'a' }),
    { type: 'message', runId: null, origin: 'reports', text: 'report' },
  );
  expect(items.map(({ kind }) => kind)).toEqual(['batch', 'aside']);
  expect(active).toBe(3);
});

test("spend counts every agent, and the context only the main agent's", () => {
  const usage = { inputTokens: 700, outputTokens: 0, costUsd: 0.5 };
  const transcript = transcriptOf(replied({}), queued('a'), replied({ usage }, { runId: 'a' }));
  expect(transcript.usage).toEqual({ inputTokens: 790, outputTokens: 10, costUsd: 0.75 });
  expect(transcript.context).toEqual({ tokens: 100, window: 1000, model: 'local/scripted' });
});

test('an approval is open until it is answered', () => {
  const asked: EventBody = {
    type: 'approval_asked',
    approval: { id: 'x', kind: 'command', subject: 'ls', scope: 'ls' },
  };
  expect(transcriptOf(asked).approvals).toHaveLength(1);
  expect(transcriptOf(asked, { type: 'approval_answered', approvalId: 'x', answer: 'no' }).approvals).toEqual([]);
});

test('what an approval showed of a file is kept after the answer', () => {
  const preview = { before: 'one', after: 'two' };
  const { previews, events } = transcriptOf(
    { type: 'approval_asked', approval: { id: 'x', kind: 'change', subject: 'a.txt', scope: 'write', preview } },
    { type: 'approval_answered', approvalId: 'x', answer: 'once' },
  );
  expect(previews).toEqual([{ seq: events[0]?.seq, preview }]);
});

test('what an event does not touch keeps its identity, so that it does not render again', () => {
  const before = transcriptOf(...said('one'), queued('a'), queued('b'));
  const busy = foldTranscript(before, logged([{ type: 'run_started', runId: 'a', isolation: null }], 10));
  expect(busy.items).toBe(before.items);
  expect(busy.runs.get('b')).toBe(before.runs.get('b'));
  expect(before.runs.get('a')?.state).toBe('queued');

  const chatted = foldTranscript(busy, logged(said('two'), 20));
  expect(chatted.runs).toBe(busy.runs);
  expect(chatted.items[0]).toBe(before.items[0]);
});

test('frames that overlap fold to the same as the whole log', () => {
  const events = logged([...said('one'), ...call('a'), queued('a'), replied({ text: 'done' })]);
  const overlapping = events.map((_, index) => events.slice(Math.max(0, index - 2), index + 1));
  expect(overlapping.reduce(foldTranscript, EMPTY_TRANSCRIPT)).toEqual(foldTranscript(EMPTY_TRANSCRIPT, events));
});

test('a replaced turn leaves the chat also when its replacement comes in a later frame', () => {
  const before = transcriptOf(...said('one'), ...said('two'));
  const replacing = logged([{ type: 'turn_started', turnId: 'new', strategy: 'chat', replaces: 'two' }], 10);
  expect(foldTranscript(before, replacing).items).toMatchObject([{ text: 'one' }]);
});
