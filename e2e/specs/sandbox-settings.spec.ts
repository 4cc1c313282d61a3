import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from '../app.ts';
import { expectAccessible } from '../helpers/accessible.ts';

let home: string;
test.beforeAll(() => void (home = mkdtempSync(join(tmpdir(), 'muster-user-'))));
test.afterAll(() => rmSync(home, { recursive: true, force: true, maxRetries: 5 }));

test("a project's sandbox takes paths, variables and offered credential files, and refuses bad ones", async ({
  launch,
}) => {
  writeFileSync(join(home, '.npmrc'), '//registry.invalid/:_authToken=made-up\n');
  const app = await launch({ env: { HOME: home, USERPROFILE: home } });
  const sandbox = (await app.settings('Project')).getByRole('region', { name: 'Sandbox', exact: true });
  const add = async (name: string, text: string) => {
    await sandbox.getByRole('textbox', { name }).fill(text);
    await app.page.keyboard.press('Enter');
  };

  await expect(sandbox.getByRole('button', { name: /^Allow/ })).toHaveCount(1);
  await app.button('Allow ~/.npmrc').click();
  await add('Writable paths', 'out');
  await expect(sandbox.getByRole('alert')).toContainText('must be absolute');
  await add('Writable paths', '~/out');
  await add('Variables', 'NPM_TOKEN=1');
  await expect(sandbox.getByRole('alert')).toContainText('only letters, digits and underscores');
  await expectAccessible(app);
  await add('Variables', 'NPM_TOKEN');
  await app.button('Remove ~/out').click();
  await expect
    .poll(() => app.savedSettings().projects)
    .toEqual({ [app.project]: { sandbox: { readable: ['~/.npmrc'], writable: [], variables: ['NPM_TOKEN'] } } });
});

test('a path that has no effect is marked, with the reason', async ({ launch }) => {
  const app = await launch({});
  const paths = (await app.settings('Project')).getByRole('group', { name: 'Writable paths' });
  await paths.getByRole('textbox').fill(app.project);
  await paths.getByRole('textbox').press('Enter');
  await expect(paths).toContainText(/has no effect.*project's own folder/);
  await paths.getByRole('button', { name: `Remove ${app.project}` }).click();
  await expect(paths).not.toContainText('has no effect');
});
