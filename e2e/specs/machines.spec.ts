import type { Locator } from '@playwright/test';
import { expectAccessible } from '../helpers/accessible.ts';
import type { App } from '../helpers/app.ts';
import { expect, test } from '../helpers/fixtures.ts';

/** Nothing here reaches a machine. */
const MACHINES = {
  box: { kind: 'ssh', host: 'box.invalid' },
  cluster: { kind: 'kubernetes', image: 'node:22' },
};

const box = (within: Locator, name: string) => within.getByRole('textbox', { name });
const ownSettings = (app: App) => (app.savedSettings().projects as Record<string, object>)?.[app.project];

test('a machine of each kind is added, and a wrong template says where', async ({ open }) => {
  const app = await open();
  const pane = await app.settings('Machines');
  await expect(pane).toContainText('It needs only a POSIX shell');
  await expectAccessible(app);

  await app.button('Add a machine').click();
  await app.page.keyboard.type('box');
  await box(pane, 'Host').fill('me@box.invalid');
  await box(pane, 'Options for ssh').fill('-p 2222');
  await app.button('Save').click();
  await expect(pane.getByRole('group', { name: 'box' })).toContainText(/SSH · me@box.invalid.*8 at once/);
  await expect(app.button('Add a machine')).toBeFocused();

  await app.button('Add a machine').click();
  await box(pane, 'Name').first().fill('cluster');
  await pane.getByRole('combobox', { name: 'Kind' }).selectOption('Kubernetes');
  await box(pane, 'Image').fill('node:22');
  await box(pane, 'Pod template').fill('nodeSelector:\n  pool: a: b');
  await app.button('Save').click();
  await expect(pane.getByRole('alert')).toContainText('not valid YAML or JSON at line 2');
  await expectAccessible(app);
  await box(pane, 'Pod template').fill('nodeSelector:\n  pool: builds');
  await app.button('Save').click();

  await expect
    .poll(() => app.savedSettings().machines)
    .toEqual({
      box: { kind: 'ssh', host: 'me@box.invalid', args: ['-p', '2222'] },
      cluster: { kind: 'kubernetes', image: 'node:22', pod: { nodeSelector: { pool: 'builds' } } },
    });
});

test('renaming and removing a machine name the projects that use it, and keep them sound', async ({ open }) => {
  const app = await open({
    settings: ({ project }) => ({
      machines: MACHINES,
      projects: { [project]: { machines: ['box'], landing: { verifyOn: 'box' } } },
    }),
  });
  const pane = await app.settings('Machines');
  const row = (name: string) => pane.getByRole('group', { name, exact: true });
  await app.button('Edit', row('box')).click();
  await box(pane, 'Name').fill('big');
  await expect(pane.getByRole('note')).toContainText(app.project);
  await app.button('Save').click();
  await expect(row('big')).toContainText('Used by shop');
  expect(ownSettings(app)).toEqual({ machines: ['big'], landing: { verifyOn: 'big' } });

  await app.button('Remove', row('big')).click();
  await expect(app.page.getByRole('dialog', { name: 'Remove big?' })).toContainText('goes back to this computer');
  await app.button('Remove the machine').click();
  await expect(row('big')).toBeHidden();
  await expect.poll(() => ownSettings(app)).toEqual({ landing: {} });
});

test("a project's machines are chosen and ordered by keyboard, and one that is gone says so", async ({ open }) => {
  const app = await open({
    settings: ({ project }) => ({ machines: MACHINES, projects: { [project]: { machines: ['local', 'gone'] } } }),
  });
  const section = (await app.settings('Project')).getByRole('region', { name: 'Machines' });
  const rows = section.getByRole('listitem');
  await expect(rows).toHaveText([/This computer/, /gone Not defined/]);
  await expect(section.getByRole('switch', { name: 'Send included secrets' })).not.toBeChecked();
  await expectAccessible(app);

  // The keys take turns, because the window takes two quick strokes of one key for a double press.
  await app.button('Stop using gone').press('Enter');
  await app.button('Use box').press('Space');
  await app.button('Move This computer down').press('Enter');
  await expect(rows).toHaveText([/box/, /This computer/]);
  await expect(app.button('Move This computer down')).toBeFocused();
  await section.getByRole('switch', { name: 'Send included secrets' }).check();
  await section.getByRole('combobox', { name: 'Verify runs on' }).selectOption('box');
  await expect
    .poll(() => ownSettings(app))
    .toEqual({ machines: ['box', 'local'], sendsIncluded: true, landing: { verifyOn: 'box' } });

  await app.button('Stop using box').press('Space');
  await expect.poll(() => ownSettings(app)).toEqual({ machines: ['local'], sendsIncluded: true, landing: {} });
});
