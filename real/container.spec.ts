import type { Locator } from '@playwright/test';
import { expectAccessible } from '../e2e/helpers/accessible.ts';
import type { App } from '../e2e/helpers/app.ts';
import { expect, test } from '../e2e/helpers/fixtures.ts';
import { delegate, gitBytes, openCard, play, shell, turn } from '../e2e/helpers/play.ts';
import { stubborn } from '../e2e/helpers/stubborn.ts';
import { busyboxImage, podman, PODMAN_TEST_ARGS } from '../src-main/terminals/testing/podman.ts';

test.skip(process.platform !== 'linux', 'The image is made from the BusyBox of a Linux machine.');

let image: string;
test.beforeAll(() => void (image = busyboxImage()));

/** A project whose containers carry a label, by which they are listed. Its "Serve" tasks run a command that never ends. */
function labelledProject() {
  const label = `muster-test=${crypto.randomUUID()}`;
  const containers = () => podman('ps', '--all', '--quiet', '--filter', `label=${label}`).split('\n').filter(Boolean);
  const server = stubborn();
  const options = {
    settings: ({ project }: { project: string }) => ({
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
  };
  return { options, containers, server };
}

/** Chooses Podman with this image, and leaves Settings open. */
async function choosePodman(app: App, name: string): Promise<Locator> {
  const project = await app.settings('Project');
  await project.getByRole('combobox', { name: 'Backend' }).selectOption('Podman');
  await project.getByLabel('Image').fill(name);
  await app.page.keyboard.press('Enter');
  return project;
}

async function useContainers(app: App, kind: 'shared' | 'one each'): Promise<void> {
  const project = await choosePodman(app, image);
  await expect(project).toContainText('In force: a shared container');
  if (kind === 'one each') {
    await project.getByRole('switch', { name: 'One container for each subagent' }).check();
    await expect(project).toContainText('In force: a container for each subagent');
  }
  await app.page.keyboard.press('Escape');
}

test('an image that is missing is named, with the command that gets it', async ({ open }) => {
  const app = await open();
  const project = await choosePodman(app, 'localhost/no-such-image');
  await expect(project).toContainText('podman pull localhost/no-such-image');
  await expectAccessible(app);
});

test('subagents share one container, and their cards say what it does not protect', async ({ open }) => {
  const { options, containers } = labelledProject();
  const app = await open(options);
  await useContainers(app, 'shared');
  await turn(app, 'Name the hosts');
  const [shared] = containers();
  expect([app.read('one.txt'), app.read('two.txt')]).toEqual([`${shared}\n`, `${shared}\n`]);
  await app.panel('Subagents');
  await expect(app.card('Name host two')).toContainText('Shared container');
  await expect(await openCard(app, 'Name host one')).toContainText('nothing keeps a command out of the project');
});

test('Stop leaves no process in a shared container', async ({ open }) => {
  const { options, server } = labelledProject();
  const app = await open(options);
  await useContainers(app, 'shared');
  await app.panel('Subagents');
  await app.send('Serve together');
  await expect.poll(server.alive).toBe(3);
  await app.button('Stop').click();
  await expect(app.card('Serve in the shared one')).toContainText('Aborted');
  expect(server.alive()).toBe(0);
});

test("with a container each, a card's Stop removes that subagent's alone", async ({ open }) => {
  const { options, containers, server } = labelledProject();
  const app = await open(options);
  await useContainers(app, 'one each');
  await app.send('Serve apart');
  await expect.poll(server.alive).toBe(6);
  expect(containers()).toHaveLength(2);
  const card = await openCard(app, 'Serve in the first');
  await expect(card).toContainText(`In its own Podman container (${image})`);
  await app.button('Stop subagent', card).click();
  await expect(card).toContainText('Aborted');
  expect([server.alive(), containers().length]).toEqual([3, 1]);
});

for (const kind of ['shared', 'one each'] as const) {
  test(`a crash leaves no process and no container: ${kind}`, async ({ launch }) => {
    const { options, containers, server } = labelledProject();
    const app = await launch(options);
    const before = gitBytes(app);
    await useContainers(app, kind);
    await app.send('Serve together');
    await expect.poll(server.alive).toBe(3);
    await app.kill();
    await app.start();
    await expect.poll(() => [server.alive(), containers()]).toEqual([0, []]);
    expect(gitBytes(app)).toEqual(before);
  });
}
