import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { processes } from '../../src-main/common/testing/processes.ts';
import { scriptedHub } from '../../src-main/models/built-in/testing/hub.ts';
import { writeTinyModel } from '../../src-main/models/built-in/testing/tiny-model.ts';
import { expectAccessible } from '../helpers/accessible.ts';
import type { App } from '../helpers/app.ts';
import { muster } from '../helpers/command-line.ts';
import { expect, test } from '../helpers/fixtures.ts';
import { startProxy } from '../helpers/network.ts';

/** Each load starts two processes, and this model reads its prompt a letter at a time. */
const LOADING = { timeout: 120_000 };
const settings = {
  providers: undefined,
  model: undefined,
  builtin: { threads: 1, sequences: 1, gpu: false },
  delegation: { enabled: false },
};

const offerOf = ({ page }: App) => page.getByRole('region', { name: 'Run on this computer' });

function modelProcesses(home: string): number[] {
  return processes()
    .filter(({ command }) => command.includes('model-process.js') && command.includes(home))
    .map(({ pid }) => pid);
}

test('a file that is no model is refused', async ({ launch }) => {
  const app = await launch({ settings });
  const offer = offerOf(app);
  await app.stubFolderDialog(join(app.project, 'README.md'));
  await app.button('Choose a file…').click();
  await expect(offer.getByRole('alert')).toContainText('is not a GGUF model');
});

test('a download through a proxy is cancelled and resumed, and the model answers in the window and in muster run', async ({
  launch,
}, info) => {
  const file = info.outputPath('tiny.gguf');
  writeTinyModel(file, ['Made', ' on this computer.']);
  const hub = scriptedHub(readFileSync(file), { breaks: [{ after: 400_000, end: 'hold' }] });
  using proxy = await startProxy({ 'hub.invalid': hub.handle });
  const app = await launch({ settings, env: { ...proxy.env, HF_ENDPOINT: 'http://hub.invalid' } });
  const offer = offerOf(app);
  await offer.getByRole('button', { name: 'Download' }).click();
  await expect(offer.getByRole('progressbar')).toHaveAttribute('aria-valuetext', /^400 KB of/);
  await expectAccessible(app);
  await app.button('Cancel', offer).click();
  await offer.getByRole('button', { name: 'Resume' }).click();
  await app.send('Hello');
  await expect(app.chat).toContainText('Made on this computer.', LOADING);
  expect(hub.starts).toEqual([0, 400_000]);
  expect(await muster(app, 'run', 'Hello')).toMatchObject({ code: 0, out: 'Made on this computer.\n' });
});

test.describe("the model's process", () => {
  test.skip(process.platform !== 'linux', 'A process is found in /proc.');

  const project = { settings: { ...settings, model: 'builtin/endless' } };
  const modelFile = (app: App, name: string) => join(app.home, 'models', `${name}.gguf`);

  /** Starts the app with a model that talks without end, and one that soon stops. */
  async function start(app: App): Promise<void> {
    mkdirSync(join(app.home, 'models'));
    writeTinyModel(modelFile(app, 'endless'), ['On', ' and on. '], { endless: true });
    writeTinyModel(modelFile(app, 'brief'), ['Made', ' on this computer.']);
    await app.start();
  }

  test('gives way to that of another model, and dies with the app', async ({ prepare }) => {
    const app = await prepare({ settings: { ...settings, model: 'builtin/brief' } });
    await start(app);
    await app.send('Hello');
    await expect(app.chat).toContainText('Made on this computer.', LOADING);
    await expect.poll(() => modelProcesses(app.home)).toHaveLength(1);
    await app.page.getByRole('button', { name: 'Model:' }).click();
    await app.page.getByRole('option', { name: 'endless' }).click();
    await app.send('Go on');
    await expect(app.chat).toContainText('On and on.', LOADING);
    await expect.poll(() => modelProcesses(app.home)).toHaveLength(1);
    await app.kill();
    await expect.poll(() => modelProcesses(app.home)).toEqual([]);
  });

  test('is named in an error when it crashes, and a new message gets past that', async ({ prepare }) => {
    const app = await prepare(project);
    await start(app);
    await app.send('Go on');
    await expect(app.chat).toContainText('On and on.', LOADING);
    await expect.poll(() => modelProcesses(app.home)).toHaveLength(1);
    process.kill(modelProcesses(app.home)[0], 'SIGKILL');
    await expect(app.page.getByRole('alert')).toContainText("The built-in model's process ended (SIGKILL");

    writeTinyModel(modelFile(app, 'endless'), ['Back', ' again. '], { endless: true });
    await app.send('Once more');
    await expect(app.chat).toContainText('Back again.', LOADING);
  });
});
