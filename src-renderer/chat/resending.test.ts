import { expect, test } from 'vitest';
import type { EventBody } from '../../src-shared/log/events';
import { NO_USAGE } from '../../src-shared/log/messages';
import { queued, replied, said, transcriptOf } from '../testing/events';
import { chatRows } from './chat-rows';

const resent = (text: string, replaces: string): EventBody[] => [
  { type: 'turn_started', turnId: text, strategy: 'chat', replaces },
  { type: 'message', runId: null, origin: 'user', text },
];
const spent = (inputTokens: number) => replied({ text: 'ok', usage: { ...NO_USAGE, inputTokens } });

test('replaced turns leave the chat and the meter, and keep their runs and their spend', () => {
  const transcript = transcriptOf(
    ...said('one'),
    spent(10),
    ...said('two'),
    queued('a'),
    spent(500),
    ...resent('new', 'two'),
  );
  expect(transcript.items).toMatchObject([{ text: 'one' }, { kind: 'reply' }, { text: 'new' }]);
  expect(transcript).toMatchObject({ context: { tokens: 10 }, usage: { inputTokens: 510 } });
  expect(transcript.runs.has('a')).toBe(true);
});

test('a turn that changed files keeps its Undo, however often it is replaced', () => {
  const { items } = transcriptOf(...said('one'), ...said('two'), ...resent('three', 'one'), ...resent('four', 'three'));
  expect(chatRows(items, ['two'], null)).toMatchObject([
    { kind: 'changes', turnId: 'two', replaced: true },
    { text: 'four' },
    { kind: 'progress' },
  ]);
});

test("the meter falls at the main agent's compaction, and not at a subagent's", () => {
  const compacted = (runId: string | null): EventBody => ({
    type: 'compacted',
    runId,
    summary: '',
    upTo: 1,
    usage: NO_USAGE,
    tokens: 200,
  });
  expect(transcriptOf(spent(900), compacted(null)).context?.tokens).toBe(200);
  expect(transcriptOf(spent(900), compacted('a')).context?.tokens).toBe(900);
});
