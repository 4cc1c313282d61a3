import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { MACOS } from '../../../common/clone-folder';
import { pretendApfs } from '../../../common/testing/apfs';
import { processes } from '../../../common/testing/processes';
import { fixture, outputOf, READ_ONLY, run, SANDBOXED, writeFiles } from '../../testing/fixture';
import { CLONING } from './cloned-caches';
import { findUserFolders } from './user-folders';

/** Apple's mktemp asks the system for the folder, whatever TMPDIR says. */
const APPLE_MKTEMP = 'exec /usr/bin/mktemp -p "$("$GETCONF" DARWIN_USER_TEMP_DIR)" "$@"';

function mac() {
  const made = fixture(SANDBOXED, { platform: 'darwin' });
  pretendApfs(made.base);
  for (const name of ['CARGO_HOME', 'npm_config_cache']) vi.stubEnv(name, undefined);
  return made;
}

function useNpm({ original, user }: { original: string; user: string }) {
  writeFiles(original, { 'web/package-lock.json': '' });
  writeFiles(user, { '.npm/_cacache/package': 'old\n' });
}

/** Puts a `cp` in place that copies a little and then hangs. Returns a way to list those that run. */
function useSlowCp(base: string) {
  writeFiles(base, { cp: `#!/bin/bash\nmkdir -p "$4/half"; exec -a '${base}/cloning' sleep 600` }, 0o755);
  MACOS.cp = join(base, 'cp');
  return () => processes().filter(({ command }) => command.startsWith(`${base}/cloning`));
}

describe.runIf(process.platform === 'linux')('the sandbox of macOS, on a stand-in', () => {
  test('lets a command write in its worktree and its own temporary folders, which end with it', async () => {
    const { open, terminals, base, root, original, user, home } = mac();
    const [temporary = ''] = await findUserFolders();
    writeFiles(base, { 'bin/mktemp': `#!/bin/sh\n${APPLE_MKTEMP}`, 'bin/swift': '#!/bin/sh\necho "$@"' }, 0o755);
    vi.stubEnv('PATH', `${base}/bin:${process.env.PATH}`);
    vi.stubEnv('GETCONF', join(dirname(temporary), 'getconf'));
    writeFiles(home, { 'settings.json': 'made-up' });
    expect(await terminals.isolation(SANDBOXED, false)).toMatchObject({
      kind: 'sandbox',
      detail: expect.stringMatching(/sandbox-exec.*only on the PORT/),
    });
    expect(readdirSync(join(home, 'caches'))).toEqual([]);

    const terminal = open();
    const made = await run(terminal, 'echo x >file && touch "$TMPDIR/file" && mktemp');
    expect(made).toMatchObject({ exitCode: 0, output: expect.stringMatching(`^${temporary}/muster-.*/tmp\\.`) });
    expect(readdirSync(root)).toEqual(['file']);
    for (const dir of [original, user, temporary])
      expect(await run(terminal, `touch "${dir}/stray"`), dir).toMatchObject({
        ...READ_ONLY,
        causes: [expect.stringContaining('$TMPDIR, which is not /tmp')],
      });
    expect(await run(terminal, `cat ${home}/settings.json`)).toMatchObject({ exitCode: 1 });
    expect(await outputOf(terminal, 'swift test --filter A; swift --version')).toBe(
      'test --disable-sandbox --filter A\n--version\n',
    );
    await terminal[Symbol.asyncDispose]();
    await vi.waitUntil(() => readdirSync(temporary).length === 0, { timeout: 30_000 });
  });

  test("gives git and npm the user's settings without their secrets, wherever those files are kept", async () => {
    const { open, user } = mac();
    for (const name of ['XDG_CONFIG_HOME', 'GIT_CONFIG_GLOBAL', 'npm_config_userconfig']) vi.stubEnv(name, undefined);
    writeFiles(user, {
      '.config/git/config': '[user]\nname = Ada\nemail = old@example.com\nsigningkey = made-up',
      '.gitconfig': '[user]\nemail = ada@example.com\n',
      'dotfiles/npm': 'fund=false\n//example.com/:_authToken=made-up\n',
    });
    symlinkSync(join(user, 'dotfiles/npm'), join(user, '.npmrc'));
    expect(await outputOf(open(), 'git config --global --list; cat "$npm_config_userconfig"')).toBe(
      'user.name=Ada\nuser.email=old@example.com\nuser.email=ada@example.com\nfund=false\n',
    );
  });

  test('guards a repository that is newer than the shell', async () => {
    const { open, original } = mac();
    const terminal = open({ root: original, original: null });
    expect(await run(terminal, 'true')).toMatchObject({ exitCode: 0 });
    execFileSync('git', ['init', '-q'], { cwd: original });
    expect(await run(terminal, 'touch .git/hooks/pre-commit')).toMatchObject(READ_ONLY);
    expect(await run(terminal, 'touch file && git add file')).toMatchObject({ exitCode: 0, notes: [] });
  });

  test('gives runs a clone of the caches that the project uses, without credentials', async () => {
    const made = mac();
    const { open, user, original, home } = made;
    useNpm(made);
    writeFiles(original, { 'Cargo.toml': '' });
    writeFiles(user, {
      '.cargo/registry/cache/a.crate': 'crate\n',
      '.cargo/config.toml': 'settings\n',
      '.cargo/credentials.toml': 'made-up\n',
      '.m2/repository/a.jar': '',
    });
    const read = 'cat $npm_config_cache/_cacache/package $CARGO_HOME/{registry/cache/a.crate,*.toml} 2>/dev/null';
    const [one, two] = [open(), open()];
    expect(await Promise.all([one, two].map((each) => outputOf(each, `${read}; :`)))).toEqual(
      Array(2).fill('old\ncrate\nsettings\n'),
    );
    await run(one, 'echo new >$npm_config_cache/_cacache/package');
    expect(await outputOf(open(), `${read}; :`)).toBe('new\ncrate\nsettings\n');
    expect(readFileSync(join(user, '.npm/_cacache/package'), 'utf8')).toBe('old\n');
    const [key = ''] = readdirSync(join(home, 'caches'));
    expect(readdirSync(join(home, 'caches', key))).toEqual(['cargo', 'npm']);
  });

  test('does not hold up Stop while it clones, and clones again for the next command', async () => {
    const made = mac();
    useNpm(made);
    const { cp } = MACOS;
    const cloning = useSlowCp(made.base);
    const stop = new AbortController();
    const terminal = made.open();
    const stopped = run(terminal, 'sh -c "touch ran"', { signal: stop.signal });
    await vi.waitUntil(() => cloning().length === 1, { timeout: 30_000 });
    stop.abort();
    expect(await stopped).toMatchObject({ exitCode: null });
    await vi.waitUntil(() => cloning().length === 0, { timeout: 30_000 });
    expect(existsSync(join(made.root, 'ran'))).toBe(false);
    MACOS.cp = cp;
    expect(await outputOf(terminal, 'env ls $npm_config_cache/_cacache')).toBe('package\n');
  });

  test('gives up a clone that takes too long, keeps none of it, and says so once', async () => {
    const made = mac();
    useNpm(made);
    useSlowCp(made.base);
    const { deadlineMs } = CLONING;
    onTestFinished(() => void Object.assign(CLONING, { deadlineMs }));
    CLONING.deadlineMs = 50;
    const list = 'env ls -A $npm_config_cache';
    const notes = [expect.stringContaining("could not clone the user's ~/.npm")];
    expect(await run(made.open(), list)).toMatchObject({ exitCode: 0, output: '', notes });
    expect(await run(made.open(), list)).toMatchObject({ exitCode: 0, output: '', notes: [] });
  });
});
