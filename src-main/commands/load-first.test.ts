import { expect, test } from 'vitest';
import { harness } from '../orchestrator/testing/harness';
import { loadingFirst } from './load-first';

test('a long conversation is read whole while other work goes on, and commands keep their order', async () => {
  const h = await harness(() => 'Hello.');
  const warnings = Array.from({ length: 2000 }, (_, index) => ({
    type: 'warning',
    runId: null,
    problem: { message: `${index}` },
  }));
  await h.act(() => h.journal.appendAll(warnings));
  const long = h.conversation.info().id;
  const short = h.engine.create(h.dir).info().id;

  const engine = h.start();
  const happened = [];
  const { open, other } = loadingFirst(engine, {
    open({ conversationId }) {
      happened.push(conversationId);
      return engine.conversation(conversationId).journal.events;
    },
    other: () => happened.push('other'),
  });
  const answers = [
    open({ conversationId: long }),
    open({ conversationId: 'gone' }),
    open({ conversationId: short }),
    other({}),
  ];
  setImmediate(() => happened.push('work'));
  expect(await Promise.allSettled(answers)).toMatchObject([
    { value: h.journal.events },
    { reason: { message: 'That conversation no longer exists.' } },
    { value: [] },
    { status: 'fulfilled' },
  ]);
  expect(happened).toEqual(['work', long, 'gone', short, 'other']);
});
