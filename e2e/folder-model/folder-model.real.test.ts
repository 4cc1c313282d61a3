import { rmSync } from 'node:fs';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { bundleEngine } from './bundle.js';
import { runSequence, shrink } from './sequence.ts';

// `MUSTER_SEEDS=1-200` tries more sequences, and `MUSTER_SEEDS=57` tries one and shrinks it if it fails.
const [first, last = first] = (process.env.MUSTER_SEEDS ?? '1-2').split('-').map(Number);
const seeds = Array.from({ length: last - first + 1 }, (_, index) => first + index);
if (seeds.length === 0) throw new Error('MUSTER_SEEDS takes a number, or a range such as 1-200.');
const STEPS = 40;

// The scripted agents' commands are those of a POSIX shell.
describe.skipIf(process.platform === 'win32')('the folder, the window and the main agent agree with the model', () => {
  let built: string;
  beforeAll(async () => void (built = await bundleEngine()));
  afterAll(() => rmSync(built, { recursive: true }));

  test.for(seeds)('after every step of seed %i', { timeout: 600_000 }, async (seed) => {
    const sequence = { built, seed, steps: STEPS };
    const { failure } = await runSequence(sequence);
    if (failure) throw new Error(first === last ? await shrink(sequence, failure) : failure.report);
  });
});
