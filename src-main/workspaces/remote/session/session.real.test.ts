import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { stubbornProcesses } from '../../../terminals/testing/fixture';
import { CAN_START_SSHD, startSshd } from '../../ssh/testing/sshd';
import { remoteProject } from '../../testing/remote-subject';
import { openIn, sessionsOn, sshWorkspace } from '../../testing/ssh-workspace';
import { LeaseRanOut } from './lost';

/** Each test that waits for a lease to run out takes this long. A busy machine must still answer within three beats. */
const SHORT_LEASE = { beatSeconds: 1, seconds: 6 };

async function sshd(options = {}) {
  const server = await startSshd(options);
  onTestFinished(() => server[Symbol.asyncDispose]());
  return server;
}

function whenPrinted(text: string) {
  const { promise, resolve } = Promise.withResolvers<void>();
  return { printed: promise, onOutput: (part: string) => part.includes(text) && resolve() };
}

describe.runIf(CAN_START_SSHD)('a session over SSH', () => {
  test('runs each command once, and loses no output, however often the link is cut', async () => {
    const server = await sshd();
    const { run, write, read, links } = await sshWorkspace(server);
    for (const [round, cutAfterMs] of [0, 1, 3, 6, 12, 25].entries()) {
      await write(`${round}`, 'written');
      const running = run(`cat ${round} >>log; seq 20000`);
      setTimeout(() => server.cut(), cutAfterMs);
      const { output, exitCode } = await running;
      expect([exitCode, output.length]).toEqual([0, 108_894]);
      await expect.poll(() => links.length).toBe(2 * (round + 1));
    }
    expect(await read('log')).toBe('written'.repeat(6));
  });

  test("carries a program's input and output whole through a cut", async () => {
    const server = await sshd({ tools: 'busybox' });
    const { workspace, links } = await sshWorkspace(server);
    const cat = await workspace.spawn({ file: 'cat', args: [] });
    const bytes = randomBytes(6_000_000);
    cat.stdin.end(bytes);
    cat.stdout.once('data', () => server.cut());
    expect((await buffer(cat.stdout)).equals(bytes)).toBe(true);
    expect(links).toEqual([false, true]);
  });

  test('takes a silent link for dead, and makes a new one', async () => {
    const server = await sshd();
    const { output, links } = await sshWorkspace(server, {}, { lease: { beatSeconds: 1, seconds: 40 } });
    await output('unexported=kept');
    server.freeze();
    const running = output('echo once >>log; echo $unexported');
    await expect.poll(() => links).toContain(false);
    server.thaw();
    expect([await running, await output('cat log')]).toEqual(['kept\n', 'once\n']);
  });

  test('is ended by its lease when Muster is silent, and says so afterwards', async () => {
    const server = await sshd();
    const { run, lost, capture } = await sshWorkspace(server, {}, { lease: SHORT_LEASE });
    const stubborn = stubbornProcesses();
    await run(`echo kept >a\n${stubborn.command}`);
    await stubborn.started();
    server.freeze();
    await expect.poll(() => [stubborn.find(), sessionsOn(server)]).toEqual([[], []]);
    server.thaw();
    expect(await lost).toBeInstanceOf(LeaseRanOut);
    await expect(run('true')).rejects.toThrow('Muster lost its workspace on box');
    expect(await capture()).toMatchObject({ changed: ['a'], unfetched: expect.stringContaining('lost') });
  });

  test('is cleared after a restart of the machine, and the next workspace gets a new one', async () => {
    const server = await sshd();
    const first = await sshWorkspace(server, { a: 'here' });
    const [old] = sessionsOn(server);
    await server.reboot();
    expect(await first.lost).toBeInstanceOf(LeaseRanOut);
    expect(await (await openIn(first)).output('cat a')).toBe('here');
    await expect.poll(() => existsSync(old)).toBe(false);
  });

  test('is lost, and not merely expired, when someone deletes its folder', async () => {
    const server = await sshd();
    const { lost } = await sshWorkspace(server);
    rmSync(sessionsOn(server)[0], { recursive: true, maxRetries: 5 });
    server.cut();
    expect((await lost).message).toContain("Muster's folder there was deleted");
    expect(await lost).not.toBeInstanceOf(LeaseRanOut);
  });

  test('is lost, with the cause, when it cannot keep the output of a command', async () => {
    const server = await sshd({ sandbox: false });
    const { run } = await sshWorkspace(server);
    await expect(run('chmod 500 ~/.cache/muster/sessions/*/data; seq 100000')).rejects.toThrow(
      'Check that its disk has room',
    );
  });

  test('is lost, with the cause, when the machine stays out of reach', async () => {
    const server = await sshd();
    const { run } = await sshWorkspace(server, {}, { lease: SHORT_LEASE });
    const { printed, onOutput } = whenPrinted('begun');
    const running = run('echo begun; sleep 1000', { onOutput });
    await printed;
    await server.refuse(true);
    server.cut();
    await expect(running).rejects.toThrow(/could not be made again.*refused/is);
  });

  test('does not hold up a Stop while the link is down, and never starts what was stopped', async () => {
    const server = await sshd({ sandbox: false });
    const stop = new AbortController();
    const project = await sshWorkspace(server, {}, { signal: stop.signal });
    const stubborn = stubbornProcesses();
    await project.run(stubborn.command);
    await stubborn.started();
    await server.refuse(true);
    server.cut();
    await expect.poll(() => project.links).toEqual([false]);
    const { promise: isSent, resolve } = Promise.withResolvers<void>();
    const running = project.run('touch ~/started', { signal: stop.signal });
    setImmediate(resolve);
    await isSent;
    stop.abort();
    await running;
    await project.workspace[Symbol.asyncDispose]();
    expect((await project.lost).message).toContain('did not answer the Stop');

    await server.refuse(false);
    await (await openIn(project)).run('true');
    await expect.poll(stubborn.find).toEqual([]);
    expect(existsSync(join(server.home, 'started'))).toBe(false);
  });

  test("leaves nothing when it is closed, and spares another Muster's", async () => {
    const server = await sshd();
    const theirs = await sshWorkspace(server);
    await theirs.run('unexported=kept');
    const own = await sshWorkspace(server);
    await own.run('sleep 1000 &');
    await own.close();
    expect([sessionsOn(server).length, readdirSync(join(own.home, 'machines'))]).toEqual([1, []]);
    expect(await theirs.output('echo $unexported')).toBe('kept\n');
    await theirs.close();
    await expect.poll(() => server.processes()).toEqual([]);
  });

  test("keeps nothing of a run's once that has ended", async () => {
    const server = await sshd();
    const { run, write, workspace } = await sshWorkspace(server);
    await write('a', '');
    await run('mkdir -p deep/er; chmod 500 deep; sleep 1000 &');
    await workspace[Symbol.asyncDispose]();
    const [session] = sessionsOn(server);
    const left = () => ['runs', 'out', 'data', 'programs'].flatMap((name) => readdirSync(join(session, name)));
    await expect.poll(left).toEqual([]);
  });

  test('names what the machine lacks', async () => {
    const server = await sshd();
    mkdirSync(join(server.home, 'few'));
    for (const name of ['sh', 'dd'])
      writeFileSync(join(server.home, 'few', name), readFileSync(`/bin/${name}`), { mode: 0o755 });
    writeFileSync(join(server.home, '.bashrc'), 'PATH=$HOME/few\n');
    const { open } = remoteProject(server.settings, {});
    await expect(open()).rejects.toThrow(/box cannot be used. It lacks awk, cat, .*tar.*. Install that there/);

    rmSync(join(server.home, '.bashrc'));
    writeFileSync(join(server.home, '.cache'), '');
    await expect(open()).rejects.toThrow('Muster cannot write to /home/worker/.cache/muster there');
  });
});
