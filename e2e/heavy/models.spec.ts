import { execFile, execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, request as forward, type RequestListener, type Server } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { scriptedHub } from '../../src-main/models/built-in/testing/hub.ts';
import { writeTinyModel } from '../../src-main/models/built-in/testing/tiny-model.ts';
import { expect, test } from '../app.ts';
import { expectAccessible } from '../helpers/accessible.ts';
import { startModelServer } from '../model-server/server.ts';

const MUSTER = join(import.meta.dirname, '../../bin/muster.js');
/** Each load starts two processes, and this model reads its prompt a letter at a time. */
const LOADING = { timeout: 120_000 };
const LOGIN = 'someone:p%40ss';
let folder: string;
let owned: (() => unknown)[];

test.beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'muster-models-'));
  owned = [() => rmSync(folder, { recursive: true })];
});
test.afterEach(() => Promise.all(owned.map((close) => close())));

async function listen(server: Server): Promise<number> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  owned.push(() => server.close().closeAllConnections());
  return (server.address() as AddressInfo).port;
}

/** Passes every request to one port on loopback, whatever host it names. */
function relayTo(port: number | string): RequestListener {
  return (request, response) => {
    const { method, headers, url = '' } = request;
    const path = new URL(url, 'http://relay.invalid').pathname;
    const onward = forward({ host: '127.0.0.1', port, path, method, headers }, (answer) => {
      answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers));
    });
    response.on('close', () => onward.destroy());
    request.pipe(onward.on('error', () => response.destroy()));
  };
}

/** A proxy that wants a password. Hosts under `.invalid` exist nowhere else, so only it can reach them. */
async function startProxy(hosts: Record<string, RequestListener>) {
  const seen: string[] = [];
  const port = await listen(
    createServer((request, response) => {
      if (request.headers['proxy-authorization'] !== `Basic ${btoa(decodeURIComponent(LOGIN))}`) {
        response.writeHead(407, { 'proxy-authenticate': 'Basic realm="test"' }).end();
        return;
      }
      const { host } = new URL(request.url ?? '');
      seen.push(host);
      if (hosts[host]) hosts[host](request, response);
      else response.writeHead(502).end();
    }),
  );
  const address = `http://${LOGIN}@127.0.0.1:${port}`;
  return { seen, env: { http_proxy: address, https_proxy: address, no_proxy: 'elsewhere.invalid' } };
}

function run(home: string, args: string[], env: object = {}) {
  const options = { env: { ...process.env, MUSTER_HOME: home, ...env } };
  return promisify(execFile)(process.execPath, [MUSTER, 'run', '--cwd', join(home, '..', 'shop'), ...args], options);
}

function modelProcesses(home: string): number[] {
  const isOurs = (pid: number) => {
    try {
      const line = readFileSync(`/proc/${pid}/cmdline`, 'utf8');
      return line.includes('model-process.js') && line.includes(home);
    } catch {
      return false;
    }
  };
  return readdirSync('/proc').map(Number).filter(isOurs);
}

test('a first launch downloads a model through a proxy, and runs it in the window and on the command line', async ({
  launch,
}) => {
  test.slow();
  writeTinyModel(join(folder, 'tiny.gguf'), ['Made', ' on this computer.']);
  const hub = scriptedHub(readFileSync(join(folder, 'tiny.gguf')), { breaks: [{ after: 400_000, end: 'hold' }] });
  const proxy = await startProxy({ 'hub.invalid': hub.handle });
  const app = await launch({
    settings: {
      providers: undefined,
      model: undefined,
      builtin: { threads: 1, sequences: 1, gpu: false },
      delegation: { enabled: false },
    },
    env: { ...proxy.env, HF_ENDPOINT: 'http://hub.invalid' },
  });
  const offer = app.page.getByRole('region', { name: 'Run on this computer' });

  await test.step('a file that is no model is refused', async () => {
    await app.stubFolderDialog(join(app.project, 'README.md'));
    await app.button('Choose a file…').click();
    await expect(offer.getByRole('alert')).toContainText('is not a GGUF model');
  });

  await test.step('the download can be cancelled, and resumed', async () => {
    await offer.getByRole('button', { name: 'Download' }).click();
    await expect(offer.getByRole('progressbar')).toHaveAttribute('aria-valuetext', /^400 KB of/);
    await expectAccessible(app);
    await app.button('Cancel', offer).click();
    await offer.getByRole('button', { name: 'Resume' }).click();
    await app.send('Hello');
    await expect(app.chat).toContainText('Made on this computer.', LOADING);
    expect(hub.starts).toEqual([0, 400_000]);
  });

  await test.step('the command line uses it too', async () => {
    expect((await run(app.home, ['Hello'])).stdout).toBe('Made on this computer.\n');
  });

  if (process.platform !== 'linux') return;
  await test.step('a crash of its process is an error that a new message gets past, and it dies with the app', async () => {
    writeTinyModel(join(app.home, 'models', 'endless.gguf'), ['On', ' and on. '], { endless: true });
    await expect.poll(() => modelProcesses(app.home)).toHaveLength(1);
    await app.page.getByRole('button', { name: 'Model:' }).click();
    await app.page.getByRole('option', { name: 'endless' }).click();
    await app.send('Go on');
    await expect(app.chat).toContainText('On and on.', LOADING);
    await expect.poll(() => modelProcesses(app.home)).toHaveLength(1);
    process.kill(modelProcesses(app.home)[0], 'SIGKILL');
    await expect(app.page.getByRole('alert')).toContainText("The built-in model's process ended (SIGKILL");

    writeTinyModel(join(app.home, 'models', 'endless.gguf'), ['Back', ' again. '], { endless: true });
    await app.send('Once more');
    await expect(app.chat).toContainText('Back again.', LOADING);
    await app.kill();
    await expect.poll(() => modelProcesses(app.home)).toEqual([]);
  });
});

test('a running server is offered, and the chat moves to a model behind a proxy', async ({ launch }) => {
  const ollama = await startModelServer(() => 'From Ollama.', { models: ['llama'] });
  const far = await startModelServer(({ last }) =>
    last.text === 'Wait' ? { text: 'Holding.', hold: new Promise(() => {}) } : 'From afar.',
  );
  owned.push(
    () => ollama.close(),
    () => far.close(),
  );
  const proxy = await startProxy({ 'models.invalid': relayTo(new URL(far.url).port) });
  const scripted = { contextWindow: 64_000, inputPrice: 3, outputPrice: 15, reasoning: true };
  const providers = { far: { kind: 'openai-compatible', baseUrl: 'http://models.invalid/v1', models: { scripted } } };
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

  await app.send('Wait');
  await expect(app.chat).toContainText('Holding.');
  await app.button('Stop').click();
  await far.requests.find(({ last }) => last.text === 'Wait')?.closed;
  expect(new Set(proxy.seen)).toEqual(new Set(['models.invalid']));

  const wrong = { ...proxy.env, http_proxy: proxy.env.http_proxy.replace(LOGIN, 'someone:wrong') };
  await expect(run(app.home, ['--model', 'far/scripted', 'Hi'], wrong)).rejects.toThrow('The proxy did not pass on');

  // Only on Linux can a test add to the system's certificates without changing the machine.
  if (process.platform !== 'linux') return;
  const [key, cert] = [join(folder, 'key.pem'), join(folder, 'cert.pem')];
  const subject = ['-subj', '/CN=Test', '-addext', 'subjectAltName=IP:127.0.0.1'];
  execFileSync('openssl', ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-keyout', key, '-out', cert, ...subject], {
    stdio: 'pipe',
  });
  const port = await listen(
    createTlsServer({ key: readFileSync(key), cert: readFileSync(cert) }, relayTo(new URL(far.url).port)),
  );
  const secure = { kind: 'openai-compatible', baseUrl: `https://127.0.0.1:${port}/v1` };
  writeFileSync(join(app.home, 'settings.json'), JSON.stringify({ providers: { secure }, model: 'secure/scripted' }));
  await expect(run(app.home, ['Hi'])).rejects.toThrow('is not trusted');
  expect((await run(app.home, ['Hi'], { SSL_CERT_FILE: cert })).stdout).toBe('From afar.\n');
});
