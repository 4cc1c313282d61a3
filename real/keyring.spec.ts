import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { muster } from '../e2e/helpers/command-line.ts';
import { expect, test } from '../e2e/helpers/fixtures.ts';
import { ROOT } from '../scripts/process.js';
import { electronPath } from '../scripts/set-up/electron.js';
import { start } from '../scripts/testing/shipped.ts';
import { keyringSession } from './desktop/keyring.ts';
import { AS_THIS_USER, attach, FOR_ATTACHING } from './desktop/window.ts';

const ENTRY = process.env.MUSTER_BUILD ? resolve(ROOT, process.env.MUSTER_BUILD, 'main/index.js') : ROOT;
const KEY = 'sk-made-up-7f3a9c41';

test.skip(process.platform !== 'linux', "Other systems' keychains belong to whoever runs the tests");

test('a key in a real keyring is never in the clear, and outlasts a restart, a lock and an absence', async ({
  prepare,
}) => {
  await using keyring = await keyringSession();
  await keyring.start();
  const app = await prepare();
  const env = { ...keyring.env, MUSTER_LOCAL_SERVERS: '' };
  const openWindow = () =>
    attach(app, start(app, electronPath(), [ENTRY, app.project, ...FOR_ATTACHING, ...AS_THIS_USER], env));
  const providerRow = async () => (await app.settings('Models')).getByRole('group', { name: 'local' });
  const run = () => muster({ home: app.home, project: app.project, env }, 'run', 'Hello');
  const stored = () => readFileSync(join(app.home, 'keys.json'), 'utf8');
  const edit = async (key: string) => {
    const form = app.page.getByRole('form', { name: 'Edit local' });
    await form.getByLabel('API key').fill(key);
    await app.button('Test and save', form).click();
    return form;
  };

  await test.step('it is saved in the window', async () => {
    await using _window = await openWindow();
    const row = await providerRow();
    await app.button('Edit', row).click();
    await edit(KEY);
    await expect(row).toContainText('Key in the system keychain');
  });
  const saved = stored();
  const files = readdirSync(app.home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  expect(files.filter(({ parentPath, name }) => readFileSync(join(parentPath, name)).includes(KEY))).toEqual([]);
  // Chromium's fixed password would give the tag v10.
  expect(atob(JSON.parse(saved).local.encrypted)).toMatch(/^v11/);

  await test.step('while the keyring is locked, the window says so and takes no other key', async () => {
    keyring.lock();
    await using _window = await openWindow();
    const row = await providerRow();
    await expect(row).toContainText('Key saved, but the keychain is locked');
    await app.button('Edit', row).click();
    await expect((await edit('another')).getByRole('alert')).toContainText('Unlock the keyring');
  });

  await test.step('with no keyring, muster run says so and sends nothing', async () => {
    await keyring.stop();
    const before = app.server.requests.length;
    const { code, err } = await run();
    expect({ failed: code !== 0, sent: app.server.requests.length - before }).toEqual({ failed: true, sent: 0 });
    expect(err).toContain("The key for local is saved, but the system's keychain is locked or out of reach");
  });

  await test.step('after the next sign-in, muster run uses it', async () => {
    await keyring.start();
    expect(await run()).toMatchObject({ code: 0, out: 'Hello.\n' });
    expect(app.server.requests.at(-1)?.headers.authorization).toBe(`Bearer ${KEY}`);
    expect(stored()).toBe(saved);
  });
});
