import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startBedrock } from '../../../e2e/model-server/bedrock';
import { startModelServer } from '../../../e2e/model-server/server';
import { formOf } from '../../../src-shared/form-of-provider';
import type { ProviderForm } from '../../../src-shared/provider-form';
import { httpFetch } from '../../common/http-fetch';
import { findProvider, infoOf, listProviders } from '../../models/providers';
import { isolateClouds } from '../../models/testing/clouds';
import { KEY } from '../../models/testing/harness';
import { serve } from '../../models/testing/serve';
import { SettingsFile } from '../../storage/settings-file';
import { type KeyStore, ProviderEditor } from './editor';
import { addressOf } from './entry';

const kind = 'openai-compatible';

function setUp(written: object = {}, held: Record<string, string> = {}) {
  const home = mkdtempSync(join(tmpdir(), 'muster-providers-'));
  onTestFinished(() => rmSync(home, { recursive: true }));
  writeFileSync(join(home, 'settings.json'), JSON.stringify(written));
  const settings = new SettingsFile(home);
  const keys: KeyStore = {
    get: (name) => (held[name] ? { key: held[name], source: 'keychain' } : null),
    save: async (name, key) => void (held[name] = key),
    remove: async (name) => void Reflect.deleteProperty(held, name),
  };
  const editor = new ProviderEditor(settings, keys, httpFetch, {});
  function save(id: string | null, edits: Partial<ProviderForm>) {
    const provider = id === null ? null : findProvider(listProviders(settings.current(), keys, {}, httpFetch), id);
    return editor.save({ ...formOf(provider && infoOf(provider), provider?.settings), ...edits });
  }
  return { editor, save, held, file: () => JSON.parse(readFileSync(join(home, 'settings.json'), 'utf8')) };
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
