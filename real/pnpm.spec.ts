import { expect } from '@playwright/test';
import { shell, write } from '../e2e/helpers/play.ts';
import { pnpm } from './projects/pnpm.ts';
import { expectRun, runMuster, testIn } from './shop.ts';
import { BAD_PRICE, expectNewDependency, expectTeamwork, reprice } from './teamwork.ts';

const test = testIn(pnpm);

for (const network of [true, false]) {
  test(`good work lands and a fault is held, with the network ${network ? 'on' : 'off'}`, ({ user }) =>
    expectTeamwork(user, network));
}

test("a fault is held although the tests pass on the user's old dist", async ({ user }) => {
  const subagents = { 'Break quince': [reprice(user, 'quince', BAD_PRICE)] };
  const { run, changed } = await runMuster(user, { subagents, verifyCommand: 'pnpm -r test' });
  expectRun(run('Break quince'), { landing: 'verify_failed', verify: { outcome: 'could_not_run', cause: 'stale' } });
  expect(changed).toEqual([]);
});

test("a subagent's pnpm add stays its own, and lands once verify can install it too", ({ user }) =>
  expectNewDependency(user, {
    steps: [
      shell('pnpm --filter @shop/prices add ms@2.1.3'),
      write('packages/prices/src/apple.ts', "import ms from 'ms';\n\nexport const price: number = ms('42ms');\n"),
    ],
    files: ['packages/prices/package.json', 'packages/prices/src/apple.ts', 'pnpm-lock.yaml'],
    setupCommand: 'pnpm install --frozen-lockfile',
  }));
