import { once } from 'node:events';
import { chownSync, readFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test, vi } from 'vitest';
import { checkout, commit, contents, git, opened, repository, signal, world, write } from '../testing/world';

/** Opens a partial clone that lacks the first version of the file `a`. With `serve`, its remote moves to a server. */
async function partialClone(serve?: RequestListener, userInfo = '') {
  const made = world();
  const remote = repository(join(made.top, 'remote'), { a: 'old\n' });
  commit(remote, { a: 'new\n' });
  git(remote, 'config', 'uploadpack.allowFilter', 'true');
  git(made.top, 'clone', '--filter=blob:none', pathToFileURL(remote).href, made.dir);
  if (serve) {
    const server = createServer(serve).listen(0, '127.0.0.1');
    onTestFinished(() => server.close().closeAllConnections());
    await once(server, 'listening');
    vi.stubEnv('no_proxy', '127.0.0.1');
    const { port } = server.address() as AddressInfo;
    git(made.dir, 'remote', 'set-url', 'origin', `http://${userInfo}127.0.0.1:${port}/shop`);
  }
  return { ...made, remote, project: made.open() };
}

test("a partial clone's worktree fetches old files for itself, and cannot push", async () => {
  const { project, remote } = await partialClone();
  await using worktree = await checkout(project);
  expect(git(worktree.dir, 'show', 'HEAD~:a')).toBe('old\n');
  expect(() => git(worktree.dir, 'push', 'history-of-origin', 'main:pushed')).toThrow('subagents-cannot-push');
  expect(git(remote, 'branch', '--list', 'pushed')).toBe('');
});

test('a sparse, partial clone that has yet to fetch a .gitignore is worked in, and its .git stays as it is', async () => {
  const { top, dir, open } = world();
  const remote = repository(join(top, 'remote'), { 'near/a': 'a\n', 'far/.gitignore': '*.log\n' });
  git(remote, 'config', 'uploadpack.allowFilter', 'true');
  git(top, 'clone', '--filter=blob:none', '--sparse', pathToFileURL(remote).href, dir);
  write(dir, { 'far/new': 'new\n' });
  await using worktree = await checkout(open());
  expect(contents(worktree.dir)).toEqual({ 'far/new': 'new\n' });
});

test("a partial clone's worktree gets no password that is in the remote's address", async () => {
  const { project } = await partialClone((_, response) => response.end(), 'ada:made-up@');
  await using worktree = await checkout(project);
  const config = readFileSync(join(worktree.dir, '.git', 'config'), 'utf8');
  expect(config).toContain('"http://127.0.0.1:');
  expect(config).not.toContain('made-up');
});

test("reading a partial clone's history signs in with the user's credential helper", async () => {
  const signIns = new Set<string>();
  const { project, user } = await partialClone(({ headers }, response) => {
    if (headers.authorization) signIns.add(atob(headers.authorization.slice('Basic '.length)));
    response.writeHead(401, { 'www-authenticate': 'Basic realm="shop"' }).end();
  });
  write(user, { '.gitconfig': '[credential]\nhelper = "!f() { echo username=ada; echo password=made-up; }; f"\n' });
  await expect(project.git(['show', 'HEAD~:a'], signal)).rejects.toThrow(/partial clone.*Authentication failed/);
  expect([...signIns]).toEqual(['ada:made-up']);
});

test.skipIf(process.platform === 'win32')('Stop ends a fetch of history from a server that is silent', async () => {
  const asked = Promise.withResolvers<IncomingMessage>();
  const { project } = await partialClone(asked.resolve);
  const stop = new AbortController();
  const reading = project.git(['show', 'HEAD~:a'], stop.signal);
  const closed = once((await asked.promise).socket, 'close');
  stop.abort(new Error('Stopped'));
  await expect(reading).rejects.toThrow('Stopped');
  await closed;
});

test.runIf(process.getuid?.() === 0)(
  "a repository that is someone else's is named with a cure that works",
  async () => {
    const { project, dir } = opened({ a: 'a\n' });
    chownSync(dir, 65_534, 65_534);
    await expect(project.snapshot()).rejects.toThrow(
      `run this and try again: git config --global --add safe.directory ${dir}`,
    );
    git(dir, 'config', '--global', '--add', 'safe.directory', dir);
    await using worktree = await checkout(project);
    expect(git(worktree.dir, 'log', '--format=%s')).toBe('Commit\n');
  },
);

test("a worktree's git follows the system's settings, such as Git for Windows has, and takes long paths", async () => {
  const made = world();
  write(made.top, { system: '[core]\nautocrlf = true\nsymlinks = false\n' });
  vi.stubEnv('GIT_CONFIG_NOSYSTEM', undefined);
  vi.stubEnv('GIT_CONFIG_SYSTEM', join(made.top, 'system'));
  repository(made.dir, { a: 'one\r\ntwo\r\n' });
  const project = made.open();
  await using worktree = await checkout(project);
  expect(readFileSync(join(worktree.dir, 'a'), 'utf8')).toBe('one\r\ntwo\r\n');
  write(worktree.dir, { a: 'one\r\nthree\r\n' });
  expect(await worktree.git(['diff'], signal)).toMatch(/\n one\n-two\n\+three\n$/);
  // A container's git has no such system file.
  expect(git(worktree.dir, 'config', '--local', '--get-regexp', 'autocrlf|symlinks|longpaths').split('\n')).toEqual(
    expect.arrayContaining(['core.autocrlf true', 'core.symlinks false', 'core.longpaths true']),
  );
});
