import { execFileSync } from 'node:child_process';
import { availableParallelism, cpus, loadavg, release, totalmem, type } from 'node:os';
import { parseArgs } from 'node:util';
import { cargo } from '../real/projects/cargo.ts';
import { go } from '../real/projects/go.ts';
import { maven } from '../real/projects/maven.ts';
import type { Recipe } from '../real/projects/recipe.ts';
import { editAndTest } from './builds.ts';
import { crowd } from './crowd.ts';
import { type Figure, isMissed, lineOf } from './figures.ts';
import { moreFiles, moreMessages, moreSubagents } from './growth.ts';
import { largeProject, largerProject, liveDisk } from './large.ts';
import { otherMachines } from './machines/machines.ts';
import { outsideOverhead } from './outside.ts';
import { peersOnLarge, peersOnSmall } from './peers/compare.ts';
import { fluidReview } from './review.ts';
import { connectedFanOut, wideFanOut } from './speed.ts';
import { verifyRuns } from './verify-runs.ts';
import { launching } from './window-launch.ts';
import { fluidWindow, longConversation } from './window.ts';

interface Part {
  title: string;
  measure(repeats: number): Promise<Figure[]>;
}

function buildOf(recipe: Recipe): Part {
  return {
    title: `Edit one file and run the tests: ${recipe.name}`,
    measure: (repeats) => editAndTest(recipe, repeats),
  };
}

const BUILDS: Record<string, Part> = { go: buildOf(go), cargo: buildOf(cargo), maven: buildOf(maven) };
const USUAL: Record<string, Part> = {
  wide: { title: '100 subagents at once, 50 files', measure: wideFanOut },
  connected: { title: '100 subagents at once, each with its network connected', measure: connectedFanOut },
  large: { title: '20 subagents, 10,000 files', measure: largeProject },
  disk: { title: 'Disk for 100 live subagents, 10,000 files', measure: liveDisk },
  larger: { title: '100 subagents at once, 100,000 files against 10,000', measure: largerProject },
  verify: { title: '16 changes that end together, with a verify command', measure: verifyRuns },
  outside: { title: 'One run of each real outside agent, against the agent alone', measure: outsideOverhead },
  machines: { title: 'Runs over SSH and on Kubernetes', measure: otherMachines },
  ...BUILDS,
};
const GROWTH: Record<string, Part> = {
  subagents: { title: 'More subagents, 100 at once', measure: moreSubagents },
  files: { title: 'More files, for 20 subagents', measure: moreFiles },
  messages: { title: 'More messages', measure: moreMessages },
};
const WINDOW: Record<string, Part> = {
  typing: { title: '100 subagents streaming into a conversation of 1,000 messages', measure: fluidWindow },
  crowd: { title: '100 subagents that each run a hungry command', measure: crowd },
  launch: { title: 'From launch to a usable composer', measure: launching },
  opening: { title: 'Opening a long conversation', measure: longConversation },
  review: { title: 'Reviewing 100 changes to 2,000 files', measure: fluidReview },
};
const PEERS: Record<string, Part> = {
  'peers-small': { title: 'Against Claude Code: 100 subagents at once, 50 files', measure: peersOnSmall },
  'peers-large': { title: 'Against Claude Code: 20 subagents at once, 16,090 files', measure: peersOnLarge },
};
const GROUPS = { builds: BUILDS, window: WINDOW, growth: GROWTH, peers: PEERS };
const PARTS = { ...USUAL, ...WINDOW, ...GROWTH, ...PEERS };

function refuse(message: string): never {
  console.error(
    `${message}\nUsage: npm run bench -- [--builds] [--window] [--growth] [--peers] [--runs N] [${Object.keys(PARTS).join(' | ')}]...`,
  );
  process.exit(2);
}

function readArguments(): { names: string[]; repeats: number } {
  const options = {
    builds: { type: 'boolean' },
    window: { type: 'boolean' },
    growth: { type: 'boolean' },
    peers: { type: 'boolean' },
    runs: { type: 'string', default: '3' },
  } as const;
  try {
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    const unknown = positionals.find((name) => !Object.hasOwn(PARTS, name));
    if (unknown) refuse(`There is no part named ${unknown}.`);
    if (!/^[1-9]\d*$/.test(values.runs)) refuse('--runs takes a whole number from 1 up.');
    const groups = Object.entries(GROUPS).filter(([flag]) => flag in values);
    const names = [...positionals, ...groups.flatMap(([, parts]) => Object.keys(parts))];
    return { names: names.length > 0 ? names : Object.keys(USUAL), repeats: Number(values.runs) };
  } catch (error) {
    refuse((error as Error).message);
  }
}

const { names, repeats } = readArguments();
if (process.platform !== 'linux') refuse('The benchmark reads /proc, so it runs only on Linux.');

const git = execFileSync('git', ['--version'], { encoding: 'utf8' }).trim();
console.log(`${availableParallelism()} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 1024 ** 3)} GiB`);
console.log(`${type()} ${release()}, Electron ${process.versions.electron}, ${git}`);

const missed = [];
for (const name of names) {
  console.log(`\n${PARTS[name].title} (load average before: ${loadavg()[0].toFixed(1)})`);
  const start = performance.now();
  const figures = await PARTS[name].measure(repeats);
  for (const figure of figures) console.log(lineOf(figure));
  console.log(`  This part took ${Math.round((performance.now() - start) / 1000)} s.`);
  missed.push(...figures.filter(isMissed));
}
console.log(missed.length === 0 ? '\nEvery target is met.' : `\nTargets missed: ${missed.length}.`);
process.exitCode = missed.length === 0 ? 0 : 1;
