import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { fixture, outputOf, READ_ONLY, run, SANDBOXED, useSupport, writeFiles } from '../testing/fixture';
import { coveredFolders } from './covered-folders';

const allow = (lists) => ({ allowed: { readable: [], writable: [], variables: [], ...lists } });

describe.runIf(process.platform === 'linux')("the user's surroundings in the sandbox", () => {
  test('a sibling folder is at ../, and a build that writes there leaves it as it was', async () => {
    const { open, base } = fixture(SANDBOXED);
    writeFiles(base, { 'lib/index.js': 'lib\n' });
    const result = await run(open(), 'mkdir ../lib/build && cp ../lib/index.js ../lib/build && cat ../lib/build/*');
    expect(result).toMatchObject({ exitCode: 0, output: 'lib\n', notes: [] });
    expect(readdirSync(join(base, 'lib'))).toEqual(['index.js']);
  });

  test('a cache that was moved by a variable or a link takes private writes too', async () => {
    const { open, user } = fixture(SANDBOXED);
    const elsewhere = fixture(SANDBOXED, { realUser: true }).base;
    writeFiles(elsewhere, { 'named/old': 'named\n', 'linked/old': 'linked\n' });
    vi.stubEnv('GOMODCACHE', join(elsewhere, 'named'));
    symlinkSync(join(elsewhere, 'linked'), join(user, '.m2'));
    const command = 'touch "$GOMODCACHE/new" ~/.m2/new && cat "$GOMODCACHE/old" ~/.m2/old';
    expect(await run(open(), command)).toMatchObject({ exitCode: 0, output: 'named\nlinked\n' });
    for (const name of ['named', 'linked']) expect(readdirSync(join(elsewhere, name))).toEqual(['old']);
  });

  test('a home with a mount in it is covered folder by folder', () => {
    const { spec, home } = fixture(SANDBOXED);
    // Every Linux has /dev/pts mounted below /dev.
    vi.stubEnv('HOME', '/dev');
    const covered = coveredFolders(spec, home, {});
    expect(covered).toContain('/dev/pts');
    expect(covered).not.toContain('/dev');
  });

  test("a build tool finds none of the user's daemons, which would build outside the sandbox", async () => {
    const { open, user } = fixture(SANDBOXED);
    writeFiles(user, { '.gradle/daemon/8.5/registry.bin': '', '.gradle/caches/jar': '' });
    const command = 'mkdir ~/.gradle/daemon/own && ls ~/.gradle/daemon && ls ~/.gradle/caches';
    expect(await outputOf(open(), command)).toBe('own\njar\n');
  });

  test("the main agent has the user's caches at their own paths, and sees what the user changes later", async () => {
    const { open, user, original } = fixture(SANDBOXED);
    writeFiles(user, { '.local/state/mise/trusted': 'yes\n', '.cargo/version': 'one\n' });
    const terminal = open({ root: original, original: null });
    const look = 'echo "$CARGO_HOME$XDG_STATE_HOME"; cat ~/.local/state/mise/trusted ~/.cargo/version ~/.cargo/later';
    expect(await outputOf(terminal, `touch ~/.cargo/mine; ${look} 2>/dev/null`)).toBe('\nyes\none\n');
    writeFiles(user, { '.cargo/later': 'later\n', '.cargo/draft': 'two\n' });
    renameSync(join(user, '.cargo/draft'), join(user, '.cargo/version'));
    expect(await outputOf(terminal, look)).toBe('\nyes\ntwo\nlater\n');
    expect(existsSync(join(user, '.cargo/mine'))).toBe(false);
  });

  test("the main agent cannot move the user's files to where they would be dropped", async () => {
    const { open, user, original, base } = fixture(SANDBOXED);
    writeFiles(original, { 'dev.db': 'only copy' });
    const places = [base, user, ...['Documents', '.local/share/Trash', '.config/app'].map((name) => join(user, name))];
    for (const place of places) mkdirSync(place, { recursive: true });
    const terminal = open({ root: original, original: null });
    for (const place of places) {
      const { exitCode, causes } = await run(terminal, `mv dev.db ${place}`);
      expect([exitCode, causes], place).toEqual([1, [expect.stringContaining('outsideSandbox')]]);
    }
    expect(readFileSync(join(original, 'dev.db'), 'utf8')).toBe('only copy');
    expect(await run(terminal, 'mkdir -p ~/.npm/_cacache ~/go/pkg')).toMatchObject({ exitCode: 0, notes: [] });
    expect(existsSync(join(user, '.npm'))).toBe(false);
  });

  test('a subagent is told of each folder in which its writes stay private, once', async () => {
    const { open, base } = fixture(SANDBOXED);
    writeFiles(base, { 'code/a/old': '', 'code/b/old': '' });
    const terminal = open();
    const noted = async (path: string) => (await run(terminal, `touch ../code/${path}`)).notes;
    expect(await noted('a/one')).toEqual([expect.stringContaining('code/a/one')]);
    expect(await noted('a/two')).toEqual([]);
    expect(await noted('b/one')).toEqual([expect.stringContaining('code/b/one')]);
  });

  test.each(['a sub-folder', 'a linked worktree'])(
    'a commit from %s is refused, and not made in private',
    async (kind) => {
      const { open, original, base } = fixture(SANDBOXED);
      const git = 'git -c user.name=a -c user.email=a@b';
      execFileSync(
        'sh',
        ['-c', `git init -q; ${git} commit -qm one --allow-empty; git worktree add -q ../linked; mkdir sub`],
        {
          cwd: original,
        },
      );
      const root = kind === 'a sub-folder' ? join(original, 'sub') : join(base, 'linked');
      expect(await run(open({ root, original: null }), `${git} commit -m two --allow-empty`)).toMatchObject({
        exitCode: 128,
        causes: [expect.stringContaining('refused a write')],
      });
    },
  );

  test.each([{ overlays: null }, null])(
    "with no overlays (%j), a project's runs share one cache that lasts",
    async (lack) => {
      const { open, user, base, terminals } = fixture(SANDBOXED);
      useSupport(lack);
      expect((await terminals.isolation(SANDBOXED, false)).detail).toContain('share a toolchain cache');
      const first = open();
      expect(await run(first, 'mkdir -p "$GOMODCACHE" && echo kept >"$GOMODCACHE/a"')).toMatchObject({ exitCode: 0 });
      expect(await run(first, 'touch ~/a')).toMatchObject(READ_ONLY);
      await first[Symbol.asyncDispose]();
      expect(await outputOf(open(), 'cat "$GOMODCACHE/a"')).toBe('kept\n');
      mkdirSync(join(base, 'other'));
      expect(await run(open({ original: join(base, 'other') }), 'cat "$GOMODCACHE/a"')).toMatchObject({
        exitCode: 1,
        output: expect.stringMatching(/caches.*No such file/),
      });
      expect(readdirSync(user)).toEqual([]);
    },
  );

  test('the main agent is told why git cannot change its config', async () => {
    const { open, original } = fixture(SANDBOXED);
    execFileSync('git', ['init', '-q'], { cwd: original });
    const { causes } = await run(open({ root: original, original: null }), 'git remote add origin ../nowhere');
    expect(causes).toEqual([expect.stringMatching(/git config.*outsideSandbox/)]);
  });

  test('a failure that names a file which the copy lacks is put down to that, and no other failure is', async () => {
    const terminal = fixture(SANDBOXED).open({ missing: ['api/.env'] });
    expect((await run(terminal, 'cat api/.env')).causes).toEqual([
      expect.stringMatching(/lacks.*api\/\.env.*worktreeinclude/),
    ]);
    expect(await run(terminal, 'cat .env.example')).toMatchObject({ exitCode: 1, notes: [] });
  });
});

describe.runIf(process.platform === 'linux')('credentials in the sandbox', () => {
  test('a settings file keeps its settings and loses its passwords, until the user allows it', async () => {
    const { open, user } = fixture(SANDBOXED);
    const settings = (password: string) =>
      `<settings><offline>true</offline><servers><server><id>a</id><password>${password}</password></server></servers></settings>`;
    writeFiles(user, { '.m2/settings.xml': settings('made-up'), '.composer/auth.json': '{"a":"made-up"}' });
    const command = 'cat ~/.m2/settings.xml ~/.composer/auth.json';
    expect(await outputOf(open(), command)).toBe(`${settings('')}{}`);
    expect(await outputOf(open(allow({ readable: ['~/.m2/settings.xml'] })), command)).toBe(`${settings('made-up')}{}`);
  });

  test('allowing a folder shows none of the credentials in it, and its caches still take writes', async () => {
    const { open, user, home } = fixture(SANDBOXED);
    writeFiles(user, { '.ssh/id': 'made-up', '.aws/config': 'allowed\n' });
    writeFiles(home, { 'keys.json': 'made-up' });
    const terminal = open(allow({ readable: ['~', '~/.aws', home, join(home, 'keys.json')] }));
    const command = `touch ~/.lock && cat ~/.ssh/id ${home}/keys.json ~/.aws/config 2>/dev/null`;
    expect(await outputOf(terminal, command)).toBe('allowed\n');
  });

  test("a writable path takes real writes, but never opens the user's project to a worktree", async () => {
    const { open, base, original, root } = fixture(SANDBOXED);
    mkdirSync(join(base, 'shared'));
    const terminal = open(allow({ writable: [base, original] }));
    expect(await run(terminal, 'echo real >../shared/a; echo own >b')).toMatchObject({ exitCode: 0, notes: [] });
    expect(readFileSync(join(base, 'shared/a'), 'utf8')).toBe('real\n');
    expect([readdirSync(original), readdirSync(root)]).toEqual([[], ['b']]);
  });

  test('a variable is dropped, is named when a command fails for it, and is passed once allowed', async () => {
    const { open } = fixture(SANDBOXED);
    for (const name of ['PGPASSWORD', 'OPENAI_API_KEY']) vi.stubEnv(name, 'made-up');
    const command = 'test -n "$PGPASSWORD" && echo "$PGPASSWORD $OPENAI_API_KEY"';
    expect((await run(open(), command)).causes).toEqual([
      expect.stringMatching(/hides the variables PGPASSWORD.*Settings/),
    ]);
    const terminal = open(allow({ variables: ['PGPASSWORD', 'OPENAI_API_KEY'] }));
    expect(await outputOf(terminal, command)).toBe('made-up made-up\n');
  });

  test('a private registry answers 401, the result says what to allow, and then it serves', async () => {
    const { open, user } = fixture(SANDBOXED);
    const registry = createServer((request, response) => {
      const page = {
        name: 'x',
        'dist-tags': { latest: '1.0.0' },
        versions: { '1.0.0': { name: 'x', version: '1.0.0' } },
      };
      response.writeHead(request.headers.authorization ? 200 : 401).end(JSON.stringify(page));
    });
    onTestFinished(() => void registry.close());
    await new Promise((resolve) => registry.listen(0, '127.0.0.1', resolve));
    const host = `//127.0.0.1:${registry.address().port}/`;
    writeFiles(user, { '.npmrc': `registry=http:${host}\nupdate-notifier=false\n${host}:_authToken=made-up\n` });
    for (const name of Object.keys(process.env)) if (/^npm_/i.test(name)) vi.stubEnv(name, undefined);
    const command = 'npm view x version';
    expect((await run(open({ network: true }), command)).causes).toEqual([
      expect.stringMatching(/hides the credentials in ~\/\.npmrc.*readable path/),
    ]);
    expect(await outputOf(open({ network: true, ...allow({ readable: ['~/.npmrc'] }) }), command)).toBe('1.0.0\n');
  });
});
