import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { createServer, type AddressInfo, type ListenOptions } from 'node:net';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import * as paths from '../paths';
import { BUSY, fixture, outputOf, PLAIN, READ_ONLY, run, SANDBOXED, useSupport, writeFiles } from '../testing/fixture';

async function fakeServer(address: ListenOptions) {
  const server = createServer((socket) => socket.end('reached\n')).listen(address);
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  return server.address();
}

/** Prints what the server says, or the code of the error, so that a test can tell why a connection failed. */
const connect = (address: object) =>
  `node -e 'net.connect(${JSON.stringify(address)}).on("error", ({ code }) => console.log(code)).pipe(process.stdout)'`;

describe.runIf(process.platform === 'linux')('the sandbox', () => {
  test('says what is in force', async () => {
    const { terminals } = fixture(SANDBOXED);
    expect(await terminals.isolation(SANDBOXED, false)).toMatchObject({ kind: 'sandbox', network: false });
    expect((await terminals.isolation(SANDBOXED, true)).detail).toContain('reaches services on this machine');
    expect(await terminals.isolation(PLAIN, false)).toMatchObject({ kind: 'none', network: true });
    expect((await terminals.abilities(PLAIN, false)).mountsBorrowed).toBe(false);
  });

  test.each([
    ['missing', null, /No sandbox.*Install the bubblewrap package/],
    ['refused its namespaces', 'bwrap', /No sandbox.*uid map: Permission denied.*user namespaces/],
  ])('says how to get one when bubblewrap is %s, and the terminal still works', async (_, program, detail) => {
    const { terminals, open, base } = fixture(SANDBOXED);
    writeFiles(base, { bwrap: '#!/bin/sh\necho "bwrap: setting up uid map: Permission denied" >&2; exit 1' }, 0o755);
    const find = paths.findSystemProgram;
    const spy = vi.spyOn(paths, 'findSystemProgram');
    onTestFinished(() => spy.mockRestore());
    spy.mockImplementation((name) => (name === 'bwrap' ? program && join(base, program) : find(name)));
    expect(await terminals.isolation(SANDBOXED, false)).toEqual({
      kind: 'none',
      network: true,
      detail: expect.stringMatching(detail),
    });
    expect(await outputOf(open(), 'echo works')).toBe('works\n');
  });

  test("lets no write by absolute path, by ../ or by a link reach the user's files", async () => {
    const { open, root, original, user, home, base } = fixture(SANDBOXED);
    symlinkSync(original, join(root, 'link'));
    const terminal = open();
    for (const [index, folder] of [original, 'link'].entries())
      expect(await run(terminal, `echo x >"${folder}/own-${index}"`), folder).toMatchObject({ exitCode: 0, notes: [] });
    for (const folder of [base, user]) {
      const notes = [expect.stringMatching(`You changed ${folder}/escape.*keeps that private`)];
      expect(await run(terminal, `echo x >"${folder}/escape"`), folder).toMatchObject({ notes });
    }
    for (const folder of [home, root, '/usr']) {
      const notes = [expect.stringMatching(/sandbox refused a write.*add a writable path/)];
      expect(await run(terminal, `mkdir -p "${folder}/escape"`), folder).toMatchObject({ exitCode: 1, notes });
    }
    expect([...readdirSync(original), ...readdirSync(user)]).toEqual([]);
    expect(existsSync(join(base, 'escape'))).toBe(false);
    expect(await run(terminal, 'echo x >inside; grep CapEff /proc/self/status')).toMatchObject({
      output: 'CapEff:\t0000000000000000\n',
      notes: [],
    });
    expect(readdirSync(root).sort()).toEqual(['inside', 'link', 'own-0', 'own-1']);
  });

  test("gives each run a temporary folder and a copy of the user's caches, which all its shells share", async () => {
    const { open, user } = fixture(SANDBOXED);
    writeFiles(user, { '.cargo/registry/old': 'old\n' });
    const files = '/tmp/muster-private-file ~/.npm/a ~/.cargo/registry/a';
    const terminal = open();
    const writes = `mkdir ~/.npm; touch ${files}; echo more >>~/.cargo/registry/old`;
    expect(await run(terminal, writes)).toMatchObject({ exitCode: 0, notes: [] });
    await run(terminal, 'exit');
    await using job = terminal.another();
    for (const shell of [terminal, job])
      expect(await outputOf(shell, `cat ${files} ~/.cargo/registry/old`)).toBe('old\nmore\n');
    expect(await outputOf(open(), `ls ${files} 2>/dev/null; cat ~/.cargo/registry/old`)).toBe('old\n');
    expect(readdirSync(user, { recursive: true })).toEqual(['.cargo', '.cargo/registry', '.cargo/registry/old']);
    expect(existsSync('/tmp/muster-private-file')).toBe(false);
  });

  test("hides credentials, Muster's home and other worktrees, but not toolchains", async () => {
    const { open, user, home, base } = fixture(SANDBOXED);
    const secrets = [
      '.ssh/id',
      '.aws/credentials',
      '.config/gh/hosts.yml',
      '.netrc',
      '.cargo/credentials.toml',
      '.zshrc',
      'key.json',
      'dotfiles/kube/config',
    ];
    writeFiles(user, Object.fromEntries(secrets.map((name) => [name, 'made-up\n'])));
    symlinkSync('dotfiles/kube', join(user, '.kube'));
    writeFiles(user, { '.npmrc': 'save-exact=true\n//registry.invalid/:_authToken=made-up\n' });
    writeFiles(home, { 'settings.json': 'made-up\n', 'worktrees/other/file': 'made-up\n' });
    writeFiles(user, { '.nvm/bin/one': '#!/bin/sh\necho one', '.fnm/bin/two': '#!/bin/sh\necho two' }, 0o755);
    symlinkSync(join(user, '.fnm'), join(base, 'shell-link'));
    vi.stubEnv('PATH', `${user}/.nvm/bin:${base}/shell-link/bin:${process.env.PATH}`);
    vi.stubEnv('npm_config_userconfig', undefined);
    vi.stubEnv('GOOGLE_APPLICATION_CREDENTIALS', join(user, 'key.json'));
    for (const name of ['AWS_SECRET_ACCESS_KEY', 'GITHUB_TOKEN', 'SSH_AUTH_SOCK']) vi.stubEnv(name, 'made-up');
    const count = `{ env; grep -rhs --exclude-dir=terminals . ${user} ${home}; } | grep -c made-up`;
    expect(await outputOf(open({ backend: PLAIN }), count)).toBe(`${secrets.length + 6}\n`);
    const terminal = open();
    expect(await outputOf(terminal, count)).toBe('0\n');
    expect(await outputOf(terminal, 'one; two; cat ~/.npmrc')).toBe('one\ntwo\nsave-exact=true\n');
  });

  // An overlay lets no socket through, hidden or not. Without overlays, only the hiding keeps a socket out of reach.
  test.each([
    ['disk', 'ECONNREFUSED'],
    [null, 'reached'],
  ])(
    'hides an agent, a session bus and a container engine, even with the network on (overlays: %s)',
    async (overlays, ordinary) => {
      const { open, user, base } = fixture(SANDBOXED);
      useSupport({ overlays });
      const names = ['user/agent', 'user/bus', 'user/engine', 'user/.docker/d.sock', 'user/ordinary'];
      const sockets = names.map((name) => ({ path: join(base, name) }));
      mkdirSync(join(user, '.docker'));
      await Promise.all(sockets.map(fakeServer));
      vi.stubEnv('SSH_AUTH_SOCK', join(user, 'agent'));
      vi.stubEnv('DBUS_SESSION_BUS_ADDRESS', `unix:path=${user}/bus,guid=1`);
      vi.stubEnv('DOCKER_HOST', `unix://${user}/engine`);
      const command = sockets
        .map((socket) => `test -S ${socket.path} && printf 'socket '; ${connect(socket)}`)
        .join('\n');
      expect(await outputOf(open({ backend: PLAIN }), command)).toBe('socket reached\n'.repeat(5));
      // An empty file stands in for a hidden socket, and an empty folder for a hidden folder.
      expect(await outputOf(open({ network: true }), command)).toBe(
        `${'ECONNREFUSED\n'.repeat(3)}ENOENT\nsocket ${ordinary}\n`,
      );
    },
  );

  test("hides the sockets in this machine's temporary folder", async () => {
    const { open } = fixture(SANDBOXED);
    const socket = { path: join(fixture(PLAIN, { realUser: true }).base, 'socket') };
    await fakeServer(socket);
    expect(await outputOf(open({ backend: PLAIN }), connect(socket))).toBe('reached\n');
    expect(await outputOf(open({ network: true }), connect(socket))).toBe('ENOENT\n');
  });

  test('obeys the network switch', async () => {
    const { open } = fixture(SANDBOXED);
    const { port } = (await fakeServer({ host: '127.0.0.1', port: 0 })) as AddressInfo;
    const command = connect({ host: '127.0.0.1', port });
    expect(await outputOf(open({ network: true }), command)).toBe('reached\n');
    expect(await outputOf(open({ network: false }), command)).toBe('ECONNREFUSED\n');
  });

  test("in the user's own project allows commits, but no change to git's hooks or config", async () => {
    const { open, original } = fixture(SANDBOXED);
    const git = (...args: string[]) => execFileSync('git', args, { cwd: original, encoding: 'utf8' });
    git('init', '-q', '--template=');
    git('init', '-q', '--bare', '.git/modules/vendor/lib');
    git('config', 'core.hooksPath', '.husky');
    mkdirSync(join(original, '.husky'));
    const config = readFileSync(join(original, '.git/config'), 'utf8');
    const terminal = open({ root: original, original: null });
    await run(terminal, 'touch file; git add file; git -c user.name=a -c user.email=a@b commit -m mine');
    expect(git('log', '--format=%s')).toBe('mine\n');
    const refusals = {
      'touch .git/hooks/pre-commit': READ_ONLY,
      'touch .husky/pre-commit': READ_ONLY,
      'git config a.b c': BUSY,
      'mv .git moved': BUSY,
      'echo >>.git/modules/vendor/lib/config': READ_ONLY,
    };
    for (const [command, refusal] of Object.entries(refusals))
      expect(await run(terminal, command), command).toMatchObject(refusal);
    expect(readFileSync(join(original, '.git/config'), 'utf8')).toBe(config);
  });

  test("guards the hooks that a linked worktree keeps among its files, as a branch's does", async () => {
    const { open, original } = fixture(SANDBOXED);
    const git = (...args: string[]) => execFileSync('git', args, { cwd: original });
    const linked = `${original}-linked`;
    git('init', '-q');
    git('config', 'core.hooksPath', '.husky/_');
    git('-c', 'user.name=a', '-c', 'user.email=a@b', 'commit', '-q', '--allow-empty', '-m', 'Start');
    git('worktree', 'add', '-qb', 'work', linked);
    mkdirSync(join(linked, '.husky/_'), { recursive: true });
    const terminal = open({ root: linked, original: null });
    expect(await run(terminal, 'touch file')).toMatchObject({ exitCode: 0 });
    for (const command of ['touch .husky/_/pre-commit', 'touch .git'])
      expect(await run(terminal, command), command).toMatchObject(READ_ONLY);
  });

  test('guards a git config that the user has replaced, or that is newer than the shell', async () => {
    const { open, original } = fixture(SANDBOXED);
    const terminal = open({ root: original, original: null });
    expect(await run(terminal, 'git init -q')).toMatchObject({ exitCode: 0 });
    expect(await run(terminal, 'git config a.b c')).toMatchObject(BUSY);
    execFileSync('git', ['config', 'user.name', 'me'], { cwd: original });
    expect(await run(terminal, 'git config a.b c')).toMatchObject(BUSY);
    expect(await run(terminal, 'git config user.name')).toMatchObject({ output: 'me\n', notes: [] });
  });

  test("keeps credentials and Muster's home hidden when the project holds them", async () => {
    const { open, base, user, home } = fixture(SANDBOXED);
    writeFiles(base, { 'user/.ssh/id': 'made-up', 'home/settings.json': 'made-up', 'user/notes': 'notes' });
    const terminal = open({ root: base, original: null });
    expect(await outputOf(terminal, `cat ${user}/.ssh/id ${home}/settings.json ${user}/notes 2>/dev/null`)).toBe(
      'notes',
    );
  });
});
