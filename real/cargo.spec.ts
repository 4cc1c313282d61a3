import { expect } from '@playwright/test';
import { shell } from '../e2e/helpers/play.ts';
import { cargo } from './projects/cargo.ts';
import { runMuster, SUCCEEDED, testIn } from './shop.ts';
import { expectCleanBuild, expectTeamwork } from './teamwork.ts';

const test = testIn(cargo);

for (const network of [true, false]) {
  test(`good work lands and a fault is held, with the network ${network ? 'on' : 'off'}`, ({ user }) =>
    expectTeamwork(user, network));
}

test("the sandboxed main agent's build leaves the user's next build fresh", async ({ user }) => {
  await user.run('cargo build');
  const { results } = await runMuster(user, { main: [shell('touch ~/.cargo/private && cargo build')] });
  expect(results()[0]).toMatch(SUCCEEDED);
  expect(results()[0]).not.toContain('Compiling');
  const next = await user.run('test ! -e ~/.cargo/private && cargo build --verbose');
  expect(next).toContain('Fresh shop');
  expect(next).not.toContain('Compiling');
});

test('verify can run cargo clean on a large target', ({ user }) => expectCleanBuild(user, 'cargo clean && cargo test'));
