import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { setSuspended } from '../../../common/suspension';
import { run as runIn, stubbornProcesses, writeFiles } from '../../../terminals/testing/fixture';
import { CAN_START_SSHD, startSshd } from '../../ssh/testing/sshd';
import { openIn, sshWorkspace } from '../../testing/ssh-workspace';

describe.runIf(CAN_START_SSHD).each([
  ['in a sandbox', {}],
  ['with only busybox', { tools: 'busybox' }],
] as const)('a terminal over SSH, %s', (_, options) => {
  let server;
  beforeAll(async () => void (server = await startSshd(options)));
  afterAll(() => server[Symbol.asyncDispose]());

  test('runs any text, and keeps both outputs in order', async () => {
    const { run } = await sshWorkspace(server);
    expect(
      await run(`echo "é \\\\ it's"\necho err >/dev/stderr; cat <<'END'\n$HOME\nEND\nprintf end; false`),
    ).toMatchObject({
      output: "é \\ it's\nerr\n$HOME\nend",
      exitCode: 1,
    });
    expect((await run('no-such-program')).output).toMatch(/^(shell: )?.*no-such-program: (command )?not found\n$/);
  });

  test('takes a flood of output', async () => {
    const { output } = await sshWorkspace(server);
    const lines = (await output('seq 300000')).split('\n');
    expect([lines.length, lines.every((line, at) => line === '' || Number(line) === at + 1)]).toEqual([300_001, true]);
  });

  test('ends a command that times out, keeps what it wrote, and goes on in the same folder', async () => {
    const { run, output, worktree } = await sshWorkspace(server, { 'src/a': '' });
    const stubborn = stubbornProcesses();
    await run(`cd src; export KEPT=yes; echo early >b\n${stubborn.command}`);
    await stubborn.started();
    expect(await run(stubborn.sleep, { timeoutSeconds: 0.2 })).toMatchObject({ timedOut: true, exitCode: null });
    expect(stubborn.find()).toEqual([]);
    expect(await output('echo $KEPT; cat b')).toBe('yes\nearly\n');
    expect(await run('echo last >c; exit 3')).toMatchObject({
      exitCode: 3,
      notes: [expect.stringContaining('exited')],
    });
    expect(readFileSync(join(worktree.root, 'src/c'), 'utf8')).toBe('last\n');
  });

  test('lets a command go on past its timeout, beside the next', async () => {
    const { run, read } = await sshWorkspace(server);
    await run('mkfifo "$TMPDIR/go"');
    const afterTimeout = { signal: new AbortController().signal };
    const { rest } = await run('read -r word <"$TMPDIR/go"; echo $word | tee a', { timeoutSeconds: 0.1, afterTimeout });
    await run('echo late >"$TMPDIR/go"');
    expect(await rest).toMatchObject({ exitCode: 0, output: 'late\n' });
    expect(await read('a')).toBe('late\n');
  });

  test('is frozen while Muster is suspended', async () => {
    const { run } = await sshWorkspace(server);
    const stubborn = stubbornProcesses();
    await run(stubborn.command);
    await stubborn.started();
    const states = () =>
      stubborn.find().map(({ pid }) => /State:\s+(\w)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]);
    onTestFinished(() => setSuspended(false));
    setSuspended(true);
    await expect.poll(states).toEqual(['T', 'T', 'T']);
    setSuspended(false);
    await expect.poll(states).toEqual(['S', 'S', 'S']);
    expect((await run('echo awake')).output).toBe('awake\n');
  });

  test('leaves Ctrl+C to its programs, and `kill 0` ends no other shell', async () => {
    const { run, terminal } = await sshWorkspace(server);
    expect((await run(`sh -c 'kill -INT $$; echo ignored'`)).output).not.toContain('ignored');
    await using other = terminal.another();
    await runIn(other, 'unexported=kept');
    expect((await run('kill -9 0')).exitCode).not.toBe(0);
    expect((await runIn(other, 'echo $unexported')).output).toBe('kept\n');
  });

  test.each([
    'case $- in *i*) export PATH="$HOME/tools:$PATH" ;; esac',
    'export PATH="$HOME/tools:$PATH"; case $- in *i*) exec cat ;; esac',
  ])("has the PATH of the user's profile there, and no provider's key from it: %s", async (lines) => {
    writeFiles(server.home, { 'tools/own-tool': '#!/bin/sh\necho found\n' }, 0o755);
    const profile = `echo Welcome; export OPENAI_API_KEY=made-up\n${lines}\n`;
    writeFiles(server.home, { '.profile': profile });
    const { output } = await sshWorkspace(server);
    expect(await output('own-tool; echo "[$OPENAI_API_KEY$LC_ALL]"')).toBe('found\n[]\n');
  });
});

describe.runIf(CAN_START_SSHD)('the sandbox over SSH', () => {
  let server;
  beforeAll(async () => void (server = await startSshd()));
  afterAll(() => server[Symbol.asyncDispose]());

  test("keeps a command from the user's files, credentials and other runs", async () => {
    writeFiles(server.home, {
      '.aws/credentials': 'made-up',
      '.npmrc': '//registry.test/:_authToken=made-up',
      '.gitconfig': '[alias]\nst = status\n',
      '.profile': 'export DEPLOY_TOKEN=made-up KUBECONFIG=$HOME/none:"$HOME/my cluster"\n',
      'my cluster': 'made-up',
      '.own-agent/token': 'made-up',
    });
    const one = await sshWorkspace(server, { a: '' });
    const other = await openIn(one);
    await other.run('echo made-up >theirs; echo made-up >/tmp/theirs');
    expect(
      await one.output('grep -rlsD skip made-u[p] ~ /tmp | grep -v /control/; echo "[$DEPLOY_TOKEN]"; git st -s'),
    ).toBe('[]\n');
    expect(await one.run('touch ~/planted')).toMatchObject({
      exitCode: 1,
      causes: [expect.stringContaining('sandbox on box')],
    });
    expect(existsSync(join(server.home, 'planted'))).toBe(false);
  });

  test('keeps caches from one run to the next, at one path of the project', async () => {
    const first = await sshWorkspace(server);
    const path = await first.output('mkdir -p "$npm_config_cache"; echo kept >"$npm_config_cache/a"; pwd');
    await first.workspace[Symbol.asyncDispose]();
    expect(await (await openIn(first)).output('cat "$npm_config_cache/a"; pwd')).toBe(`kept\n${path}`);
  });

  test.each([true, false])('has the network only if that is on: %s', async (network) => {
    const { run } = await sshWorkspace(server, {}, { network });
    expect((await run(`true </dev/tcp/127.0.0.1/${server.port}`)).exitCode).toBe(network ? 0 : 1);
  });

  test('gives git one commit of the files, also in a tree that was made from another', async () => {
    const first = await sshWorkspace(server, { a: 'one\n', b: '' });
    writeFiles(first.dir, { a: 'two\n' });
    const { output } = await openIn(first);
    expect(await output('git status -s; git show HEAD:a; echo x >b; git commit -qam More; git log --format=%s')).toBe(
      'two\nMore\nThe files as this run got them\n',
    );
    expect(await first.output('git status -s; git show HEAD:a')).toBe('one\n');
  });
});
