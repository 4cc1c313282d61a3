import { generateKeyPairSync, verify } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { startModelServer } from '../../../e2e/model-server/server';
import { credentialPaths } from '../../terminals/sandboxes/hidden-paths';
import { cloudModels, isolateClouds, stubEnvironment } from '../testing/clouds';
import { answered, KEY, requestWith, user } from '../testing/harness';
import { serve } from '../testing/serve';

const model = 'google-vertex/gemini-3.8-flash';
const METHOD = 'publishers/google/models/gemini-3.8-flash:streamGenerateContent?alt=sse';
const JSON_TYPE = { 'content-type': 'application/json' };
let place: Awaited<ReturnType<typeof isolateClouds>>;

beforeEach(async () => {
  place = await isolateClouds();
});

function write(name: string, content: string | Buffer): string {
  writeFileSync(join(place.folder, name), content);
  return join(place.folder, name);
}

function signInWithGcloud(refresh_token: string): void {
  const user = {
    type: 'authorized_user',
    client_id: 'id',
    client_secret: 's',
    refresh_token,
    quota_project_id: 'billed',
  };
  write('application_default_credentials.json', JSON.stringify(user));
}

/** Google's token service. `grants` lists the requests that it took. */
async function tokenService(accepts: (form: URLSearchParams) => boolean) {
  const grants: URLSearchParams[] = [];
  const origin = await serve(async (request, response) => {
    const form = new URLSearchParams(await text(request));
    if (!accepts(form)) return response.writeHead(400, JSON_TYPE).end('{"error":"invalid_grant"}');
    grants.push(form);
    return response.writeHead(200, JSON_TYPE).end('{"access_token":"ya29.granted","expires_in":3600}');
  });
  return { grants, hosts: { 'oauth2.googleapis.com': origin } };
}

const vertex = (entry: object) => ({ 'google-vertex': { kind: 'google-vertex', ...entry } });

test('a key alone is enough, and nothing is printed', async () => {
  await using server = await startModelServer(
    ({ step }) => (step ? 'Done.' : { calls: [{ name: 'glob', args: {} }] }),
    { key: KEY },
  );
  const debug = vi.spyOn(console, 'debug');
  onTestFinished(() => debug.mockRestore());
  const env = { GOOGLE_CLOUD_API_KEY: KEY, GOOGLE_CLOUD_PROJECT: 'other-work' };
  const models = cloudModels({ env, hosts: { 'aiplatform.googleapis.com': server.origin } });
  const { reply } = await models.step(requestWith({ model }));
  expect((await models.step(requestWith({ model, history: [user('Hello'), ...answered(reply)] }))).reply.text).toBe(
    'Done.',
  );
  expect(models.urls[0]).toBe(`https://aiplatform.googleapis.com/v1/${METHOD}`);
  expect(debug).not.toHaveBeenCalled();
  for (const tier of ['low', 'med', 'high'])
    expect(models.describe(models.resolve([tier], model).model).price).not.toBeNull();
});

test("a service account's key, saved as UTF-16, gets one token for a whole fan-out", async () => {
  await using server = await startModelServer(() => 'Hi');
  const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const private_key = privateKey.export({ type: 'pkcs8', format: 'pem' });
  const account = {
    type: 'service_account',
    project_id: 'shed',
    client_email: 'a@shed.iam.gserviceaccount.com',
    private_key,
  };
  const credentialsFile = write('key.json', Buffer.from(`\uFEFF${JSON.stringify(account)}`, 'utf16le'));
  const { grants, hosts } = await tokenService((form) => {
    const [head, claims, signature] = form.get('assertion')!.split('.');
    return verify('sha256', Buffer.from(`${head}.${claims}`), publicKey, Buffer.from(signature, 'base64url'));
  });
  const models = cloudModels({
    providers: vertex({ credentialsFile, location: 'europe-west4' }),
    env: { GOOGLE_CLOUD_API_KEY: KEY, GEMINI_API_KEY: KEY },
    hosts: { ...hosts, 'europe-west4-aiplatform.googleapis.com': server.origin },
  });
  await Promise.all(Array.from({ length: 5 }, () => models.step(requestWith({ model }))));
  expect(grants).toHaveLength(1);
  expect(models.urls.at(-1)).toBe(
    `https://europe-west4-aiplatform.googleapis.com/v1/projects/shed/locations/europe-west4/${METHOD}`,
  );
  expect(server.requests.map(({ headers }) => [headers.authorization, headers['x-goog-api-key']])).toEqual(
    Array.from({ length: 5 }, () => ['Bearer ya29.granted', undefined]),
  );
  expect(place.metadata).toEqual([]);
});

test("gcloud's sign-in is used, and a new one is noticed", async () => {
  await using server = await startModelServer(() => 'Hi');
  const { hosts } = await tokenService((form) => form.get('refresh_token') === 'fresh');
  const models = cloudModels({
    env: { CLOUDSDK_CONFIG: place.folder, GOOGLE_CLOUD_PROJECT: 'shed', GOOGLE_CLOUD_LOCATION: 'eu' },
    hosts: { ...hosts, 'aiplatform.eu.rep.googleapis.com': server.origin },
  });
  signInWithGcloud('expired');
  expect((await models.step(requestWith({ model }))).problem?.message).toMatch(
    /invalid_grant.*gcloud auth application-default login/,
  );
  signInWithGcloud('fresh');
  expect((await models.step(requestWith({ model }))).reply.text).toBe('Hi');
  expect(models.urls.at(-1)).toContain('/v1/projects/shed/locations/eu/');
  expect(server.requests[0].headers['x-goog-user-project']).toBe('billed');
  expect(await models.list()).toEqual([]);
});

test('a token service that cannot be reached is tried again', async () => {
  signInWithGcloud('offline');
  const reasons: string[] = [];
  const models = cloudModels({ providers: vertex({}), env: { CLOUDSDK_CONFIG: place.folder } });
  await models.step(requestWith({ model, onRetry: ({ reason }) => reasons.push(reason) }));
  expect(reasons[0]).toMatch(/Could not reach.*while signing in/);
});

test("the machine's own account is asked for only once Vertex AI is set up", async () => {
  await using server = await startModelServer(() => 'Hi');
  const asked: string[] = [];
  const metadata = await serve(({ url = '' }, response) => {
    asked.push(url);
    response
      .writeHead(200, { 'metadata-flavor': 'Google', ...JSON_TYPE })
      .end('{"access_token":"of-the-machine","expires_in":3600}');
  });
  stubEnvironment({
    GCE_METADATA_HOST: new URL(metadata).host,
    METADATA_SERVER_DETECTION: 'assume-present',
    no_proxy: '127.0.0.1',
  });
  const env = { GOOGLE_CLOUD_PROJECT: 'machine' };
  expect((await cloudModels({ env }).step(requestWith({ model }))).problem?.message).toContain('has no credentials');
  const gateway = { gateway: { kind: 'google-vertex', baseUrl: server.origin } };
  expect(() => cloudModels({ env, providers: gateway }).describe('gateway/m')).toThrow('has no credentials');
  expect(asked).toEqual([]);
  await cloudModels({ env, providers: vertex({ baseUrl: server.origin }) }).step(requestWith({ model }));
  expect(server.requests[0].headers.authorization).toBe('Bearer of-the-machine');
});

test.each([
  [null, /key\.json \(there is no such file\)\. Choose/],
  ['-----BEGIN PRIVATE KEY-----', /key\.json \(the file is not JSON\)/],
  ['{"installed":{"client_id":"a"}}', /neither a service account's key nor a sign-in/],
])('the key file %s is refused with its cause', async (content, message) => {
  const credentialsFile = content === null ? join(place.folder, 'key.json') : write('key.json', content);
  const models = cloudModels({ providers: vertex({ credentialsFile }) });
  expect((await models.step(requestWith({ model }))).problem?.message).toMatch(message);
  expect([models.urls, place.metadata]).toEqual([[], []]);
});

test.each([
  [401, 'API keys are not supported by this API.', /does not take this API key.*AI Studio/],
  [
    403,
    'The API has not been used in project shed before or it is disabled. SERVICE_DISABLED',
    /gcloud services enable/,
  ],
  [403, "Permission 'aiplatform.endpoints.predict' denied on resource", /roles\/aiplatform\.user/],
  [404, 'Publisher Model `m` was not found or your project does not have access to it.', /in the location us-east4/],
])('HTTP %i, "%s", names its cure', async (status, error, message) => {
  await using server = await startModelServer(() => ({ status, error }));
  const models = cloudModels({
    providers: vertex({ baseUrl: server.origin, location: 'us-east4' }),
    saved: { 'google-vertex': KEY },
  });
  expect((await models.step(requestWith({ model }))).problem?.message).toMatch(message);
  expect(server.requests).toHaveLength(1);
});

test('the key file that the settings name is hidden from agents, also while the settings are broken', () => {
  const credentialsFile = write('my-key.json', '{}');
  write('settings.json', JSON.stringify({ providers: vertex({ credentialsFile }) }));
  expect(credentialPaths(place.folder)).toContainEqual(expect.stringMatching(/my-key\.json$/));
  write('settings.json', '{');
  expect(credentialPaths(place.folder)).toContainEqual(expect.stringMatching(/my-key\.json$/));
});
