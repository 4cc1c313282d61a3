import { buffer } from 'node:stream/consumers';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Frames } from './frames';
import { Pieces } from './pieces';

test('frames are the same wherever the stream is cut', () => {
  const bodies = fc.array(fc.uint8Array({ maxLength: 400 }), { maxLength: 5 });
  const property = fc.property(bodies, fc.integer({ min: 1, max: 300 }), (given, size) => {
    const frames = new Frames(1000);
    const stream = Buffer.concat(given.flatMap((body, at) => [body, Buffer.from(`\n${frames.nonce} label ${at}\n`)]));
    const found = [];
    for (let at = 0; at < stream.length; at += size) found.push(...frames.take(stream.subarray(at, at + size)));
    expect(found).toEqual(given.map((body, at) => ({ label: `label ${at}`, body: Buffer.from(body) })));
  });
  fc.assert(property, { seed: 19 });
});

test('a frame that never ends is not kept for ever', () => {
  const frames = new Frames(1000);
  expect(frames.take(Buffer.alloc(900))).toEqual([]);
  expect(() => frames.take(Buffer.alloc(900))).toThrow('more than it had been asked for');
});

test('pieces make the same output in any order, and if they come twice', async () => {
  const pieces = ['a', 'b', 'c', 'd', ''].map((text, at) => ({ number: at + 1, text }));
  const property = fc.asyncProperty(fc.shuffledSubarray([...pieces, ...pieces], { minLength: 10 }), async (order) => {
    const taken = [];
    const output = new Pieces((number) => taken.push(number));
    for (const { number, text } of order) output.add(number, Buffer.from(text));
    expect(String(await buffer(output.stream))).toBe('abcd');
    expect(taken.sort((a, b) => a - b)).toEqual([1, 2, 3, 4, 5]);
  });
  await fc.assert(property, { seed: 19 });
});
