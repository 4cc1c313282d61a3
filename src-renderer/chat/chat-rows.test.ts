import { expect, test } from 'vitest';
import { queued, replied, said, transcriptOf } from '../testing/events';
import { chatRows, rowKey } from './chat-rows';

const kinds = (rows: { kind: string }[]) => rows.map(({ kind }) => kind).join(' ');

test('Undo is offered at the end of each turn that changed files', () => {
  const { items } = transcriptOf(...said('one'), replied({ text: 'a' }), ...said('two'), ...said('three'));
  expect(kinds(chatRows(items, ['one', 'three'], null))).toBe('user reply changes user user progress changes');
});

test('a reply that is arriving stays ahead of a message sent meanwhile', () => {
  expect(kinds(chatRows(transcriptOf(...said('one'), ...said('two')).items, [], 2))).toBe('user live user progress');
});

test('a delegation shows as a tool call only when it was refused', () => {
  const ended = (isError: boolean) =>
    transcriptOf({ type: 'tool_ended', runId: null, callId: 'c', name: 'subagent', text: '', isError }).items;
  expect(kinds(chatRows(ended(false), [], null))).toBe('progress');
  expect(kinds(chatRows(ended(true), [], null))).toBe('tool progress');
});

test('a delegation that was interrupted shows only as its batch', () => {
  const call = { runId: null, callId: 'c', name: 'subagent' };
  const { items } = transcriptOf({ type: 'tool_started', ...call, subject: '' }, queued('a'), {
    type: 'tool_ended',
    ...call,
    text: 'Stopped.',
    isError: true,
  });
  expect(kinds(chatRows(items, [], null))).toBe('batch progress');
});

test('notes to the agent that follow one another share a line', () => {
  const notes = ['a', 'b'].map((text) => ({ type: 'message', runId: null, origin: 'notice', text }) as const);
  expect(transcriptOf(...notes).items).toMatchObject([{ kind: 'aside', text: 'a\n\nb' }]);
});

test('a reply keeps the key that it had while it arrived', () => {
  const earlier = [...said('one'), replied({ text: 'a' }), ...said('two')];
  const arriving = chatRows(transcriptOf(...earlier).items, [], 5).map(rowKey);
  expect(chatRows(transcriptOf(...earlier, replied({ text: 'b' })).items, [], null).map(rowKey)).toEqual(arriving);
  expect(new Set(arriving).size).toBe(arriving.length);
});

test('a message to a subagent shows once, and is unread until a reply has seen it', () => {
  const steered = [
    queued('a'),
    { type: 'message', runId: 'a', origin: 'user', text: 'In French' },
    { type: 'message', runId: null, origin: 'notice', topic: 'steered', text: 'From the app' },
  ] as const;
  const after = (saw: number) => transcriptOf(...steered, replied({}, { runId: 'a', saw }));
  expect(kinds(chatRows(after(1).items, [], null))).toBe('batch steer progress');
  expect([1, 2].map((saw) => after(saw).runs.get('a')?.steers?.[0]?.isRead)).toEqual([false, true]);
});
