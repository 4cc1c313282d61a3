import { expect, test } from 'vitest';
import { type Message, IMAGE_TOKENS } from '../../../src-shared/log/messages';
import { answered, MODELS, setUp, user } from '../testing/harness';

/** Enough of a PNG for the scripted server. */
const image = (mark: string) => ({ mimeType: 'image/png', data: btoa(`\x89PNG${mark}`) });
const [A, B, C] = [image('a'), image('b'), image('c')];
const local = { models: { scripted: { images: true } } };
const glob = { name: 'glob', args: {} };
const showing = (...images: (typeof A)[]): Message => ({ role: 'user', text: 'Look', images });

test.each([...MODELS, 'google/gemini-2.5-pro'])(
  '%s is sent the images of a message and of each result',
  async (model) => {
    const { server, seen, step } = await setUp(({ step: taken }) => (taken ? 'Seen.' : { calls: [glob, glob, glob] }), {
      local,
    });
    const { reply } = await step({ model, history: [showing(A)] });
    const [call, first, second, third] = answered(reply);
    const results = [{ ...first, images: [B] }, { ...second, images: [C], isError: true }, third];
    const { problem } = await step({ model, history: [showing(A), call, ...results] });
    expect([problem, seen.warnings]).toEqual([null, []]);
    expect(server.requests[1].images).toEqual([A.data, B.data, C.data]);
    expect(server.requests[1].results).toHaveLength(3);
  },
);

test("a model that takes no images gets a note in a tool's result", async () => {
  const { server, step } = await setUp(({ step: taken }) => (taken ? 'No.' : { calls: [glob] }));
  const [call, result] = answered((await step()).reply);
  await step({ history: [user('Hello'), call, { ...result, images: [A] }] });
  expect(server.requests[1]).toMatchObject({
    images: [],
    results: ['done\n\n[1 image attached, which you cannot see.]'],
  });
});

test('images count where the server counts nothing', async () => {
  const { step } = await setUp(() => ({ text: 'Seen.', usage: null }), { local });
  const [none, two] = [await step({ history: [showing()] }), await step({ history: [showing(A, B)] })];
  expect(two.reply.usage.inputTokens - none.reply.usage.inputTokens).toBe(2 * IMAGE_TOKENS);
});

test('an image that the provider refuses gives way to a note, and the others stay', async () => {
  const refusal = { status: 400, error: 'Could not process image' };
  const { server, seen, step } = await setUp(({ images }) => (images.includes(B.data) ? refusal : 'Seen.'), { local });
  const history = [showing(A), ...answered((await step({ history: [showing(A)] })).reply), showing(B)];
  const { reply, problem } = await step({ history });
  expect(problem).toBeNull();
  expect(server.requests.at(-1).last.text).toContain('which the provider refused');
  await step({ history: [...history, ...answered(reply), showing(C)] });
  expect(server.requests.map(({ images }) => images)).toEqual(
    [[A], [A, B], [A], [A, C]].map((sent) => sent.map(({ data }) => data)),
  );
  expect(seen.warnings).toEqual([{ message: expect.stringContaining('Could not process image') }]);
});

test('a refusal that leaving the images out does not cure is reported', async () => {
  const { server, seen, step } = await setUp(() => ({ status: 400, error: 'No such image model' }), { local });
  expect((await step({ history: [showing(A)] })).problem.message).toContain('No such image model');
  expect([server.requests.length, seen.warnings]).toEqual([2, []]);
});
