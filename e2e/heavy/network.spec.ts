import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer as createTlsServer } from 'node:https';
import { join } from 'node:path';
import { expectAccessible } from '../helpers/accessible.ts';
import { muster } from '../helpers/command-line.ts';
import { expect, test } from '../helpers/fixtures.ts';
import { listen, PROXY_LOGIN, relayTo, startProxy } from '../helpers/network.ts';
import { endless } from '../helpers/play.ts';
import { startModelServer } from '../model-server/server.ts';

const scripted = { contextWindow: 64_000, inputPrice: 3, outputPrice: 15, reasoning: true };
const providers = { far: { kind: 'openai-compatible', baseUrl: 'http://models.invalid/v1', models: { scripted } } };
const script = () => 'From afar.';

test('a server that is running here is offered, and the chat moves from it to a model behind a proxy', async ({
  launch,
}) => {
  await using ollama = await startModelServer(() => 'From Ollama.', { models: ['llama'] });
  await using far = await startModelServer(script);
  using proxy = await startProxy({ 'models.invalid': relayTo(far.origin) });
  const app = await launch({
    settings: { providers, model: undefined },
    env: { ...proxy.env, MUSTER_LOCAL_SERVERS: `ollama=${new URL(ollama.url).port}` },
  });
  const { page } = app;

  await app.button('Use Ollama').click();
  await app.button('Start with llama').click();
  await app.send('Hello');
  await expect(app.chat).toContainText('From Ollama.');

  await page.getByRole('button', { name: 'Model:' }).click();
  await page.getByRole('radio', { name: 'High' }).click();
  await expect(page.getByRole('radio', { name: 'High' })).toBeChecked();
  await page.getByRole('combobox', { name: 'Search models' }).fill('far');
  await expect(page.getByRole('option')).toHaveText([/scripted.*64K.*\$3 \/ \$15/]);
  await expectAccessible(app);
  await page.getByRole('option').click();
  await app.send('And you?');
  await expect(app.chat).toContainText('From afar.');
  const asked = far.requests.find(({ last }) => last.text === 'And you?');
  expect(asked?.messages.map(({ text }) => text)).toContain('From Ollama.');
  expect(asked?.body.reasoning_effort).toBe('high');
  expect(new Set(proxy.seen)).toEqual(new Set(['models.invalid']));
});

test('Stop ends a request that goes through a proxy', async ({ launch }) => {
  await using far = await startModelServer(() => endless('Holding.'));
  using proxy = await startProxy({ 'models.invalid': relayTo(far.origin) });
  const app = await launch({ settings: { providers, model: 'far/scripted' }, env: proxy.env });
  await app.send('Wait');
  await expect(app.chat).toContainText('Holding.');
  await app.button('Stop').click();
  await (
    await far.waitFor(({ last }) => last.text === 'Wait')
  ).closed;
  expect(new Set(proxy.seen)).toEqual(new Set(['models.invalid']));
});

test('muster run says that the proxy refused a wrong password', async ({ prepare }) => {
  const { home, project, server } = await prepare({ script, settings: { providers } });
  using proxy = await startProxy({ 'models.invalid': relayTo(server.origin) });
  const env = { ...proxy.env, http_proxy: proxy.env.http_proxy.replace(PROXY_LOGIN, 'someone:wrong') };
  expect(await muster({ home, project, env }, 'run', '--model', 'far/scripted', 'Hi')).toMatchObject({
    code: 1,
    err: expect.stringContaining('The proxy did not pass on'),
  });
});

test("a server's certificate is refused until the system trusts it", async ({ prepare }, info) => {
  test.skip(process.platform !== 'linux', 'Only on Linux can a test add a certificate without changing the machine.');
  const { home, project, server } = await prepare({ script });
  const [key, cert] = [info.outputPath('key.pem'), info.outputPath('cert.pem')];
  const subject = ['-subj', '/CN=Test', '-addext', 'subjectAltName=IP:127.0.0.1'];
  execFileSync('openssl', ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-keyout', key, '-out', cert, ...subject], {
    stdio: 'pipe',
  });
  using tls = await listen(
    createTlsServer({ key: readFileSync(key), cert: readFileSync(cert) }, relayTo(server.origin)),
  );
  const secure = { kind: 'openai-compatible', baseUrl: `https://${tls.host}/v1` };
  writeFileSync(join(home, 'settings.json'), JSON.stringify({ providers: { secure }, model: 'secure/scripted' }));

  const hi = (env: NodeJS.ProcessEnv) => muster({ home, project, env }, 'run', 'Hi');
  expect(await hi({})).toMatchObject({ code: 1, err: expect.stringContaining('is not trusted') });
  expect(await hi({ SSL_CERT_FILE: cert })).toMatchObject({ code: 0, out: 'From afar.\n' });
});
