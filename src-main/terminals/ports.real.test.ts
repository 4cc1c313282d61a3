import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { processes } from '../common/testing/processes';
import { reservePort } from './ports';
import { fixture, outputOf, PLAIN, run, SANDBOXED, useSupport, writeFiles } from './testing/fixture';

const ask = (port: number | string, host = '127.0.0.1') =>
  `node -e 'net.connect(${port}, "${host}").on("error", (error) => { console.log(error.code); process.exit(1) }).pipe(process.stdout)'`;

/** Starts a server in a second shell of the terminal, and resolves when it listens or has failed. */
async function serve(terminal, port: number | string, who: string, host = '127.0.0.1') {
  const job = terminal.another();
  const said = Promise.withResolvers<unknown>();
  const server = `net.createServer((socket) => socket.end("${who}")).listen(${port}, "${host}", () => console.log("listening"))`;
  void run(job, `node -e '${server}'`, {
    onOutput: (output) => output.startsWith('listening') && said.resolve(null),
  }).then(said.resolve);
  return said.promise;
}

async function freePort() {
  const reserved = (await reservePort())!;
  onTestFinished(() => reserved[Symbol.dispose]());
  return reserved.port;
}

describe.runIf(process.platform === 'linux')('ports', () => {
  test.each([true, false])('two runs serve one port, and each reaches its own (network: %s)', async (network) => {
    const { open, terminals } = fixture(SANDBOXED);
    expect(await terminals.abilities(SANDBOXED, network)).toMatchObject({ ownPorts: true });
    const [first, second, port] = [open({ network }), open({ network }), await freePort()];
    expect([await serve(first, port, 'first'), await serve(second, port, 'second')]).toEqual([null, null]);
    await run(first, 'exit');
    expect([await outputOf(first, ask(port)), await outputOf(second, ask(port))]).toEqual(['first', 'second']);
    expect(await outputOf(open({ backend: PLAIN }), ask(port))).toBe('ECONNREFUSED\n');
    expect(await outputOf(first, 'echo "${PORT-unset}"')).toBe('unset\n');
  });

  test.each(['127.0.0.1', '::1'])(
    "a run reaches the user's server on %s, also one that starts later, and cannot take its port",
    async (host) => {
      const terminal = fixture(SANDBOXED).open({ network: true });
      await run(terminal, 'node -e 0');
      const port = await freePort();
      const server = createServer((socket) => socket.end('user')).listen(port, host);
      onTestFinished(() => void server.close());
      await once(server, 'listening');
      // Newer releases of pasta find the port by themselves, within a second.
      const first = await run(terminal, ask(port, host));
      expect((first.mayRetry ? await run(terminal, ask(port, host)) : first).output).toBe('user');
      expect(await serve(terminal, port, 'run', host)).toMatchObject({
        causes: [expect.stringContaining('taken outside the sandbox')],
      });
    },
  );

  test("an outside agent reaches a server that is younger than its run's network, at its first try", async () => {
    const terminal = fixture(SANDBOXED).open({ network: true });
    await run(terminal, 'node -e 0');
    const server = createServer((socket) => socket.end('tools')).listen(0, '127.0.0.1');
    onTestFinished(() => void server.close());
    await once(server, 'listening');
    const { port } = server.address() as AddressInfo;
    await using agent = await terminal.spawn({
      file: 'sh',
      args: ['-c', ask(port)],
      state: { paths: [], keptIn: null },
    });
    expect(await text(agent.stdout)).toBe('tools');
  });

  test("the main agent's server is on this machine's network, where the user can open it", async () => {
    const { open, original } = fixture(SANDBOXED);
    const port = await freePort();
    await serve(open({ root: original, original: null, network: true }), port, 'main');
    expect(await outputOf(open({ backend: PLAIN }), ask(port))).toBe('main');
  });

  test.each([
    ['with no pasta', SANDBOXED],
    ['with no sandbox', PLAIN],
  ])('%s each run gets a PORT of its own, which all its shells have', async (_, backend) => {
    const { open, terminals } = fixture(backend);
    useSupport({ pasta: null });
    expect(await terminals.abilities(backend, true)).toMatchObject({ ownPorts: false });
    const [first, second] = [open({ network: true }), open({ network: true })];
    const port = 'process.env.PORT';
    expect([await serve(first, port, 'first'), await serve(second, port, 'second')]).toEqual([null, null]);
    expect([await outputOf(first, ask(port)), await outputOf(second, ask(port))]).toEqual(['first', 'second']);
  });

  test('when pasta fails for one run, that run is told, gets a PORT and still has a network', async () => {
    const { open, base } = fixture(SANDBOXED);
    writeFiles(base, { pasta: '#!/bin/sh\necho "No external routable interface"; exit 1' }, 0o755);
    useSupport({ pasta: join(base, 'pasta') });
    const terminal = open({ network: true });
    const { output, notes } = await run(terminal, 'printenv PORT');
    expect(notes).toEqual([expect.stringMatching(/No external routable interface.*shares ports/)]);
    await serve(terminal, 'process.env.PORT', 'run');
    expect(await outputOf(open({ backend: PLAIN }), ask(output.trim()))).toBe('run');
  });

  test('a network is connected when first needed, again if that ends, and no longer than its terminal lasts', async () => {
    const { open, home } = fixture(SANDBOXED);
    const helpers = (word = '') =>
      processes().filter(({ command }) => command.includes(home) && command.includes(word));
    const terminal = open({ network: true });
    await run(terminal, 'echo kept >~/.cache-file');
    expect(helpers('--config-net')).toEqual([]);
    await run(terminal, 'node -e 0');
    const [pasta] = helpers('--config-net');
    process.kill(pasta!.pid, 'SIGKILL');
    const isReplaced = () => helpers('--config-net').some(({ pid }) => pid !== pasta!.pid);
    await vi.waitUntil(() => run(terminal, 'node -e 0').then(isReplaced), { timeout: 30_000 });

    for (const { pid } of helpers('keeper')) process.kill(pid, 'SIGKILL');
    const note = await vi.waitUntil(async () => (await run(terminal, 'true')).notes[0], { timeout: 30_000 });
    expect(note).toContain('new shell');
    expect(await outputOf(terminal, 'cat ~/.cache-file')).toBe('kept\n');
    await terminal[Symbol.asyncDispose]();
    expect(helpers()).toEqual([]);
  });

  test('with the network off, a failure to connect says so', async () => {
    const { causes } = await run(fixture(SANDBOXED).open(), ask(await freePort()));
    expect(causes).toEqual([expect.stringContaining('network is off')]);
  });
});
