import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { beforeEach, expect, test } from 'vitest';
import { type BedrockAnswer, startBedrock } from '../../../e2e/model-server/bedrock';
import { cloudModels, isolateClouds, stubEnvironment } from '../testing/clouds';
import { answered, requestWith, user } from '../testing/harness';
import { serve } from '../testing/serve';

const ID = 'us.anthropic.claude-haiku-4-5-20251001-v1:0';
const model = `amazon-bedrock/${ID}`;
const TOKEN = 'bedrock-api-key-0123';
const ACCOUNT = { token: TOKEN, secrets: { AKIAONE: 'secret-one', AKIATWO: 'secret-two' } };
const KEYS = { AWS_ACCESS_KEY_ID: 'AKIAONE', AWS_SECRET_ACCESS_KEY: 'secret-one' };
/** A lookup would then reach the server on loopback that `isolateClouds` has put in the metadata service's place. */
const LOOKUPS_TO_THE_STAND_IN = { AWS_EC2_METADATA_DISABLED: '' };
const hello = (): BedrockAnswer => ({ text: 'Hello there, from Bedrock.' });
let place: Awaited<ReturnType<typeof isolateClouds>>;

beforeEach(async () => {
  place = await isolateClouds();
});

function bedrock(baseUrl: string, entry: object, rest: Parameters<typeof cloudModels>[0] = {}) {
  return cloudModels({ providers: { 'amazon-bedrock': { kind: 'amazon-bedrock', baseUrl, ...entry } }, ...rest });
}

function writeProfiles(config: string): void {
  writeFileSync(join(place.folder, 'config'), config);
}

const CALL = { name: 'glob', args: { pattern: 'é*.ts' } };
const callThenHello = ({ body }): BedrockAnswer =>
  body.messages[1] ? hello() : { thinking: 'Hm.', text: 'Looking.', call: CALL };

/** Makes a first, signed request, which is answered with a thought, a text and a call. */
async function firstStep(origin: string) {
  const env = { ...KEYS, AWS_SESSION_TOKEN: 'session-token' };
  const models = bedrock(origin, { region: 'us-west-2', headers: { 'x-team': 'shed' } }, { env });
  const deltas: string[] = [];
  const result = await models.step(requestWith({ model, onDelta: (_kind, piece) => deltas.push(piece) }));
  return { ...result, models, deltas };
}

test('a reply streams its thought and text, and holds its call and its cost', async () => {
  await using server = await startBedrock(callThenHello, ACCOUNT);
  const { reply, problem, deltas } = await firstStep(server.origin);
  expect(problem).toBeNull();
  expect(deltas).toEqual(['Hm.', 'Looking.']);
  expect(reply).toMatchObject({ toolCalls: [CALL], usage: { inputTokens: 100, outputTokens: 20 } });
  expect(reply.usage.costUsd).toBeGreaterThan(0);
});

test("a request is signed for its region, and carries the session token and the user's headers", async () => {
  await using server = await startBedrock(callThenHello, ACCOUNT);
  await firstStep(server.origin);
  expect(server.requests[0]).toMatchObject({
    model: ID,
    caller: 'AKIAONE',
    region: 'us-west-2',
    headers: { 'x-amz-security-token': 'session-token', 'x-team': 'shed' },
  });
});

test('the next request replays the thought', async () => {
  await using server = await startBedrock(callThenHello, ACCOUNT);
  const { models, reply } = await firstStep(server.origin);
  const next = await models.step(requestWith({ model, history: [user('Hello'), ...answered(reply), user('Go on')] }));
  expect(next).toMatchObject({ problem: null, reply: hello() });
  expect(server.requests[1].body.messages[1].content[0].reasoningContent.reasoningText.text).toBe('Hm.');
});

test('a request with no tools still holds the earlier calls and their results', async () => {
  await using server = await startBedrock(callThenHello, ACCOUNT);
  const { models, reply } = await firstStep(server.origin);
  const history = [user('Hello'), ...answered(reply, 'a.ts')];
  expect((await models.step(requestWith({ model, tools: [], history }))).problem).toBeNull();
  expect(JSON.stringify(server.requests[1].body.messages)).toMatch(/é\*\.ts.*a\.ts/);
});

test.each([
  [{ AWS_REGION: 'eu-west-3' }, ID, 'eu-west-3'],
  [{}, ID, 'us-east-1'],
  [
    { AWS_REGION: 'eu-west-3' },
    'arn:aws:bedrock:ap-south-1:123456789012:application-inference-profile/abc',
    'ap-south-1',
  ],
])('a key alone is enough, with %j and %s, and asks no metadata service', async (region, id, expected) => {
  await using server = await startBedrock(hello, ACCOUNT);
  stubEnvironment({ ...LOOKUPS_TO_THE_STAND_IN, AWS_DEFAULTS_MODE: 'auto' });
  const hosts = { [`bedrock-runtime.${expected}.amazonaws.com`]: server.origin };
  const models = cloudModels({ env: { AWS_BEARER_TOKEN_BEDROCK: TOKEN, ...region }, hosts });
  expect((await models.step(requestWith({ model: `amazon-bedrock/${id}` }))).reply).toMatchObject(hello());
  expect(server.requests).toMatchObject([{ caller: 'bearer', model: id }]);
  expect(place.metadata).toEqual([]);
});

test("the user's choice of credentials comes before whatever the environment holds", async () => {
  await using server = await startBedrock(hello, ACCOUNT);
  writeProfiles(
    '[profile chosen]\r\nregion = eu-north-1\r\naws_access_key_id = AKIATWO\r\naws_secret_access_key = secret-two\r\n',
  );
  const env = { ...KEYS, AWS_SESSION_TOKEN: 'of-the-other-keys', AWS_BEARER_TOKEN_BEDROCK: TOKEN };
  const saved = { 'aws-secret:amazon-bedrock': 'secret-two' };
  await bedrock(server.origin, { profile: 'chosen' }, { env }).step(requestWith({ model }));
  await bedrock(server.origin, { accessKeyId: 'AKIATWO' }, { env, saved }).step(requestWith({ model }));
  expect(server.requests).toMatchObject([
    { caller: 'AKIATWO', region: 'eu-north-1' },
    { caller: 'AKIATWO', region: 'us-east-1' },
  ]);
  expect(JSON.stringify(server.requests.map(({ headers }) => headers))).not.toContain('of-the-other-keys');
});

test("a fan-out runs a profile's program once", async () => {
  await using server = await startBedrock(hello, ACCOUNT);
  const [script, log] = [join(place.folder, 'keys.cjs'), join(place.folder, 'runs')];
  const keys = { Version: 1, AccessKeyId: 'AKIATWO', SecretAccessKey: 'secret-two' };
  writeFileSync(
    script,
    `require('fs').appendFileSync(${JSON.stringify(log)}, 'x'); console.log('${JSON.stringify(keys)}');`,
  );
  writeFileSync(log, '');
  writeProfiles(`[profile program]\ncredential_process = "${process.execPath}" "${script}"\n`);
  const models = bedrock(server.origin, { profile: 'program' });
  const results = await Promise.all(Array.from({ length: 8 }, () => models.step(requestWith({ model }))));
  expect(results.map(({ problem }) => problem)).toEqual(Array(8).fill(null));
  expect(readFileSync(log, 'utf8')).toBe('x');
});

test("a profile's role is assumed through Muster's own connection", async () => {
  await using server = await startBedrock(hello, ACCOUNT);
  const asked: string[] = [];
  const sts = await serve(async (request, response) => {
    asked.push(await text(request));
    const keys = '<AccessKeyId>AKIATWO</AccessKeyId><SecretAccessKey>secret-two</SecretAccessKey>';
    const rest = '<SessionToken>of-the-role</SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration>';
    response.end(
      `<AssumeRoleResponse><AssumeRoleResult><Credentials>${keys}${rest}</Credentials></AssumeRoleResult></AssumeRoleResponse>`,
    );
  });
  stubEnvironment({ AWS_ENDPOINT_URL_STS: sts });
  writeProfiles(
    '[profile base]\naws_access_key_id = AKIAONE\naws_secret_access_key = secret-one\n' +
      '[profile role]\nrole_arn = arn:aws:iam::123456789012:role/coder\nsource_profile = base\n',
  );
  const models = bedrock(server.origin, { profile: 'role' });
  expect((await models.step(requestWith({ model }))).problem).toBeNull();
  expect(asked).toEqual([expect.stringContaining('Action=AssumeRole')]);
  expect(models.urls[0]).toBe(`${sts}/`);
  expect(server.requests).toMatchObject([{ caller: 'AKIATWO', headers: { 'x-amz-security-token': 'of-the-role' } }]);
});

test('keys that are renewed after a refusal are used at the next try', async () => {
  await using server = await startBedrock(hello, ACCOUNT);
  const models = bedrock(server.origin, {});
  writeProfiles('[default]\naws_access_key_id = AKIAGONE\naws_secret_access_key = old\n');
  expect((await models.step(requestWith({ model }))).problem?.message).toMatch(
    /rejected this computer's AWS credentials.*aws configure/,
  );
  writeProfiles('[default]\naws_access_key_id = AKIAONE\naws_secret_access_key = secret-one\n');
  expect((await models.step(requestWith({ model }))).problem).toBeNull();
});

test.each([
  [{ profile: 'mistyped' }, {}, /could not sign in with the AWS profile mistyped.*aws sso login --profile mistyped/],
  [{ accessKeyId: 'AKIAONE' }, KEYS, /no saved secret for its access key/],
  [{ keyOnly: true }, KEYS, /has no API key/],
  [{ region: 'US East (Ohio)' }, KEYS, /no region "US East \(Ohio\)"/],
  [{}, { AWS_BEARER_TOKEN_BEDROCK: 'wrong' }, /rejected the API key in AWS_BEARER_TOKEN_BEDROCK/],
  [
    {},
    { ...KEYS, AWS_SECRET_ACCESS_KEY: 'wrong', AWS_SESSION_TOKEN: 'session-token' },
    /rejected the access keys in the environment.*token:\[secret\]/,
  ],
])('%j fails with its cure, and turns to no other credentials', async (entry, env, message) => {
  await using server = await startBedrock(hello, ACCOUNT);
  stubEnvironment(LOOKUPS_TO_THE_STAND_IN);
  const { problem } = await bedrock(server.origin, entry, { env }).step(requestWith({ model }));
  expect(problem).toEqual({ message: expect.stringMatching(message), fix: 'models' });
  expect([server.requests, place.metadata]).toEqual([[], []]);
});

test.each([
  [
    400,
    'Invocation of model ID m with on-demand throughput isn’t supported.',
    /only through an inference profile.*"us\."/,
  ],
  [400, 'The provided model identifier is invalid.', /has no model ".*" in eu-west-1/],
  [404, 'Model use case details have not been submitted for this account.', /Fill in the form/],
  [
    403,
    'User: arn:aws:iam::1:user/a is not authorized to perform: bedrock:InvokeModel',
    /user\/a.*InvokeModelWithResponseStream/,
  ],
  [403, 'Signature expired: 20260101T000000Z is now earlier than 20260101T001000Z', /clock/],
])('HTTP %i, "%s", fails at once with its cure', async (status, message, expected) => {
  await using server = await startBedrock(() => ({ error: { status, type: 'ValidationException', message } }), ACCOUNT);
  const { problem } = await bedrock(server.origin, { region: 'eu-west-1' }, { env: KEYS }).step(requestWith({ model }));
  expect(problem?.message).toMatch(expected);
  expect(server.count).toBe(1);
});

test.each([429, undefined])('throttling with the status %s is waited for, and each try shows', async (status) => {
  const error = { status, type: 'throttlingException', message: 'Too many tokens, please wait before trying again.' };
  await using server = await startBedrock(() => (server.count === 1 ? { text: 'Hel', error } : hello()), ACCOUNT);
  const reasons: string[] = [];
  const request = requestWith({ model, onRetry: ({ reason }) => reasons.push(reason) });
  expect(await bedrock(server.origin, {}, { env: KEYS }).step(request)).toMatchObject({
    reply: hello(),
    overflow: false,
  });
  expect(reasons).toEqual([expect.stringContaining('limiting the rate')]);
});

test('a history that is too long is an overflow', async () => {
  const error = { status: 400, type: 'ValidationException', message: 'Input is too long for requested model.' };
  await using server = await startBedrock(() => ({ error }), ACCOUNT);
  const request = requestWith({ model, history: [user('Many words. '.repeat(5000))] });
  expect((await bedrock(server.origin, {}, { env: KEYS }).step(request)).overflow).toBe(true);
});

test('Stop hangs up on a reply', async () => {
  await using server = await startBedrock(() => ({ text: 'Wait.', hold: new Promise(() => {}) }), ACCOUNT);
  const stop = new AbortController();
  const request = requestWith({ model, signal: stop.signal, onDelta: () => stop.abort() });
  expect((await bedrock(server.origin, {}, { env: KEYS }).step(request)).reply).toMatchObject({
    stop: 'aborted',
    text: 'Wait.',
  });
  await server.requests[0].closed;
});

test('credentials that are there for other work offer no models until Bedrock is set up or named', async () => {
  await using server = await startBedrock(hello, ACCOUNT);
  const models = cloudModels({ env: { ...KEYS, AWS_ENDPOINT_URL_BEDROCK_RUNTIME: server.origin } });
  expect([await models.list(), models.fallback()]).toEqual([[], null]);
  expect(models.keyVariables()).not.toContain('AWS_SECRET_ACCESS_KEY');
  expect((await models.step(requestWith({ model }))).problem).toBeNull();
  expect(bedrock(server.origin, {}).keyVariables()).toContain('AWS_SECRET_ACCESS_KEY');
  expect(() => cloudModels({}).describe(model)).toThrow(/has no credentials.*AWS_PROFILE/);
});

test("a region is offered its own geography's models, and its tiers stay there", async () => {
  const models = bedrock('http://127.0.0.1:1', { region: 'eu-central-1' }, { env: KEYS });
  const prefixes = (await models.list()).map(({ ref }) => ref.split(/[/.]/)[1]);
  expect(prefixes).toEqual(expect.arrayContaining(['eu', 'global']));
  expect(prefixes).not.toContain('us');
  expect(models.resolve(['haiku'], model).model).toBe('amazon-bedrock/eu.anthropic.claude-haiku-5-5');
  expect(bedrock('http://127.0.0.1:1', { region: 'sa-east-1' }, { env: KEYS }).resolve(['low'], model).model).toBe(
    model,
  );
});
