import { describe, expect, test } from 'vitest';
import { NO_USAGE, type Reply } from '../../../src-shared/log/messages';
import { answered, MODELS, setUp, user } from '../testing/harness';

const made = (reply: Partial<Reply>): Reply => ({
  text: '',
  thinking: '',
  toolCalls: [],
  stop: 'end',
  model: 'local/scripted',
  usage: NO_USAGE,
  ...reply,
});
const thoughtful = { thinking: 'A private thought.', text: 'Looking.', calls: [{ name: 'glob', args: { n: 1 } }] };
const SIGNATURE = /"(?:signature|thoughtSignature|encrypted_content)":"([\w+/]{43}=)"/;

describe.each(MODELS)('%s', (model) => {
  test('accepts replies that the app made, or that were aborted, failed or empty', async () => {
    const { server, step } = await setUp(() => 'Fine');
    const history = [
      user('One'),
      ...answered(made({ model, toolCalls: [{ id: 'app:1', name: 'subagent', args: { n: 1 } }] }), ''),
      ...answered(made({ model, stop: 'aborted', text: 'Half a sen', thinking: 'Unsigned' })),
      user('Two'),
      ...answered(made({ model, stop: 'error' })),
      user(' '),
      ...answered(made({ model, text: '\n' })),
      user('Three'),
    ];
    expect((await step({ model, history })).problem).toBeNull();
    const replies = server.requests[0].messages.filter(({ role }) => role === 'assistant');
    expect(replies.map(({ text }) => text)).toEqual(['', 'Half a sen', '(no reply)', '(no reply)']);
    expect(replies[0].calls).toMatchObject([{ name: 'subagent', args: { n: 1 } }]);
  });

  test('accepts its own reply when that held only reasoning', async () => {
    const { step } = await setUp(() => ({ thinking: 'And nothing else.' }));
    const { reply } = await step({ model });
    expect((await step({ model, history: [user('One'), ...answered(reply), user('Two')] })).problem).toBeNull();
  });

  test('accepts an id that was given twice', async () => {
    const { server, step } = await setUp(() => thoughtful);
    const { reply } = await step({ model });
    const history = [user('One'), ...answered(reply, 'first'), ...answered(reply, 'second')];
    expect((await step({ model, history })).problem).toBeNull();
    expect(server.requests[1].results).toEqual(['second']);
  });

  test("accepts every other model's replies, without their reasoning", async () => {
    const { server, step } = await setUp(() => thoughtful);
    const history = [user('One')];
    for (const other of MODELS.filter((name) => name !== model)) {
      history.push(...answered((await step({ model: other })).reply));
    }
    expect((await step({ model, history })).problem).toBeNull();
    const { body, step: replies } = server.requests.at(-1)!;
    expect(replies).toBe(MODELS.length - 1);
    expect(JSON.stringify(body)).not.toMatch(SIGNATURE);
    expect(JSON.stringify(body)).not.toContain('private thought');
  });
});

test.each([
  ['anthropic/claude-sonnet-5-5', 'anthropic/claude-opus-5-5'],
  ['google/gemini-3.8-flash', 'google/gemini-3.5-flash'],
  ['openai/gpt-6.2-sol', 'openai/gpt-6-luna'],
])('%s gets its signature back after a restart, and %s never does', async (model, sibling) => {
  const { reply } = await (await setUp(() => thoughtful)).step({ model });
  const { server, step } = await setUp(() => 'Fine');
  const history = [user('One'), ...answered(reply)];
  await step({ model: sibling, history });
  await step({ model, history });
  const [toSibling, toMaker] = server.requests.map(({ body }) => SIGNATURE.exec(JSON.stringify(body))?.[1]);
  expect(toSibling).toBeUndefined();
  expect(JSON.stringify(reply.native)).toContain(toMaker);
});

test('a reply that was shortened is sent as it now is', async () => {
  const { server, step } = await setUp(() => thoughtful);
  const { reply } = await step();
  const toolCalls = [{ ...reply.toolCalls[0], args: {} }];
  await step({ history: [user('One'), ...answered({ ...reply, toolCalls })] });
  expect(server.requests[1].messages[1].calls?.[0].args).toEqual({});
});
