import assert from 'node:assert/strict';
import { App, expect } from '../e2e/helpers/app.ts';
import { call, delegate, shell } from '../e2e/helpers/play.ts';
import { startModelServer } from '../e2e/model-server/server.ts';
import { FIRST_PRICE, pricesIn, type Recipe } from '../real/projects/recipe.ts';
import { User } from '../real/projects/user.ts';
import { type Figure, medianOf } from './figures.ts';
import { loggedEvents, PATIENCE_MS, untilWarm } from './session.ts';

const GOAL = 'Change the price of an apple.';
const ALLOWED = { factor: 1.25, seconds: 1 };

/** Throws unless the tests ran the edited code, and no dependency was fetched. */
function checkOutput({ recipe }: User, output: string, price: number): void {
  assert.equal(pricesIn(output).apple, price, output);
  assert.doesNotMatch(output, recipe.fetches);
}

async function timeCheckout(user: User, price: number): Promise<number> {
  const start = performance.now();
  user.write(user.recipe.source('apple', price));
  const output = await user.run(user.recipe.test);
  const seconds = (performance.now() - start) / 1000;
  checkOutput(user, output, price);
  return seconds;
}

/** Returns the seconds from the reply that delegates to the request that holds the report. */
async function timeSubagent(app: App, user: User, price: number): Promise<number> {
  const edit = user.recipe.source('apple', price);
  const steps = [call('write_file', edit), shell(user.recipe.test), 'Changed it.'];
  const reported = Promise.withResolvers<number>();
  let start = 0;
  let output = '';
  app.server.script = ({ first, step, last }) => {
    if (first.startsWith(GOAL)) {
      output = last.text;
      return steps[step];
    }
    if (last.role === 'tool') {
      reported.resolve(performance.now());
      return `An apple costs ${price}.`;
    }
    start = performance.now();
    return delegate(GOAL);
  };

  await app.send('Change a price.');
  using _deadline = setTimeout(() => reported.reject(new Error('The report never came.')), PATIENCE_MS);
  const end = await reported.promise;
  await expect(app.chat).toContainText(`An apple costs ${price}.`, { timeout: PATIENCE_MS });
  assert.match(output, /Exit code: 0$/);
  checkOutput(user, output, price);
  assert.equal(user.read(edit.path), edit.content, 'The edit did not land.');
  const started = (await loggedEvents(app)).findLast((event) => event.type === 'run_started');
  assert.partialDeepStrictEqual(started?.isolation, { kind: 'sandbox', network: false });
  return (end - start) / 1000;
}

/** Edits one file and runs the tests, in the user's warm checkout and in a subagent that has no network, in turns. */
export async function editAndTest(recipe: Recipe, repeats: number): Promise<Figure[]> {
  using user = await User.of(recipe);
  const app = new App(await startModelServer(() => 'Hello.'), {
    existing: user,
    env: user.env,
    settings: { mode: 'run-it-yourself', sandbox: { network: false } },
  });
  await using _stopped = { [Symbol.asyncDispose]: () => app.dispose() };
  await app.start();

  // Each edit has a price of its own, so that no cache holds its result.
  let price = FIRST_PRICE;
  const [checkouts, subagents]: number[][] = [[], []];
  for (let left = repeats; left > 0; left--) {
    await untilWarm(app);
    checkouts.push(await timeCheckout(user, ++price));
    await untilWarm(app);
    subagents.push(await timeSubagent(app, user, ++price));
  }
  const checkout = medianOf("In the user's checkout", checkouts, 's');
  return [checkout, medianOf('In a subagent', subagents, 's', ALLOWED.factor * checkout.value + ALLOWED.seconds)];
}
