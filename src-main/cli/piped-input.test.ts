import { setImmediate } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { type PipedInput, promptOf } from './piped-input';

function piped(kind: PipedInput['kind']) {
  const [began, ended] = [Promise.withResolvers<void>(), Promise.withResolvers<Buffer>()];
  const said = Promise.withResolvers<string>();
  const stop = new AbortController();
  const console = { out() {}, err: said.resolve, signal: stop.signal, overdue: stop.signal };
  return {
    stop,
    said: said.promise,
    begin: began.resolve,
    end: (content: string | Buffer) => (began.resolve(), ended.resolve(Buffer.from(content))),
    prompt: (...words: string[]) => promptOf(words, { kind, began: began.promise, ended: ended.promise }, console),
  };
}

test("a program's input that comes after the run has begun is not dropped in silence", async () => {
  const input = piped('socket');
  expect(await input.prompt('Hello')).toBe('Hello');
  input.end('late');
  expect(await input.said).toContain('too late');
});

test('input that is there already is taken, however slowly the app starts', async () => {
  const input = piped('socket');
  const clock = vi.spyOn(performance, 'now').mockReturnValue(60_000);
  const { port1, port2 } = new MessageChannel();
  onTestFinished(() => (clock.mockRestore(), port1.close()));
  port1.addEventListener('message', ({ data }) => input.end(data));
  // From here the event loop comes to its timers before it reads anything.
  await setImmediate();
  const prompt = input.prompt('Hello');
  port2.postMessage('data');
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);
  expect(await prompt).toBe('Hello\n\ndata');
});

test.concurrent('a pipe that stays silent is left out, with the way to wait for it', async () => {
  const input = piped('pipe');
  expect(await input.prompt('Hello')).toBe('Hello');
  expect(await input.said).toContain('End the command with -');
});

test.concurrent.each([
  ['a last word of -', ['Explain', '-'], false, 'Explain\n\nslow'],
  ['no words', [], false, 'slow'],
  ['input that has begun', ['a', '-', 'b'], true, 'a - b\n\nslow'],
])('with %s, a slow pipe is waited for', async (_name, words, hasBegun, expected) => {
  const input = piped('pipe');
  if (hasBegun) input.begin();
  const prompt = input.prompt(...words);
  expect(await input.said).toContain('Waiting');
  input.end('slow\n');
  expect(await prompt).toBe(expected);
});

test('a Stop ends the wait', async () => {
  const input = piped('pipe');
  const prompt = input.prompt('-');
  input.stop.abort(new Error('Stopped'));
  await expect(prompt).rejects.toThrow('Stopped');
});

test.each([
  ['is not text', Buffer.from([0x89, 0x50, 0x4e, 0x47, 0, 0, 0, 13, 1])],
  ['over 1,000,000 characters', 'y\n'.repeat(600_000)],
  ['needs a PROMPT', ' \n'],
])('refuses input with "%s"', async (cause, content) => {
  const input = piped('pipe');
  input.end(content);
  await expect(input.prompt()).rejects.toThrow(cause);
});
