import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Credentials } from './credentials';
import { loadLibrary } from './library';

let folder: string;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'muster-kubeconfig-'));
  vi.stubEnv('KUBECONFIG', ['first', 'absent', 'second'].map((name) => join(folder, name)).join(delimiter));
});
afterEach(() => {
  vi.unstubAllEnvs();
  rmSync(folder, { recursive: true });
});

function write(file: string, current: string, user: object = { token: file }): void {
  const config = {
    'current-context': current,
    contexts: ['a', 'b'].map((name) => ({ name, context: { cluster: name, user: 'me' } })),
    clusters: ['a', 'b'].map((name) => ({ name, cluster: { server: `https://${name}.invalid` } })),
    users: [{ name: 'me', user }],
  };
  writeFileSync(join(folder, file), JSON.stringify(config));
}

test("loading the client leaves Node's fetch as it was", async () => {
  new Headers();
  const dispatcher = () => Reflect.get(globalThis, Symbol.for('undici.globalDispatcher.1'));
  const before = dispatcher();
  await loadLibrary();
  expect(dispatcher()).toBe(before);
});

test('a missing kubeconfig, an unknown context and a missing plugin are named', async () => {
  await expect(new Credentials(null).get()).rejects.toThrow(`There is no kubeconfig at ${join(folder, 'first')}`);
  write('first', 'a', { exec: { command: 'muster-absent-plugin' } });
  await expect(new Credentials('c').get()).rejects.toThrow(/no context "c".*one of: a, b\./);
  await expect(new Credentials('a').get()).rejects.toThrow(/muster-absent-plugin.*Install/);
});

test('a broken kubeconfig is named, and not quoted', async () => {
  writeFileSync(join(folder, 'first'), 'token: secret\n  users: [');
  const error = await new Credentials(null).get().catch(String);
  expect(error).toContain('first cannot be read');
  expect(error).not.toContain('secret');
});

test('the first file to define a name wins, and a token may be in a file beside it', async () => {
  writeFileSync(join(folder, 'token'), 'abc\n');
  write('first', 'a', { tokenFile: 'token' });
  write('second', 'b');
  expect(await new Credentials(null).get()).toMatchObject({
    server: 'https://a.invalid',
    options: { headers: { Authorization: 'Bearer abc' } },
  });
});

test('a switch of context is followed only when no Job holds the earlier one', async () => {
  write('first', 'a');
  using credentials = new Credentials(null);
  await credentials.get();
  {
    using _job = credentials.hold();
    write('first', 'b', { token: 'new' });
    await expect.poll(async () => (await credentials.get()).options.headers.Authorization).toBe('Bearer new');
    expect((await credentials.get()).server).toBe('https://a.invalid');
  }
  await expect.poll(async () => (await credentials.get()).server).toBe('https://b.invalid');
});

test.skipIf(process.platform === 'win32')('callers share one run of a plugin, until its token is refused', async () => {
  const script = `#!/bin/sh\necho run >> "$0.log"\necho '{"status":{"token":"abc"}}'\n`;
  writeFileSync(join(folder, 'plugin'), script, { mode: 0o755 });
  write('first', 'a', { exec: { command: './plugin' } });
  using credentials = new Credentials(null);
  await Promise.all([credentials.get(), credentials.get()]);
  expect(readFileSync(join(folder, 'plugin.log'), 'utf8')).toBe('run\n');
  credentials.forget();
  await credentials.get();
  expect(readFileSync(join(folder, 'plugin.log'), 'utf8')).toBe('run\nrun\n');
});
