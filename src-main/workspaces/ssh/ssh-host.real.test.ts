import { execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { buffer, text } from 'node:stream/consumers';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { sshHost } from './ssh-host';
import { CAN_START_SSHD, makeKey, type Sshd, startSshd } from './testing/sshd';

const NEVER = new AbortController().signal;
const CLOSED = 'The connection to box was closed.';

const withArgs = ({ settings }: Sshd, args: string[]) => ({ ...settings, args: [...settings.args, ...args] });
const beside = (server: Sshd, name: string) => join(dirname(server.files.config), name);
const configure = (server: Sshd, ...lines: string[]) => appendFileSync(server.files.config, `${lines.join('\n')}\n`);

async function run(server: Sshd, line: string, args: string[] = []) {
  await using host = sshHost(withArgs(server, args), () => ['MY_MODEL']);
  using link = await host.connect(NEVER);
  link.input.end(`${line}\n`);
  return { output: await text(link.output), ended: await link.ended };
}

async function startCat(server: Sshd) {
  const link = await sshHost(server.settings).connect(NEVER);
  link.input.write('echo ready; exec cat\n');
  await once(link.output, 'data');
  return link;
}

/** Starts a program, and ends it when the result is disposed of. */
function start(program: string, ...args: string[]) {
  const child = spawn(program, args);
  const exited = once(child, 'exit');
  return {
    child,
    [Symbol.asyncDispose]: async () => {
      child.kill();
      await exited;
    },
  };
}

afterEach(() => vi.unstubAllEnvs());

describe.runIf(CAN_START_SSHD)('a link over ssh', () => {
  test.each(['debian', 'busybox'] as const)('carries any bytes both ways, with the tools of %s', async (tools) => {
    await using server = await startSshd({ tools });
    await using host = sshHost(withArgs(server, ['-tt', '-e', '~']));
    using link = await host.connect(NEVER);
    const bytes = Buffer.concat([Buffer.from('\n~.\r\n\0\x03\x04'), randomBytes(3_000_000)]);
    link.input.write('exec cat\n');
    link.input.end(bytes);
    expect((await buffer(link.output)).equals(bytes)).toBe(true);
    expect(await link.ended).toBe(CLOSED);
  });

  test.each(['no', 'accept-new'])('refuses an unknown host key, though checking is set to %s', async (value) => {
    await using server = await startSshd();
    writeFileSync(server.files.knownHosts, '');
    configure(server, `StrictHostKeyChecking ${value}`, 'NoHostAuthenticationForLocalhost yes');
    const { output, ended } = await run(server, 'echo in', ['-o', `StrictHostKeyChecking=${value}`]);
    expect(output).toBe('');
    expect(ended).toMatch(/host key is known.*Run `ssh -F .* box` once in a terminal and check the fingerprint\.$/);
    expect(readFileSync(server.files.knownHosts, 'utf8')).toBe('');
  });

  test('refuses a changed host key, though checking is off', async () => {
    await using server = await startSshd();
    writeFileSync(
      server.files.knownHosts,
      `[127.0.0.1]:${server.port} ${readFileSync(`${server.files.identity}.pub`, 'utf8')}`,
    );
    configure(server, 'StrictHostKeyChecking no');
    expect(await run(server, 'echo in')).toEqual({ output: '', ended: expect.stringMatching(/has changed.*owner/) });
  });

  test("signs in with the user's agent, and never forwards it", async () => {
    await using server = await startSshd();
    const socket = beside(server, 'agent');
    await using agent = start('ssh-agent', '-D', '-a', socket);
    await once(agent.child.stdout, 'data');
    vi.stubEnv('SSH_AUTH_SOCK', socket);
    execFileSync('ssh-add', ['-q', server.files.identity]);
    rmSync(server.files.identity);
    configure(server, 'ForwardAgent yes');
    const line = 'echo "agent: ${SSH_AUTH_SOCK:+forwarded}"';

    await using plain = start('ssh', ...server.settings.args, 'box', line);
    expect(await text(plain.child.stdout)).toBe('agent: forwarded\n');
    expect((await run(server, line)).output).toBe('agent: \n');
    expect((await run(server, line, ['-A'])).output).toBe('agent: \n');
  });

  test("sends no model's key, though the config sends every variable", async () => {
    await using server = await startSshd();
    for (const name of ['ANTHROPIC_API_KEY', 'MY_MODEL', 'MY_COLOR']) vi.stubEnv(name, name);
    configure(server, 'SendEnv ANTHROPIC_API_KEY MY_*');
    expect((await run(server, 'echo $ANTHROPIC_API_KEY $MY_MODEL $MY_COLOR')).output).toBe('MY_COLOR\n');
  });

  test('is a plain shell, whatever session the config and the arguments ask for', async () => {
    await using server = await startSshd();
    const ran = beside(server, 'ran');
    configure(server, 'RequestTTY force', 'RemoteCommand echo other', 'SessionType none', 'StdinNull yes');
    configure(server, 'ForkAfterAuthentication yes', 'PermitLocalCommand yes', `LocalCommand touch ${ran}`);
    // The relay has this port, so ssh would give up if it tried to forward it.
    configure(server, `LocalForward 127.0.0.1:${server.port} 127.0.0.1:${server.port}`, 'ExitOnForwardFailure yes');
    expect(await run(server, 'tty; true', ['-fNnt'])).toEqual({ output: 'not a tty\n', ended: CLOSED });
    expect(existsSync(ran)).toBe(false);
  });

  test("uses the user's ControlMaster, and never becomes one", async () => {
    await using server = await startSshd();
    const socket = beside(server, 'master');
    configure(server, 'ControlMaster auto', `ControlPath ${socket}`);
    {
      using _link = await startCat(server);
      expect(existsSync(socket)).toBe(false);
    }
    await using master = start('ssh', ...server.settings.args, 'box', 'echo ready; cat');
    await once(master.child.stdout, 'data');
    await server.refuse(true);
    expect(await run(server, 'echo shared')).toEqual({ output: 'shared\n', ended: CLOSED });

    const link = await startCat(server);
    link[Symbol.dispose]();
    expect(await link.ended).toBe(CLOSED);
  });

  test('says what to do about a wrong key', async () => {
    await using server = await startSshd();
    for (const suffix of ['', '.pub']) rmSync(server.files.identity + suffix);
    makeKey(server.files.identity);
    expect((await run(server, 'true')).ended).toMatch(/Permission denied \(publickey\)\. .*check the user and the key/);
  });

  test('does not ask for a passphrase', async () => {
    await using server = await startSshd();
    execFileSync('ssh-keygen', ['-q', '-p', '-a', '1', '-P', '', '-N', 'open sesame', '-f', server.files.identity]);
    writeFileSync(beside(server, 'askpass'), '#!/bin/sh\necho open sesame\n', { mode: 0o755 });
    vi.stubEnv('SSH_ASKPASS', beside(server, 'askpass'));
    vi.stubEnv('SSH_ASKPASS_REQUIRE', 'force');
    expect((await run(server, 'true')).ended).toMatch(/Permission denied.*passphrase/);
  });

  test('says that the connection was refused, and works once it is not', async () => {
    await using server = await startSshd();
    await server.refuse(true);
    expect((await run(server, 'true')).ended).toMatch(/Connection refused\. Check the port/);
    await server.refuse(false);
    expect((await run(server, 'echo in')).output).toBe('in\n');
  });

  test('names a bad option', async () => {
    await using server = await startSshd();
    expect((await run(server, 'true', ['-o', 'Colour=red'])).ended).toMatch(/option: colour\. Correct the machine's/);
  });

  test.each(['/usr/sbin/nologin', '/usr/bin/git-shell'])('says that %s is no shell', async (loginShell) => {
    await using server = await startSshd({ loginShell });
    expect((await run(server, 'true')).ended).toMatch(/^The shell on box ended.*POSIX login shell/);
  });

  test('says that ssh is not installed', async () => {
    await using server = await startSshd();
    vi.stubEnv('PATH', server.home);
    await using host = sshHost(server.settings);
    using link = await host.connect(NEVER);
    link.input.write('true\n');
    expect(await link.ended).toMatch(/^ssh was not found/);
    vi.unstubAllEnvs();
  });

  test('ends when the connection is cut', async () => {
    await using server = await startSshd();
    using link = await startCat(server);
    server.cut();
    expect(await link.ended).toMatch(/^The connection to box was lost/);
    link.input.write('too late\n');
    await expect.poll(() => server.processes()).toEqual([]);
  });

  test('can be ended while the network is silent, which the server learns only afterwards', async () => {
    await using server = await startSshd();
    const link = await startCat(server);
    server.freeze();
    link[Symbol.dispose]();
    expect(await link.ended).toBe(CLOSED);
    expect(server.processes().map(({ command }) => command)).toContain('sshd: worker@notty');
    server.thaw();
    await expect.poll(() => server.processes()).toEqual([]);
  });
});
