import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { bench } from '../tools/mcp/testing/bench';
import { Keychain } from './keychain';

/** Tests run on Electron's Node, which has no `safeStorage`. This one has a keyring that can be taken away. */
const keyring = vi.hoisted(() => ({ present: true }));
vi.mock('electron', () => ({
  safeStorage: {
    getSelectedStorageBackend: () => (keyring.present ? 'gnome_libsecret' : 'basic_text'),
    encryptString: (text: string) => Buffer.from(text).reverse(),
    decryptString(bytes: Buffer) {
      if (!keyring.present) throw new Error('No keyring.');
      return bytes.reverse().toString();
    },
  },
}));

const DOCS = { command: 'npx', args: ['docs'] };
const TOKEN = '{"TOKEN":"hunter-two"}';
const KEPT = { name: 'TOKEN', value: null };
const NEW = { name: 'NEW', value: 'typed' };
const edit = (secrets: object[]) => ({ key: 'docs', name: 'wiki', target: DOCS, secrets, unprotected: false });
const onLinux = test.runIf(process.platform === 'linux');

function launcher() {
  const home = mkdtempSync(join(tmpdir(), 'muster-keys-'));
  const quiet = vi.spyOn(console, 'error').mockReturnValue();
  onTestFinished(() => (quiet.mockRestore(), rmSync(home, { recursive: true })));
  return (hasKeyring: boolean) => {
    keyring.present = hasKeyring;
    return Keychain.open(home);
  };
}

onLinux('with no keyring, an edit leaves a token that was written by hand in the file', async () => {
  const b = bench({ docs: { ...DOCS, env: { TOKEN: 'hunter-two' } } }, {}, await launcher()(false));
  await b.editor.save(edit([KEPT, NEW]));
  expect(JSON.parse(b.file()).mcpServers.wiki.env).toEqual({ TOKEN: 'hunter-two', NEW: '${keychain}' });
});

onLinux('with no keyring, an edit keeps a token that is stored unprotected', async () => {
  const launch = launcher();
  await (await launch(false)).save('mcp:docs', TOKEN, true);
  const b = bench({ docs: { ...DOCS, env: { TOKEN: '${keychain}' } } }, {}, await launch(false));
  await b.editor.save(edit([KEPT, NEW]));
  expect(JSON.parse((await launch(false)).get('mcp:wiki').key)).toEqual({ TOKEN: 'hunter-two', NEW: 'typed' });
});

onLinux('a token that the missing keyring holds outlasts a rename, and is never written over', async () => {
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
