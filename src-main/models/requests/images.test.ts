import { text } from 'node:stream/consumers';
import { expect, test, vi } from 'vitest';
import type { Message } from '../../../src-shared/log/messages';
import { answered, KEY, MODELS, modelsWith, requestWith, setUp, user } from '../testing/harness';
import { serve } from '../testing/serve';

const data = Buffer.from('not really a picture').toString('base64');
const shown: Message = { role: 'user', text: 'What is this?', images: [{ mimeType: 'image/png', data }] };

test.each(MODELS)('%s is sent an image', async (model) => {
  const bodies: string[] = [];
  const baseUrl = await serve(async (request, response) => {
    bodies.push(await text(request));
    response.writeHead(400).end();
  });
  const [id] = model.split('/');
  const provider = { kind: id === 'local' ? 'openai-compatible' : id, baseUrl, models: { scripted: { images: true } } };
  const onWarning = vi.fn();
  await modelsWith({ providers: { [id]: provider } }, {}, { [id]: KEY }).step(
    requestWith({ model, history: [shown], onWarning }),
  );
  expect(bodies).toEqual([expect.stringContaining(data)]);
  expect(onWarning).not.toHaveBeenCalled();
});

test('a model that takes no images gets a note, and the user one warning', async () => {
  const { server, seen, step } = await setUp(() => 'I cannot see it.');
  const { reply } = await step({ history: [shown] });
  await step({ history: [shown, ...answered(reply), user('Try again')] });
  for (const { body } of server.requests) {
    expect(JSON.stringify(body)).toContain('1 image attached, which you cannot see');
    expect(JSON.stringify(body)).not.toContain(data);
  }
  expect(seen.warnings).toEqual([{ message: expect.stringContaining('not known to take images'), fix: 'models' }]);
});
