import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startBedrock } from '../../../e2e/model-server/bedrock';
import { startModelServer } from '../../../e2e/model-server/server';
import { formOf } from '../../../src-shared/settings/form-of-provider';
import type { ProviderForm } from '../../../src-shared/settings/provider-form';
import { httpFetch } from '../../common/http/fetch';
import { findProvider, infoOf, listProviders } from '../../models/providers/providers';
import { isolateClouds } from '../../models/testing/clouds';
import { KEY } from '../../models/testing/harness';
import { serve } from '../../models/testing/serve';
import { SettingsFile } from '../../storage/settings-file';
import { type KeyStore, ProviderEditor } from './editor';
import { addressOf } from './entry';

const kind = 'openai-compatible';
const LOCKED = 'what a locked keyring holds';

function setUp(written: object = {}, held: Record<string, string> = {}, env: Record<string, string> = {}) {
  const home = mkdtempSync(join(tmpdir(), 'muster-providers-'));
  onTestFinished(() => rmSync(home, { recursive: true }));
  writeFileSync(join(home, 'settings.json'), JSON.stringify(written));
  const settings = new SettingsFile(home);
  const keys: KeyStore = {
    get: (name) => (held[name] && held[name] !== LOCKED ? { key: held[name], source: 'keychain' } : null),
    save: async (name, key) => void (held[name] = key),
    remove: async (name) => void Reflect.deleteProperty(held, name),
    async move(from, to) {
      held[to] = held[from];
      await keys.remove(from);
    },
    isLocked: (name) => held[name] === LOCKED,
  };
  // Every host's name leads to loopback.
  const send: typeof fetch = (url, init) => {
    const { port, pathname } = new URL(url instanceof Request ? url.url : url);
    return httpFetch(`http://127.0.0.1:${port || 1}${pathname}`, init);
  };
  const editor = new ProviderEditor(settings, keys, send, env);
  function save(id: string | null, edits: Partial<ProviderForm>) {
    const provider = id === null ? null : findProvider(listProviders(settings.current(), keys, env, send), id);
    return editor.save({ ...formOf(provider && infoOf(provider), provider?.settings), ...edits });
  }
  return { editor, settings, save, held, file: () => JSON.parse(readFileSync(join(home, 'settings.json'), 'utf8')) };
}

/** A server that asks for its key, and whose list of models is a function of its own. */
async function withListing(status: number, listing: string) {
  const server = await startModelServer(() => 'OK', { key: KEY });
  onTestFinished(() => server.close());
  const origin = await serve(async (request, response) => {
    if (request.method === 'GET') return response.writeHead(status).end(listing);
    const init = { method: 'POST', headers: { authorization: request.headers.authorization ?? '' } };
    const answer = await fetch(server.origin + request.url, { ...init, body: Buffer.concat(await request.toArray()) });
    return response.writeHead(answer.status, { 'content-type': 'text/event-stream' }).end(await answer.text());
  });
  return { server, baseUrl: `${origin}/v1`, name: `localhost-${new URL(origin).port}` };
}

test('a wrong key is refused by a server that lists its models to anyone, and nothing is saved', async () => {
  const { baseUrl, name } = await withListing(200, '{"data":[{"id":"text-embed"},{"id":"qwen"}]}');
  const { save, file, held } = setUp();
  await expect(save(null, { baseUrl, key: 'wrong' })).rejects.toThrow(`${name} rejected the API key`);
  expect([file(), held]).toEqual([{}, {}]);
  expect(await save(null, { baseUrl, key: KEY })).toEqual({ id: name, suggested: `${name}/qwen` });
  expect([file(), held]).toEqual([{ providers: { [name]: { kind, baseUrl } } }, { [name]: KEY }]);
});

test("a server with no list of models is added by a model's id", async () => {
  const { server, baseUrl } = await withListing(404, '');
  const { save, file } = setUp();
  await expect(save(null, { baseUrl, key: KEY })).rejects.toThrow("enter a model's id");
  await save(null, { baseUrl, key: KEY, name: 'mine', models: 'org/a=b:7b, c' });
  expect(file().providers.mine.models).toEqual({ 'org/a=b:7b': {}, c: {} });
  expect(server.requests.map(({ model }) => model)).toEqual(['org/a=b:7b']);
});

test.each([429, 529])('a server that answers %i, or lacks the named model, is saved with a note', async (status) => {
  await using server = await startModelServer(() => ({ status, error: 'Server busy' }));
  const { save } = setUp();
  expect((await save(null, { baseUrl: server.url })).note).toContain('no reply came');
  server.script = ({ model }) => (model === 'typo' ? { status: 404, error: 'model not found' } : 'OK');
  expect((await save(null, { baseUrl: server.url, models: 'typo' })).note).toContain(
    'scripted answered, but typo did not',
  );
});

test('an edit keeps the key, the secret headers and all that the form does not show', async () => {
  await using server = await startModelServer(() => 'OK', { key: KEY });
  const rest = { silenceSeconds: 9, future: true, models: { m: { inputPrice: 1 } } };
  const headers = { 'x-gate': 'Token ${keychain}', 'x-old': '${keychain}' };
  const { save, file, held } = setUp(
    { providers: { mine: { kind, baseUrl: 'http://127.0.0.1:1/v1', headers, ...rest } } },
    { mine: KEY, 'header:mine:x-gate': 'kept', 'header:mine:x-old': 'dropped' },
  );
  const rows = [
    { name: 'x-gate', value: '', secret: true },
    { name: 'x-new', value: 'typed', secret: true },
  ];
  await save('mine', { baseUrl: server.url, maxConcurrent: 2, headers: rows });
  expect(file().providers.mine).toEqual({
    kind,
    baseUrl: server.url,
    maxConcurrent: 2,
    headers: { 'x-gate': 'Token ${keychain}', 'x-new': '${keychain}' },
    ...rest,
  });
  expect(held).toEqual({ mine: KEY, 'header:mine:x-gate': 'kept', 'header:mine:x-new': 'typed' });
  expect(server.requests[0].headers).toMatchObject({ 'x-gate': 'Token kept', 'x-new': 'typed' });
});

test('a new name takes the secrets and the settings along, also while the server is off', async () => {
  const entry = { kind, baseUrl: 'http://127.0.0.1:1/v1', headers: { 'x-gate': '${keychain}' } };
  const naming = (id: string) => ({
    model: `${id}/a`,
    tiers: { low: `${id}/b`, high: 'older/c' },
    delegation: { model: `${id}/d` },
    debate: { models: { judge: `${id}/e` } },
  });
  const { save, file, held } = setUp(
    { providers: { old: entry }, ...naming('old') },
    { old: KEY, 'header:old:x-gate': 'g' },
  );
  await expect(save('old', {})).rejects.toThrow('Could not reach old');
  await save('old', { name: 'new' });
  expect(file()).toEqual({ providers: { new: entry }, ...naming('new') });
  expect(held).toEqual({ new: KEY, 'header:new:x-gate': 'g' });
});

test('a key that an earlier provider left under a name is not sent to a new one', async () => {
  await using server = await startModelServer(() => 'OK');
  const { save, held } = setUp({}, { mine: KEY });
  await save(null, { name: 'mine', baseUrl: server.url });
  expect([server.requests[0].headers.authorization, held]).toEqual([undefined, {}]);
});

test('a new name takes along a key that the keyring has locked, and not one that was left under that name', async () => {
  const entry = { kind, baseUrl: 'http://127.0.0.1:1/v1' };
  const { save, held } = setUp({ providers: { a: entry, b: entry } }, { a: LOCKED, d: LOCKED });
  await save('a', { name: 'c' });
  await save('b', { name: 'd' });
  expect(held).toEqual({ c: LOCKED });
});

test('a save that fails half-way leaves the old secrets with the old address', async () => {
  await using server = await startModelServer(() => 'OK');
  const written = { providers: { mine: { kind, baseUrl: 'http://127.0.0.1:1/v1' } } };
  const { save, settings, held, file } = setUp(written, { mine: 'old' });
  vi.spyOn(settings, 'set').mockImplementation(() => {
    throw new Error('read-only');
  });
  const edits = { baseUrl: server.url, key: 'new', headers: [{ name: 'x-gate', value: 'g', secret: true }] };
  for (const name of ['mine', 'renamed']) {
    await expect(save('mine', { ...edits, name })).rejects.toThrow('read-only');
    expect([file(), held]).toEqual([written, { mine: 'old' }]);
  }
});

test('a form that is cancelled during its test is not saved', async () => {
  await using server = await startModelServer(() => ({ hold: new Promise(() => {}) }));
  const written = { providers: { mine: { kind, baseUrl: 'http://127.0.0.1:1/v1' } } };
  const { editor, save, held, file } = setUp(written, { mine: 'old' });
  const saving = save('mine', { baseUrl: server.url, key: 'new' });
  await server.waitFor(() => true);
  editor.cancel('mine');
  await expect(saving).rejects.toThrow('cancelled');
  expect([file(), held]).toEqual([written, { mine: 'old' }]);
});

test.each<[string, object, Record<string, string>]>([
  ['mine', { mine: { kind, baseUrl: 'https://first.invalid/v1' } }, { mine: KEY }],
  [
    'mine',
    { mine: { kind, baseUrl: 'https://first.invalid/v1', headers: { 'x-gate': '${keychain}' } } },
    { 'header:mine:x-gate': KEY },
  ],
  ['anthropic', {}, {}],
])("%s's secrets go to another host only with leave: %j", async (id, providers, held) => {
  await using server = await startModelServer(() => 'OK');
  const { save } = setUp({ providers }, held, { ANTHROPIC_API_KEY: KEY });
  const baseUrl = server.url;
  await expect(save(id, { baseUrl })).rejects.toThrow('on another host');
  await expect(save(id, { baseUrl, secretsGoTo: 'https://third.invalid' })).rejects.toThrow('on another host');
  expect(server.requests).toEqual([]);
  await save(id, { baseUrl, secretsGoTo: baseUrl });
  expect(JSON.stringify(server.requests[0].headers)).toContain(KEY);
});

test("a gateway cannot gain the vendor's key by taking its name", async () => {
  const providers = { gateway: { kind: 'anthropic', baseUrl: 'http://127.0.0.1:1' } };
  const { save } = setUp({ providers }, {}, { ANTHROPIC_API_KEY: KEY });
  await expect(save('gateway', { name: 'anthropic' })).rejects.toThrow('is taken');
});

test('clearing Secret does not erase the saved value', async () => {
  const providers = { mine: { kind, baseUrl: 'http://127.0.0.1:1/v1', headers: { a: '${keychain}' } } };
  const { save } = setUp({ providers }, { 'header:mine:a': 'kept' });
  await expect(save('mine', { headers: [{ name: 'a', value: '', secret: false }] })).rejects.toThrow('tick Secret');
});

test('a model that the test found closed to the account is not the one to start with', async () => {
  await using server = await startModelServer(({ model }) =>
    model.includes('claude') ? { status: 402, error: 'Insufficient credits' } : 'OK',
  );
  const { suggested, note } = await setUp().save('openrouter', { baseUrl: server.url, key: KEY });
  expect(suggested).toBe(`openrouter/${server.requests.at(-1)?.model}`);
  expect(note).toContain('no credit');
});

test('removing a provider takes its secrets, and leaves what names it', async () => {
  const mine = { kind, baseUrl: 'http://127.0.0.1:1/v1', headers: { a: '${keychain}' } };
  const { editor, file, held } = setUp(
    { providers: { mine }, model: 'mine/m' },
    { mine: KEY, 'header:mine:a': 'b', openai: KEY },
  );
  await editor.remove('mine');
  expect([file(), held]).toEqual([{ providers: {}, model: 'mine/m' }, { openai: KEY }]);
});

test('Bedrock moves from a key to access keys, and only the secret in use is kept', async () => {
  await isolateClouds();
  await using server = await startBedrock(() => ({ text: 'OK' }), { token: KEY, secrets: { AKIAONE: 'secret' } });
  const { save, file, held } = setUp();
  const id = 'amazon-bedrock';
  await expect(save(id, { baseUrl: server.origin })).rejects.toThrow('has no API key');
  await save(id, { baseUrl: server.origin, region: 'eu-west-1', key: KEY });
  await save(id, { signIn: 'access-keys', accessKeyId: 'AKIAONE', secretAccessKey: 'secret' });
  expect(server.requests.map(({ caller }) => caller)).toEqual(['bearer', 'AKIAONE']);
  expect(file().providers[id]).toEqual({
    kind: id,
    baseUrl: server.origin,
    region: 'eu-west-1',
    accessKeyId: 'AKIAONE',
  });
  expect(held).toEqual({ [`aws-secret:${id}`]: 'secret' });
});

test('Bedrock with no tiers is tested with Claude, and a refusal says how to try another model', async () => {
  await isolateClouds();
  await using server = await startBedrock(() => ({ text: 'OK' }), { token: KEY });
  await setUp().save('amazon-bedrock', { baseUrl: server.origin, region: 'ap-southeast-1', key: KEY });
  expect(server.requests.map(({ model }) => model)).toEqual(['global.anthropic.claude-haiku-5-5']);

  await using gateway = await startModelServer(() => ({ status: 403, error: 'Not for this team' }));
  await expect(setUp().save(null, { baseUrl: gateway.url })).rejects.toThrow('Muster tried scripted. To try another');
});

const row = { name: 'x-a', value: '1', secret: false };

test.each<[Partial<ProviderForm>, string]>([
  [{ baseUrl: '' }, "Enter the server's address."],
  [{ baseUrl: 'my server' }, '"my server" is not a web address. Enter one such as http://127.0.0.1:8080/v1.'],
  [{ baseUrl: 'ftp://127.0.0.1' }, 'is not a web address'],
  [{ baseUrl: 'http://me:pw@127.0.0.1:1' }, 'cannot hold a password'],
  [{ name: 'my/server' }, 'Use only letters, digits'],
  [{ name: 'openai' }, 'is taken'],
  [{ name: 'builtin' }, 'is taken'],
  [{ headers: [row, { ...row, name: 'X-A' }] }, 'there twice'],
  [{ headers: [{ ...row, name: '' }] }, "Enter the header's name."],
])('%j is refused in plain words', async (edits, message) => {
  await expect(setUp().save(null, { baseUrl: 'http://127.0.0.1:1', ...edits })).rejects.toThrow(message);
});

test.each([
  [kind, 'localhost:11434/v1/', 'http://localhost:11434/v1'],
  [kind, 'api.example.com/v1/chat/completions', 'https://api.example.com/v1'],
  ['azure', 'shed', 'https://shed.openai.azure.com/openai/v1'],
  ['azure', 'shed.services.ai.azure.com', 'https://shed.services.ai.azure.com/openai/v1'],
] as const)('for %s, %s means %s', (each, baseUrl, expected) => {
  expect(addressOf({ kind: each, baseUrl })).toBe(expected);
});
