import { expect, test } from 'vitest';
import { answered, setUp, user } from '../testing/harness';

const chunk = (delta: object, finish_reason: string | null = null) => ({ choices: [{ delta, finish_reason }] });
const part = (name: string | undefined, args: unknown, more = {}) => ({ function: { name, arguments: args }, ...more });
const pair = (first: object, second: object, firstRest: object = {}, secondRest = firstRest) => [
  part('glob', '{"n"', first),
  part(undefined, ':1}', firstRest),
  part('glob', '', second),
  part(undefined, '{"n":2}', secondRest),
];

test.each([
  ['all have index 0', pair({ index: 0, id: 'a' }, { index: 0, id: 'b' }, { index: 0 })],
  ['have no index', pair({ id: 'a' }, { id: 'b' })],
  ['have no id', pair({ index: 0 }, { index: 1 }, { index: 0 }, { index: 1 })],
  ['have no id and index 0', pair({ index: 0, id: '' }, { index: 0, id: '' }, { index: 0 })],
  ['have neither', pair({}, {})],
  ['share one id', pair({ index: 0, id: 'a' }, { index: 1, id: 'a' }, { index: 0 }, { index: 1 })],
  ['change id in mid-call', pair({ index: 0, id: 'a' }, { index: 1, id: 'b' }, { index: 0, id: 'c' }, { index: 1 })],
  ['hold objects', [part('glob', { n: 1 }, { index: 0 }), part('glob', { n: 2 }, { index: 0 })]],
  [
    'repeat the name, and interleave',
    [
      part('glob', '{"n"', { index: 0, id: 'a' }),
      part('glob', '{"n"', { index: 1, id: 'b' }),
      part('glob', ':1}', { index: 0, id: 'a' }),
      part('glob', ':2}', { index: 1, id: 'b' }),
      part('glob', '', { index: 1, id: 'b' }),
    ],
  ],
])('deltas that %s make separate, valid calls', async (_, deltas) => {
  const raw = [...deltas.map((delta) => chunk({ tool_calls: [delta] })), chunk({}, 'tool_calls'), '[DONE]'];
  const { step } = await setUp(() => ({ raw }));
  const { reply } = await step();
  expect(reply.toolCalls).toEqual([1, 2].map((n) => ({ id: expect.stringMatching(/./), name: 'glob', args: { n } })));
  expect(reply.toolCalls[0].id).not.toBe(reply.toolCalls[1].id);
  expect((await step({ history: [user('Hello'), ...answered(reply)] })).problem).toBeNull();
});

test('calls count even when the finish reason is "stop"', async () => {
  const { step } = await setUp(() => ({ calls: [{ name: 'glob', args: {} }], finish: 'stop' }));
  expect((await step()).reply).toMatchObject({ stop: 'end', toolCalls: [{ name: 'glob' }] });
});

test('an empty list of calls with text is a plain answer', async () => {
  const { step } = await setUp(() => ({ raw: [chunk({ content: 'Done', tool_calls: [] }, 'tool_calls')] }));
  expect((await step()).reply).toMatchObject({ stop: 'end', text: 'Done', toolCalls: [] });
});
