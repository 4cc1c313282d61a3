import { appendFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Dice } from '../../e2e/folder-model/dice.ts';
import type { World } from '../../e2e/folder-model/world.ts';
import type { Answer } from '../../e2e/model-server/server.ts';

const MODEL_FAULTS: Record<string, Answer> = {
  '429s': { status: 429, error: 'Slow down', headers: { 'retry-after': '0' } },
  '500s': { status: 500, error: 'Overloaded' },
  'cut streams': { text: 'Let me', calls: [{ name: 'terminal', args: { command: 'touch never' } }], cut: true },
};

/** Has the model fail some of the subagents' requests, but never one request twice. */
export function failRequests(world: World, seed: number): void {
  const failed = new Set<string>();
  world.agents.intercept = ({ first, step }) => {
    const key = `${seed}:${first}:${step}`;
    const dice = new Dice(key);
    if (failed.has(key) || !dice.chance(0.04)) return undefined;
    failed.add(key);
    const fault = dice.weighted({ '429s': 3, '500s': 1, 'cut streams': 1 });
    world.count(fault);
    return MODEL_FAULTS[fault];
  };
}

/** Some commands also flood their terminal, or leave processes that ignore TERM or call `setsid`. Those sleep for `mark`. */
export function misbehave(world: World, command: string, mark: string): string {
  const dice = new Dice(command);
  const extras = Object.entries({
    floods: dice.chance(0.03) && 'yes flood flood flood flood flood | head -c 3000000',
    'stray processes': dice.chance(0.15) && `{ setsid sleep ${mark} & (trap '' TERM HUP; exec sleep ${mark}) & }`,
  }).filter(([, extra]) => extra);
  for (const [name] of extras) world.count(name);
  return [command, ...extras.map(([, extra]) => extra)].join(' && ');
}

/** Returns what empties it again. */
export function fillDisk(disk: string): () => void {
  const ballast = join(disk, 'ballast');
  try {
    for (const piece = Buffer.alloc(2 ** 22); ;) appendFileSync(ballast, piece);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOSPC') throw error;
  }
  return () => rmSync(ballast);
}
