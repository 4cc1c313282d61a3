import { mkdtempSync, realpathSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { AGENT_STEPS } from './agent-steps.ts';
import { checkAll, checkReports, Finding } from './checks.ts';
import { COMMIT_STEPS } from './commit-steps.ts';
import { Dice } from './dice.ts';
import { PART_STEPS } from './part-steps.ts';
import { REVIEW_STEPS } from './review-steps.ts';
import { type Step, USER_STEPS } from './user-steps.ts';
import { type Extras, World } from './world.ts';

export const STEPS = { ...USER_STEPS, ...AGENT_STEPS, ...REVIEW_STEPS, ...PART_STEPS, ...COMMIT_STEPS };
type Weights = Record<keyof typeof STEPS, number>;

/** Steps that need a rare state weigh more, since they are passed over whenever it is absent. */
const WEIGHTS: Weights = {
  edit: 8,
  editTheirs: 6,
  makePrivate: 1,
  makeFolder: 1,
  commit: 1,
  commitWork: 6,
  stash: 2,
  switchBranch: 2,
  switchMode: 1,
  mainEdits: 6,
  delegate: 8,
  fanOut: 1,
  attempts: 3,
  followUp: 5,
  interrupt: 2,
  resume: 6,
  putAside: 1,
  mishap: 1,
  land: 12,
  landAll: 3,
  landPart: 16,
  undoLastPart: 20,
  pickAttempt: 6,
  takeSide: 20,
  discard: 4,
  undo: 6,
  undoTurn: 7,
  redo: 10,
};
const STEP_DEADLINE_MS = 120_000;

export interface Sequence extends Extras {
  /** The folder that `bundleEngine` made. */
  built: string;
  seed: number;
  steps: number;
  /** The numbers of steps to leave out. */
  skip?: readonly number[];
  weights?: Partial<Weights>;
  /** The folder in which the sequence makes its project and home. */
  disk?: string;
  /** Runs before the first step. */
  begin?(world: World): void;
  /** A step to take after all the others. */
  last?: Step;
  afterQuit?: (world: World) => Promise<void>;
}

export interface Result {
  tally: Record<string, number>;
  /** The first check that failed, the step at which it did, and a report with the seed and the steps so far. */
  failure?: { kind: string; step: number; report: string };
}

/** Takes one seeded sequence of steps in a new project and home, and runs every check after each step. */
export async function runSequence(sequence: Sequence): Promise<Result> {
  const { built, seed, steps, skip = [], disk = tmpdir() } = sequence;
  const top = realpathSync(mkdtempSync(join(disk, 'muster-model-')));
  const world = new World(built, top, sequence);
  const { model, client, story, tally } = world;
  model.landsByItself = seed % 2 === 0;
  let number = 0;
  try {
    sequence.begin?.(world);
    await inTime(world.open());
    while (++number <= steps) {
      if (!skip.includes(number)) await inTime(takeStep(world, sequence, number));
    }
    await inTime(end(world, sequence));
    return { tally };
  } catch (error) {
    const kind = error instanceof Finding ? error.kind : 'steps that failed or never ended';
    const title = `Seed ${seed}, begun in ${seed % 2 ? 'Work Along' : 'Run It Yourself'}:`;
    const cause = error instanceof Finding ? error.message : (error as Error).stack;
    if (process.env.MUSTER_PRINT_EVENTS) story.push(...client.transcript.events.map((event) => JSON.stringify(event)));
    return { tally, failure: { kind, step: number, report: [title, ...story, cause].join('\n') } };
  } finally {
    tally.runs = client.transcript.runs.size;
    await client.kill();
    await world.server.close();
    await rm(top, { recursive: true, force: true, maxRetries: 5 });
  }
}

async function takeStep(world: World, { seed, weights }: Sequence, number: number): Promise<void> {
  const dice = new Dice(`${seed}:${number}`);
  for (;;) {
    const name = dice.weighted({ ...WEIGHTS, ...weights });
    world.story.push(`${String(number).padStart(4)}. ${name}`);
    if ((await (STEPS[name] as Step)(world, dice)) !== false) {
      world.count(name);
      break;
    }
    world.story.pop();
  }
  await world.client.idle();
  checkAll(world);
  world.server.requests.length = 0;
  world.agents.onConflict = undefined;
}

/** Ends a sequence with one more message, which delivers any reports that a stop or a crash kept back. */
async function end(world: World, { seed, last, afterQuit }: Sequence): Promise<void> {
  const { client } = world;
  world.story.push('      the end');
  await last?.(world, new Dice(`${seed}:last`));
  await client.call('conversation.send', { text: 'Anything else?', strategy: 'chat' });
  await client.idle();
  checkAll(world);
  checkReports(world);
  await client.quit();
  await world.extras.afterExit?.();
  await afterQuit?.(world);
}

async function inTime(work: Promise<void>): Promise<void> {
  const late = Promise.withResolvers<never>();
  const timer = setTimeout(() => late.reject(new Error('The step never ended.')), STEP_DEADLINE_MS);
  await Promise.race([work, late.promise]).finally(() => clearTimeout(timer));
}

/** Leaves out each step that the failure does not need. It runs the sequence once for each step, so it is slow. */
export async function shrink(sequence: Sequence, found: NonNullable<Result['failure']>): Promise<string> {
  let [failure, skip] = [found, [] as number[]];
  for (let number = Math.min(found.step - 1, sequence.steps); number > 0; number--) {
    const tried = await runSequence({
      ...sequence,
      steps: Math.min(failure.step, sequence.steps),
      skip: [...skip, number],
    });
    if (tried.failure?.kind === found.kind) [failure, skip] = [tried.failure, [...skip, number]];
  }
  return failure.report;
}
