import { expect, test } from 'vitest';
import { createParser } from './parser';

const WORKER = `
  const { parentPort } = require('node:worker_threads');
  parentPort.on('message', (job) => {
    const held = [];
    while (job === 'spin');
    while (job === 'fill buffers') if (held.length < 500) held.push(Buffer.alloc(2 ** 20, 1));
    while (job === 'fill the heap') held.push(Array(10_000).fill(job));
    if (job === 'throw') throw new Error('Broken');
    if (job === 'crash') process.kill(process.pid, 'SIGKILL');
    parentPort.postMessage(job);
  });
`;
const { signal } = new AbortController();
const parser = (seconds = 600) => createParser(() => ({ entry: WORKER, eval: true, megabytes: 300 }), seconds);

test.each([
  ['fill buffers', 'memory limit'],
  ['fill the heap', 'memory limit'],
  ['throw', 'Broken'],
  ['crash', 'the reader ended'],
])('a job that will %s fails alone', async (job, message) => {
  const parse = parser();
  const [bad, next] = [parse(job, signal), parse('next', signal)];
  await expect(bad).rejects.toThrow(message);
  expect(await next).toBe('next');
});

test('a job that never ends meets the time limit', async () => {
  await expect(parser(0.5)('spin', signal)).rejects.toThrow('time limit');
});

test('Stop ends a busy parser, and the job behind it gets a new one', async () => {
  const parse = parser();
  expect(await parse('warm', signal)).toBe('warm');
  const stop = new AbortController();
  const [stuck, next] = [parse('spin', stop.signal), parse('next', signal)];
  setImmediate(() => stop.abort(new Error('Stopped')));
  await expect(stuck).rejects.toThrow('Stopped');
  expect(await next).toBe('next');
});
