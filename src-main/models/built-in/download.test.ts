import { randomBytes } from 'node:crypto';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { settingsSchema } from '../../../src-shared/settings/settings';
import { httpFetch } from '../../common/http/fetch';
import { createModels } from '../create-models';
import { serve } from '../testing/serve';
import { download, partsOf, sizeOf } from './download';
import { recommend } from './offers';
import { type HubScript, scriptedHub } from './testing/hub';

const FILE = randomBytes(300_000);
const ID = 'qwen3.5-4b';

async function setUp(script?: HubScript) {
  const home = mkdtempSync(join(tmpdir(), 'muster-download-'));
  onTestFinished(() => rmSync(home, { recursive: true }));
  const hub = scriptedHub(FILE, script);
  const env = { HF_ENDPOINT: await serve(hub.handle) };
  const open = () => createModels({ home, env, settings: () => settingsSchema.parse({}), keys: { get: () => null } });
  const folder = join(home, 'models');
  return { hub, open, builtIn: open().builtIn, folder, saved: () => readFileSync(join(folder, `${ID}.gguf`)) };
}

test('a download that breaks goes on where it stopped, and becomes the model to fall back on', async () => {
  const hold = { after: 100_000, end: 'hold' } as const;
  const { hub, open, builtIn, folder, saved } = await setUp({ breaks: [hold, hold] });
  const downloaded = builtIn.download(ID);
  for (const bytes of [100_000, 200_000]) {
    await expect.poll(() => builtIn.status().download, { timeout: 30_000 }).toMatchObject({ bytes });
    hub.drop();
  }
  expect(await downloaded).toBe(`builtin/${ID}`);
  expect(hub.starts).toEqual([0, 100_000, 200_000]);
  expect(saved().equals(FILE)).toBe(true);
  expect(open().fallback()).toBe(`builtin/${ID}`);
  expect(builtIn.status().offers.map(({ id }) => id)).not.toContain(ID);

  await builtIn.remove(ID);
  expect(readdirSync(folder)).toEqual([]);
});

test.each([false, true])('a cancelled download resumes after a restart (ranges ignored: %s)', async (ignoresRange) => {
  const { hub, open, builtIn, saved } = await setUp({ breaks: [{ after: 100_000, end: 'hold' }], ignoresRange });
  const first = builtIn.download(ID);
  await expect
    .poll(() => builtIn.status().download, { timeout: 30_000 })
    .toMatchObject({ bytes: 100_000, total: 300_000 });
  await expect(builtIn.download(ID)).rejects.toThrow('being downloaded already');
  await builtIn.cancelDownload();
  expect(await first).toBeNull();
  expect(builtIn.status()).toMatchObject({ download: null, problem: null, models: [] });

  const restarted = open().builtIn;
  expect(restarted.status().offers[0].partialBytes).toBe(100_000);
  await restarted.download(ID);
  expect(hub.starts).toEqual([0, ignoresRange ? 0 : 100_000]);
  expect(saved().equals(FILE)).toBe(true);
});

test('what is left of another version of the file is not joined to this one', async () => {
  const { builtIn, folder, saved } = await setUp();
  await builtIn.download(ID);
  await builtIn.remove(ID);
  writeFileSync(join(folder, `${ID}.gguf.${'a'.repeat(64)}.part`), 'older');
  await builtIn.download(ID);
  expect(readdirSync(folder)).toEqual([`${ID}.gguf`]);
  expect(saved().equals(FILE)).toBe(true);
});

test.each<[string, HubScript]>([
  ['does not match its checksum', { lfs: { oid: 'a'.repeat(64) } }],
  ['does not match its checksum', { lfs: { size: 1000 } }],
  ['lists no Q4_K_M file with a checksum', { lfs: { oid: '../escape' } }],
  ['of disk space', { lfs: { size: 2 ** 52 } }],
  ['HTTP 403', { refusals: [403] }],
])('a failed download says "%s", and leaves no model', async (words, script) => {
  const { builtIn } = await setUp(script);
  expect(await builtIn.download(ID)).toBeNull();
  expect(builtIn.status()).toMatchObject({ models: [], problem: { message: expect.stringContaining(words) } });
  expect(builtIn.status().offers[0].partialBytes).toBe(0);
});

async function downloadWith(script: HubScript, pausesMs: number[], stop = new AbortController()) {
  const { hub, folder } = await setUp(script);
  const path = join(folder, 'tiny.gguf');
  const options = { repository: 'a/b', path, fetch: httpFetch, signal: stop.signal, pausesMs, onProgress() {} };
  return { hub, path, done: download({ ...options, hub: await serve(hub.handle) }) };
}
const DROP = { after: 0, end: 'drop' } as const;

test('a download outlasts a busy hub and dropped connections, and each new byte renews its tries', async () => {
  const breaks = [DROP, { after: 100_000, end: 'hold' }, DROP, DROP, DROP] as const;
  const { hub, path, done } = await downloadWith({ refusals: [503, 429], breaks: [...breaks] }, [1, 1, 1]);
  await expect.poll(() => partsOf(path).map(sizeOf), { timeout: 30_000 }).toEqual([100_000]);
  hub.drop();
  expect(await done).toBe(true);
  expect(readFileSync(path).equals(FILE)).toBe(true);
});

test('a download gives up after its last pause, and says that it can go on', async () => {
  const { hub, done } = await downloadWith({ breaks: [DROP, DROP, DROP] }, [1, 1]);
  await expect(done).rejects.toThrow('goes on where it stopped');
  expect(hub.starts).toHaveLength(3);
});

test('a download pauses before it tries again, and can be cancelled meanwhile', async () => {
  const stop = new AbortController();
  const { hub, path, done } = await downloadWith({ breaks: [DROP] }, [600_000], stop);
  await expect.poll(() => partsOf(path), { timeout: 30_000 }).toHaveLength(1);
  stop.abort();
  expect([await done, hub.starts]).toEqual([false, [0]]);
});

test('the recommended model is the largest that the memory holds', () => {
  expect([4, 8, 16, 32, 64].map((gibibytes) => recommend(gibibytes * 2 ** 30)?.id)).toEqual([
    'qwen3.5-4b',
    'qwen3.5-4b',
    'qwen3.5-9b',
    'qwen3.5-9b',
    'qwen3.6-35b-a3b',
  ]);
});
