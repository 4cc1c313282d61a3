import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import type { Platform } from '../common/platform';
import { SignIns } from '../tools/mcp/sign-in/sign-ins';
import { authorizingServer } from '../tools/mcp/testing/authorizing';
import { bench } from '../tools/mcp/testing/bench';
import { Keychain } from './keychain';

/**
 * Tests run on Electron's Node, which has no `safeStorage`. This one has a keyring that can be taken away, and can be
 * given Electron 45's asynchronous calls, which fall back on a fixed password when the keyring refuses.
 */
const keyring = vi.hoisted(() => ({ present: true, refuses: false, isAsync: false }));
vi.mock('electron', () => {
  const seal = (tag: string, text: string) => Buffer.concat([Buffer.from(tag), Buffer.from(text).reverse()]);
  function open(bytes: Buffer) {
    if (!keyring.present && !bytes.toString().startsWith('v10')) throw new Error('No keyring.');
    return bytes.subarray(3).reverse().toString();
  }
  return {
    safeStorage: {
      getSelectedStorageBackend: () => (keyring.present ? 'gnome_libsecret' : 'basic_text'),
      encryptString(text: string) {
        if (keyring.refuses) throw new Error('Locked.');
        return seal('v11', text);
      },
      decryptString: open,
      get encryptStringAsync() {
        return keyring.isAsync && (async (text: string) => seal(keyring.refuses ? 'v10' : 'v11', text));
      },
      decryptStringAsync: async (bytes: Buffer) => ({ result: open(bytes) }),
    },
  };
});

const DOCS = { command: 'npx', args: ['docs'] };
const TOKEN = '{"TOKEN":"hunter-two"}';
const KEPT = { name: 'TOKEN', value: null };
const NEW = { name: 'NEW', value: 'typed' };
const edit = (secrets: object[]) => ({ key: 'docs', name: 'wiki', target: DOCS, secrets, unprotected: false });

function launcher() {
  const home = mkdtempSync(join(tmpdir(), 'muster-keys-'));
  const quiet = vi.spyOn(console, 'error').mockReturnValue();
  onTestFinished(() => (quiet.mockRestore(), rmSync(home, { recursive: true })));
  return (hasKeyring: boolean, { refuses = false, isAsync = false, platform = 'linux' as Platform } = {}) => {
    Object.assign(keyring, { present: hasKeyring, refuses, isAsync });
    return Keychain.open(home, platform);
  };
}

test.each([false, true])('a keyring that refuses leaves the old key in place (async calls: %s)', async (isAsync) => {
  const launch = launcher();
  await (await launch(true)).save('a', 'old', false);
  const keychain = await launch(true, { refuses: true, isAsync });
  await expect(keychain.save('a', 'new', false)).rejects.toThrow('Unlock the keyring');
  expect(await keychain.check()).toEqual({ ok: false, detail: expect.stringContaining('Unlock the keyring') });
  expect((await launch(true, { isAsync })).get('a')).toEqual({ key: 'old', source: 'keychain' });
});

test.each([
  ['linux', 'unprotected'],
  ['darwin', 'keychain'],
  ['win32', 'keychain'],
] as const)('on %s a stored key with the tag v10 opens, and is labelled %s', async (platform, source) => {
  const launch = launcher();
  await (await launch(true, { refuses: true, isAsync: true, platform: 'darwin' })).save('a', 'one', false);
  expect((await launch(true, { isAsync: true, platform })).get('a')).toEqual({ key: 'one', source });
});

test('the check passes with a keyring and with none, but not while a saved key is out of reach', async () => {
  const launch = launcher();
  expect(await (await launch(false)).check()).toEqual({ ok: true, detail: expect.stringContaining('no keyring') });
  const keychain = await launch(true);
  await keychain.save('a', 'one', false);
  expect(await keychain.check()).toEqual({ ok: true, detail: expect.stringContaining('opened it again') });
  expect(await (await launch(false)).check()).toEqual({
    ok: false,
    detail: expect.stringContaining('Nothing is lost'),
  });
});

test('with no keyring, an edit leaves a token that was written by hand in the file', async () => {
  const b = bench({ docs: { ...DOCS, env: { TOKEN: 'hunter-two' } } }, {}, await launcher()(false));
  await b.editor.save(edit([KEPT, NEW]));
  expect(JSON.parse(b.file()).mcpServers.wiki.env).toEqual({ TOKEN: 'hunter-two', NEW: '${keychain}' });
});

test('with no keyring, an edit keeps a token that is stored unprotected', async () => {
  const launch = launcher();
  await (await launch(false)).save('mcp:docs', TOKEN, true);
  const b = bench({ docs: { ...DOCS, env: { TOKEN: '${keychain}' } } }, {}, await launch(false));
  await b.editor.save(edit([KEPT, NEW]));
  expect(JSON.parse((await launch(false)).get('mcp:wiki').key)).toEqual({ TOKEN: 'hunter-two', NEW: 'typed' });
});

test('a token that the missing keyring holds outlasts a rename, and is never written over', async () => {
  const launch = launcher();
  await (await launch(true)).save('mcp:docs', TOKEN, false);
  const keychain = await launch(false);
  const b = bench({ docs: { ...DOCS, env: { TOKEN: '${keychain}' } } }, {}, keychain);
  await expect(b.editor.save({ ...edit([KEPT, NEW]), unprotected: true })).rejects.toThrow('TOKEN would be lost');
  await b.editor.save(edit([KEPT]));
  await keychain.save('mcp:wiki', '{"TOKEN":"until quitting"}', false);
  const later = await launch(true);
  expect([later.get('mcp:docs'), later.get('mcp:wiki')]).toEqual([null, { key: TOKEN, source: 'keychain' }]);
});

test("one process takes in another's save and removal", async () => {
  const launch = launcher();
  const [window, run] = [await launch(true), await launch(true)];
  await run.save('a', 'renewed', false);
  await window.reload('a');
  expect(window.get('a').key).toBe('renewed');
  await run.remove('a');
  await window.reload('a');
  expect(window.get('a')).toBeNull();
});

test("two processes that save at once keep each other's keys", async () => {
  const launch = launcher();
  const [window, run] = [await launch(true), await launch(true)];
  await Promise.all([window.save('a', 'one', false), run.save('b', 'two', false)]);
  const later = await launch(true);
  expect([later.get('a')?.key, later.get('b')?.key]).toEqual(['one', 'two']);
});

const HELLO = 'Ada, with [hidden]';

async function signedIn() {
  const launch = launcher();
  const service = await authorizingServer();
  onTestFinished(service.close);
  const open = async (hasKeyring = true) => {
    const b = bench({ g: { url: service.url } }, {}, await launch(hasKeyring));
    await b.ready();
    return b;
  };
  const window = await open();
  await new SignIns({ servers: window.mcp, fetch, openBrowser: (url) => void fetch(url) }).signIn({ key: 'g' }, false);
  await window.ready();
  return { service, window, open };
}

test('processes that find a token expired at the same moment spend its refresh token once', async () => {
  const { service, window, open } = await signedIn();
  const all = [window, await open(), await open()];
  service.expire();
  expect(await Promise.all(all.map((b) => b.text('g__whoami')))).toEqual([HELLO, HELLO, HELLO]);
  expect(service.heard.slice(3)).toEqual(['refresh']);
});

test('a rename during a renewal takes the new tokens along', async () => {
  const { service, window, open } = await signedIn();
  const run = await open();
  const update = run.mcp.vault.update.bind(run.mcp.vault);
  let renaming: Promise<void> | undefined;
  vi.spyOn(run.mcp.vault, 'update').mockImplementation((...given) => {
    renaming = window.editor.save({ ...edit([]), key: 'g', target: { url: service.url } });
    return update(...given);
  });
  service.expire();
  await Promise.allSettled([run.call('g__whoami')]);
  await renaming;
  await window.ready();
  expect([await window.text('wiki__whoami'), service.heard.slice(3)]).toEqual([HELLO, ['refresh']]);
});

test('renewed tokens that cannot be saved last until quitting', async () => {
  const { service, window } = await signedIn();
  keyring.refuses = true;
  service.expire();
  expect(await window.text('g__whoami')).toBe(HELLO);
  expect(window.info('g').signIn.kept).toBe('memory');
});

test('a sign-in that the missing keyring holds is not said to be absent', async () => {
  const { open } = await signedIn();
  expect((await open(false)).info('g').problem).toContain('the keyring is locked or out of reach');
});
