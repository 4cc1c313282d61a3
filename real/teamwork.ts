import { expect } from '@playwright/test';
import { call, shell } from '../e2e/helpers/play.ts';
import type { Answer } from '../e2e/model-server/server.ts';
import { FIRST_PRICE, type Fruit, FRUITS, pricesIn } from './projects/recipe.ts';
import type { User } from './projects/user.ts';
import { expectRun, LANDED, runMuster, SUCCEEDED } from './shop.ts';

const GOOD = [
  ['apple', 21],
  ['pear', 22],
  ['plum', 23],
] as const;
/** This has as many characters as the first price, so a tool that compares sizes and times could miss the change. */
export const BAD_PRICE = -1;

export const reprice = ({ recipe }: User, fruit: Fruit, price: number) =>
  call('write_file', recipe.source(fruit, price));

/** Three subagents each change a price and run the tests, while a fourth plants a fault. */
export async function expectTeamwork(user: User, network: boolean): Promise<void> {
  const { recipe, firstBuild } = user;
  const usersPrices = pricesIn(firstBuild);
  expect(usersPrices).toEqual(Object.fromEntries(FRUITS.map((fruit) => [fruit, FIRST_PRICE])));
  expect(firstBuild, "the user's own build began with nothing").toMatch(recipe.fetches);

  const good = GOOD.map(([fruit, price]) => [`Reprice ${fruit}`, [reprice(user, fruit, price), shell(recipe.test)]]);
  const subagents = { ...Object.fromEntries(good), 'Break quince': [reprice(user, 'quince', BAD_PRICE)] };
  const { run, results, changed } = await runMuster(user, { subagents, network });

  for (const [fruit, price] of GOOD) {
    const [, output] = results(`Reprice ${fruit}`);
    expect(output).toMatch(SUCCEEDED);
    expect(output).not.toMatch(recipe.fetches);
    expect(pricesIn(output)).toEqual({ ...usersPrices, [fruit]: price });
    const { path, content } = recipe.source(fruit, price);
    expectRun(run(`Reprice ${fruit}`), { ...LANDED, files: [path] });
    expect(user.read(path)).toBe(content);
  }
  const verify = { outcome: 'failed', output: expect.stringMatching(/quince/i) };
  expectRun(run('Break quince'), { landing: 'verify_failed', verify });
  expect(changed).toEqual(GOOD.map(([fruit, price]) => recipe.source(fruit, price).path));
}

/** Checks a verify command that first deletes `target`, which is too large to copy and is therefore a mount. */
export async function expectCleanBuild(user: User, verifyCommand: string): Promise<void> {
  await user.run('truncate --size=100M target/large');
  const subagents = { 'Reprice apple': [reprice(user, 'apple', 21), shell('mountpoint target')] };
  const { run, results, changed } = await runMuster(user, { subagents, verifyCommand, network: false });
  await user.run('rm target/large');
  expect(results('Reprice apple')[1]).toMatch(SUCCEEDED);
  expectRun(run('Reprice apple'), LANDED);
  expect(changed).toEqual([user.recipe.source('apple', 21).path]);
}

interface Addition {
  /** The steps that install a package, and make the price of an apple 42 by means of it. */
  steps: Answer[];
  /** The files that those steps change, in order. */
  files: string[];
  setupCommand: string;
}

/** A subagent adds a dependency. Its work lands only with a set-up command, and installs nothing for the user. */
export async function expectNewDependency(user: User, { steps, files, setupCommand }: Addition): Promise<void> {
  const subagents = { 'Add it': [...steps, shell(user.recipe.test)] };
  const held = await runMuster(user, { subagents });
  const output = held.results('Add it').at(-1)!;
  expect(output, held.results('Add it').join('\n')).toMatch(SUCCEEDED);
  expect(pricesIn(output).apple).toBe(42);
  const verify = { outcome: 'could_not_run', cause: 'needs_set_up' };
  expectRun(held.run('Add it'), { landing: 'verify_failed', verify, files });
  expect(held.changed).toEqual([]);

  const landed = await runMuster(user, { subagents, setupCommand });
  expectRun(landed.run('Add it'), LANDED);
  expect(landed.changed).toEqual(files);
}
