import { expect } from '@playwright/test';
import { shell } from '../e2e/helpers/play.ts';
import { maven, SERVER } from './projects/maven.ts';
import { runMuster, testIn } from './shop.ts';
import { expectCleanBuild, expectTeamwork } from './teamwork.ts';

const test = testIn(maven);

for (const network of [true, false]) {
  test(`good work lands and a fault is held, with the network ${network ? 'on' : 'off'}`, ({ user }) =>
    expectTeamwork(user, network));
}

test("a subagent has the user's settings.xml, less its password", async ({ user }) => {
  const { results, changed } = await runMuster(user, { subagents: { Look: [shell('cat ~/.m2/settings.xml')] } });
  expect(results('Look')[0]).toContain(SERVER.id);
  expect(results('Look')[0]).not.toContain(SERVER.password);
  expect(changed).toEqual([]);
});

test('verify can run mvn clean on a large target', ({ user }) => expectCleanBuild(user, 'mvn -B clean test'));
