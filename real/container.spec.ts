import { expect, test } from '../e2e/app.ts';
import { expectAccessible } from '../e2e/helpers/accessible.ts';
import { delegate, gitBytes, openCard, play, shell, turn } from '../e2e/play.ts';
import { stubborn } from '../e2e/stubborn.ts';
import { busyboxImage, podman, PODMAN_TEST_ARGS } from '../src-main/terminals/testing/podman.ts';

test.skip(process.platform !== 'linux', 'The image is made from the BusyBox of a Linux machine.');

test('subagents work in Podman, shared or one each, and neither Stop nor a crash leaves anything', async ({
  launch,
}) => {
  const image = busyboxImage();
  const label = `muster-test=${crypto.randomUUID()}`;
  const containers = () => podman('ps', '--all', '--quiet', '--filter', `label=${label}`).split('\n').filter(Boolean);
  const server = stubborn();
  const app = await launch({
    settings: ({ project }) => ({
      mode: 'hands-off',
      projects: { [project]: { containerArgs: [...PODMAN_TEST_ARGS, '--label', label] } },
    }),
    script: play({
      'Name the hosts': [delegate('Name host one', 'Name host two')],
      'Name host one': [shell('hostname > one.txt')],
      'Name host two': [shell('hostname > two.txt')],
      'Serve together': [delegate('Serve in the shared one')],
      'Serve apart': [delegate('Serve in the first', 'Serve in the second')],
      'Serve in the': [shell(server.command)],
    }),
  });
  const before = gitBytes(app);

  await test.step('choosing it', async () => {
    const project = await app.settings('Project');
    await project.getByRole('combobox', { name: 'Backend' }).selectOption('Podman');
    await project.getByLabel('Image').fill('localhost/no-such-image');
    await app.page.keyboard.press('Enter');
    await expect(project).toContainText('podman pull localhost/no-such-image');
    await expectAccessible(app);
    await project.getByLabel('Image').fill(image);
    await app.page.keyboard.press('Enter');
    await expect(project).toContainText('In force: a shared container');
    await app.page.keyboard.press('Escape');
  });

  await test.step('a shared container', async () => {
    await turn(app, 'Name the hosts');
    const [shared] = containers();
    expect([app.read('one.txt'), app.read('two.txt')]).toEqual([`${shared}\n`, `${shared}\n`]);
    await app.panel('Subagents');
    await expect(app.card('Name host two')).toContainText('Shared container');
    await expect(await openCard(app, 'Name host one')).toContainText('nothing keeps a command out of the project');

    await app.send('Serve together');
    await expect.poll(server.alive).toBe(3);
    await app.button('Stop').click();
    await expect(app.card('Serve in the shared one')).toContainText('Aborted');
    expect(server.alive()).toBe(0);
  });

  await test.step('one each', async () => {
    const project = await app.settings('Project');
    await project.getByRole('switch', { name: 'One container for each subagent' }).check();
    await expect(project).toContainText('In force: a container for each subagent');
    await app.page.keyboard.press('Escape');
    const shared = containers().length;

    await app.send('Serve apart');
    await expect.poll(server.alive).toBe(6);
    expect(containers()).toHaveLength(shared + 2);
    const card = await openCard(app, 'Serve in the first');
    await expect(card).toContainText(`In its own Podman container (${image})`);
    await app.button('Stop subagent', card).click();
    await expect(card).toContainText('Aborted');
    expect([server.alive(), containers().length]).toEqual([3, shared + 1]);
  });

  await app.kill();
  await app.start();
  await expect.poll(() => [server.alive(), containers()]).toEqual([0, []]);
  expect(gitBytes(app)).toEqual(before);
});
