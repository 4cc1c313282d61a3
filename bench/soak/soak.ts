import { execFileSync } from 'node:child_process';
import { globSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { checkAll, KINDS } from '../../e2e/folder-model/checks.ts';
import { runSequence, type Sequence, shrink, STEPS } from '../../e2e/folder-model/sequence.ts';
import type { Step } from '../../e2e/folder-model/user-steps.ts';
import { failRequests, fillDisk, misbehave } from './hardships.ts';
import { descriptorsOf, LEFTOVERS, processesWith, requireGone } from './leftovers.ts';

const { values } = parseArgs({
  options: {
    disk: { type: 'string' },
    seed: { type: 'string', default: '1' },
    short: { type: 'boolean' },
    /** Runs the one sequence of `--seed`, and shrinks it if it fails. */
    only: { type: 'boolean' },
  },
});
const firstSeed = Number(values.seed);
if (!Number.isInteger(firstSeed)) throw new Error(`--seed takes a whole number, not "${values.seed}".`);

/** Sequences are added until each of these has happened so often. */
const GOALS = values.short
  ? { runs: 80, 'kill -9': 3, stop: 1, 'full disk': 1 }
  : { runs: 10_000, 'kill -9': 500, stop: 50, 'full disk': 20 };
const MOST_FAILURES = values.short ? 1 : 25;
const LANES = values.short ? 2 : 3;
const DISK_MB = 256;

const tally: Record<string, number> = {};
const failures = new Map<string, number[]>([...KINDS, ...LEFTOVERS].map((kind) => [kind, []]));
const began = performance.now();
const seconds = () => Math.round((performance.now() - began) / 1000);
const failed = () => [...failures.values()].flat().length;
let nextSeed = firstSeed;

/** The first batch opens what stays open. The second must not add to it. */
const lookForLeaks: Step = async (world, dice) => {
  const open = () => descriptorsOf(world.client.pid);
  await STEPS.fanOut(world, dice);
  checkAll(world);
  const baseline = open().length;
  await STEPS.fanOut(world, dice);
  await requireGone('leftover descriptors', () => open().slice(baseline));
};

function sequenceOf(seed: number, disk: string): Sequence {
  const mark = `8${process.pid}.${seed}1`;
  return {
    built: import.meta.dirname,
    seed,
    disk,
    steps: values.short ? 30 : 50,
    width: values.short ? 12 : 24,
    killShare: 0.2,
    weights: { fanOut: 3, mishap: 5 },
    begin: (world) => failRequests(world, seed),
    dress: (world, command) => misbehave(world, command, mark),
    fullDisk: { weight: values.short ? 6 : 1, fill: () => fillDisk(disk) },
    afterStop: () => requireGone('leftover processes', () => processesWith(`sleep ${mark}`)),
    afterExit: () => requireGone('leftover processes', () => processesWith(`sleep ${mark}`, disk)),
    last: lookForLeaks,
    afterQuit: ({ home }) => requireGone('leftover worktrees', () => globSync('stores/*/slots/*/lease', { cwd: home })),
  };
}

/** Each lane has a disk of its own, so that filling it does not disturb the others. */
async function lane(number: number): Promise<void> {
  const disk = join(values.disk!, `lane-${number}`);
  mkdirSync(disk);
  execFileSync('mount', ['-t', 'tmpfs', '-o', `size=${DISK_MB}m`, 'tmpfs', disk]);
  do {
    const sequence = sequenceOf(nextSeed++, disk);
    const { tally: own, failure } = await runSequence(sequence);
    for (const [what, count] of Object.entries(own)) tally[what] = (tally[what] ?? 0) + count;
    if (failure) failures.get(failure.kind)!.push(sequence.seed);
    if (failure) console.log(`\n${failure.report}\n`);
    if (failure && values.only) console.log(`Shrinking it…\n\n${await shrink(sequence, failure)}\n`);
    console.log(
      `${seconds()} s, seed ${sequence.seed}: ${tally.runs} runs, ${tally['kill -9'] ?? 0} kills, ${failed()} findings`,
    );
  } while (
    !values.only &&
    failed() < MOST_FAILURES &&
    Object.entries(GOALS).some(([what, goal]) => (tally[what] ?? 0) < goal)
  );
}

await Promise.all(Array.from({ length: values.only ? 1 : LANES }, (_, number) => lane(number)));

console.log(`\nSeeds ${firstSeed} to ${nextSeed - 1}, in ${seconds()} s`);
console.log(
  `${Object.entries(tally)
    .map(([what, count]) => `${what}: ${count}`)
    .toSorted()
    .join(', ')}\n`,
);
for (const [kind, seeds] of failures)
  console.log(`${kind}: ${seeds.length}${seeds.length ? ` (seeds ${seeds.join(', ')})` : ''}`);
// A step that never ended may still be waiting.
process.exit(failed() > 0 ? 1 : 0);
