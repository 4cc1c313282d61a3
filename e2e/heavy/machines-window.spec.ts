import { CAN_START_SSHD, startSshd } from '../../src-main/workspaces/ssh/testing/sshd.ts';
import { expectAccessible } from '../helpers/accessible.ts';
import { muster } from '../helpers/command-line.ts';
import { expect, test } from '../helpers/fixtures.ts';
import { delegate, openCard, play, shell, turn } from '../helpers/play.ts';

test.skip(!CAN_START_SSHD, 'Only root on Linux can start the sshd.');

const script = play({
  'Add a note': [delegate('Write it', { goal: 'Look around', tools: ['read'] })],
  'Write it': [shell('echo Noted > note.txt')],
  'Look around': [],
  // The doctor asks this of the model.
  'Say OK': ['OK'],
});

test('a machine is tested and added in Settings, and the doctor, a card and the timeline name it', async ({ open }) => {
  await using sshd = await startSshd();
  const app = await open({ script, settings: { mode: 'run-it-yourself', landing: { verifyCommand: 'true' } } });
  const { page } = app;
  const pane = await app.settings('Machines');
  await app.button('Add a machine').click();
  await pane.getByRole('textbox', { name: 'Name' }).fill('builder');
  await pane.getByRole('textbox', { name: 'Host', exact: true }).fill(sshd.settings.host);
  await pane.getByRole('textbox', { name: 'Options for ssh' }).fill(sshd.settings.args.join(' '));

  await sshd.refuse(true);
  await app.button('Test').click();
  await expect(pane.getByRole('status')).toContainText(/Failed.*Connection refused.*sshd is running/);
  await sshd.refuse(false);
  await app.button('Test').click();
  await expect(pane.getByRole('status')).toContainText(/Passed.*sent the change back/);
  await expectAccessible(app);
  await app.button('Save').click();
  await expect(pane.getByRole('group', { name: 'builder' })).toBeVisible();

  await page.getByRole('tab', { name: 'Doctor' }).click();
  await app.button('Run the checks').click();
  await expect(page.getByRole('listitem', { name: 'Machine builder' })).toContainText('Passed');
  await app.button('Copy report').click();
  await expect(app.button('Copied')).toBeVisible();
  const report = await app.electron.evaluate(({ clipboard }) => clipboard.readText());
  expect(report).toContain('Machine <machine-1>: Passed');
  expect(report).not.toMatch(/builder|\bbox\b/);

  await page.getByRole('tab', { name: 'Project' }).click();
  await app.button('Use builder').click();
  await app.button('Move builder up').click();
  await expect
    .poll(() => app.savedSettings().projects)
    .toMatchObject({ [app.project]: { machines: ['builder', 'local'] } });
  await page.keyboard.press('Escape');

  await turn(app, 'Add a note');
  await expect(await openCard(app, 'Write it')).toContainText(/on builder.*verify passed on builder/);
  await expect(app.card('Look around')).toContainText('on this computer');
  await expect(page.getByRole('img', { name: /^Write it: completed.* on builder/ })).toBeVisible();
  await expectAccessible(app);
});

test('muster run says where each subagent worked, in words and in JSON', async ({ prepare }) => {
  await using sshd = await startSshd();
  const app = await prepare({
    script,
    settings: ({ project }) => ({
      mode: 'run-it-yourself',
      landing: { verifyCommand: 'true' },
      machines: { builder: sshd.settings },
      projects: { [project]: { machines: ['builder'] } },
    }),
  });
  const { lines } = await muster(app, 'run', '--json', 'Add a note');
  const [writer, reader] = lines().at(-1).runs;
  expect([writer.machine, writer.verify.machine, reader.machine]).toEqual(['builder', 'builder', undefined]);

  app.write('note.txt', 'Changed\n');
  const { err } = await muster(app, 'run', 'Add a note');
  expect(err).toMatch(/started on builder: Write it[^]+verify passed on builder/);
});
