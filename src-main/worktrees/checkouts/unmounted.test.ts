import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import type { Platform } from '../../common/platform';
import { pretendApfs } from '../../common/testing/apfs';
import { linkSiblings } from '../branches/siblings';
import { canLink } from '../copies/links';
import { free } from '../testing/free';
import { kind } from '../testing/kinds';
import { contents, isWindows, read, repository, world, write } from '../testing/world';
import type { CheckoutOptions } from '../worktrees';

const DEP = 'node_modules/.pnpm/dep@1/node_modules/dep';

function installed(platform: Platform) {
  const made = world('app-home', platform);
  const { dir } = made;
  // Only the drive that clones passes for APFS.
  pretendApfs(kind === 'clones' ? dir : '/proc');
  repository(dir, { '.gitignore': 'node_modules\n.venv\ntarget/\n.env\n', 'core/index.js': 'user', 'src/a.rs': 'a' });
  write(dir, {
    [`${DEP}/index.js`]: 'dep',
    [`${DEP}/cli.js`]: 'cli',
    [`${DEP}/same.js`]: 'same',
    'node_modules/.vite/cache': 'cache',
    '.venv/pyvenv.cfg': `command = python -m venv ${dir}/.venv\n`,
    '.venv/Scripts/ruff.exe': Buffer.alloc(2 * 1024 ** 2, 1),
    '.venv/Lib/site-packages/dep/__init__.py': 'dep',
  });
  fs.mkdirSync(join(dir, 'node_modules/.bin'));
  fs.symlinkSync('.pnpm/dep@1/node_modules/dep', join(dir, 'node_modules/dep'));
  fs.symlinkSync('../dep/cli.js', join(dir, 'node_modules/.bin/dep'));
  fs.symlinkSync(join(dir, 'core'), join(dir, 'node_modules/core'));
  const project = made.open();
  const take = async (options: Partial<CheckoutOptions> = {}) =>
    project.checkout(await project.snapshot(), { link: true, commands: 'unconfined', ...options });
  return { ...made, project, take };
}

const linksIn = (dir: string) =>
  Object.entries(contents(dir)).flatMap(([path, content]) => (content.startsWith('-> ') ? join(dir, path) : []));
const isOwn = (root: string, path: string) => fs.realpathSync(join(root, path)).startsWith(root);

describe.skipIf(isWindows || kind === 'overlays')('where nothing can be mounted', () => {
  test.each(['linux', 'darwin', 'win32'] as const)(
    "on %s no write in a worktree's dependencies reaches the user's",
    async (platform) => {
      const { dir, project, take } = installed(platform);
      const before = contents(dir);
      await using worktree = await take();
      const { root } = worktree;
      expect(await worktree.capture([])).toEqual({ tree: await project.snapshot(), ignored: [] });
      expect(
        ['node_modules/.bin/dep', 'node_modules/.vite/cache', '.venv/pyvenv.cfg'].map((path) => read(root, path)),
      ).toEqual(['cli', null, `command = python -m venv ${root}/.venv\n`]);
      const edited = [
        'node_modules/dep/index.js',
        'node_modules/.bin/dep',
        'node_modules/core/index.js',
        '.venv/Scripts/ruff.exe',
      ];
      for (const path of [...edited, '.venv/Lib/site-packages/dep/__init__.py'])
        fs.appendFileSync(join(root, path), '!');
      expect([read(root, 'core/index.js'), read(root, `${DEP}/index.js`)]).toEqual(['user!', 'dep!']);
      expect(contents(dir)).toEqual(before);
    },
  );

  test.each([undefined, 'unconfined'] as const)(
    'on Windows every link is one that a junction can be, with commands %s',
    async (commands) => {
      const { dir, take } = installed('win32');
      write(dir, { 'target/a.o': 'a' });
      fs.symlinkSync('a.o', join(dir, 'target/b.o'));
      await using worktree = await take({ commands });
      const links = linksIn(worktree.root);
      expect(links).toContain(join(worktree.root, 'node_modules/dep'));
      expect(links.filter((link) => !isAbsolute(fs.readlinkSync(link)) || !fs.statSync(link).isDirectory())).toEqual(
        [],
      );
      expect(fs.statSync(join(worktree.root, '.venv/Scripts/ruff.exe')).size).toBe(2 * 1024 ** 2);
      expect([read(worktree.root, 'target/b.o'), read(worktree.root, 'node_modules/.bin/dep')]).toEqual(['a', 'cli']);
    },
  );

  test('on Windows a branch gets links to sibling folders only, and none to a share', () => {
    const { top, dir, home } = world();
    write(top, { 'project/a': '', 'lib/b': '', 'notes.txt': '', 'app-home/holder/project/a': '' });
    linkSiblings('win32', { checkout: dir, root: join(home, 'holder/project') }, home);
    expect(fs.readdirSync(join(home, 'holder')).sort()).toEqual(['lib', 'project', 'user']);
    expect(canLink('win32', '\\\\wsl$\\Debian\\lib', true)).toBe(false);
  });

  test('links serve where no command can write through them, but not for Turbopack, nor where the disk clones', async () => {
    const { dir, take } = installed('darwin');
    const isCopied = async (commands: CheckoutOptions['commands']) => {
      await using worktree = await take({ commands });
      return isOwn(worktree.root, 'node_modules/dep');
    };
    expect([await isCopied(undefined), await isCopied('confined')]).toEqual([false, kind === 'clones']);
    write(dir, { 'node_modules/next/package.json': '{}' });
    expect(await isCopied('confined')).toBe(true);
  });

  test('an environment that is kept outside the project is copied too, and its launchers lead to the copy', async () => {
    const { dir, top, take } = installed('linux');
    fs.renameSync(join(dir, '.venv'), join(top, 'env'));
    write(top, { 'env/bin/pip': `#!${top}/env/bin/python\n` });
    fs.symlinkSync(join(top, 'env'), join(dir, '.venv'));
    await using worktree = await take();
    expect(read(worktree.root, '.venv/bin/pip')).toBe(`#!${worktree.root}/.venv/bin/python\n`);
    expect(isOwn(worktree.root, '.venv/Lib')).toBe(true);
  });

  test('an environment that git does not ignore is a dependency too, and no part of the work', async () => {
    const { dir, project, take } = installed('linux');
    write(dir, { 'venv/pyvenv.cfg': '', 'venv/bin/pip': `#!${dir}/venv/bin/python\n`, 'env/settings.py': 'user' });
    await using worktree = await take();
    const { root } = worktree;
    expect(read(root, 'venv/bin/pip')).toBe(`#!${root}/venv/bin/python\n`);
    write(root, { 'venv/bin/added': '', 'env/settings.py': 'run' });
    const change = { base: await project.snapshot(), result: (await worktree.capture([])).tree };
    expect((await project.files(change)).map(({ path }) => path)).toEqual(['env/settings.py']);
  });

  test('what was installed through another path to the project leads to the copy too', async () => {
    const { dir, top, take } = installed('linux');
    const alias = join(top, 'alias');
    fs.symlinkSync(dir, alias);
    fs.symlinkSync(join(alias, DEP), join(dir, 'node_modules/joined'));
    write(dir, {
      '.venv/bin/activate': `VIRTUAL_ENV="${alias}/.venv"\n`,
      '.venv/bin/pip': `#!${alias}/.venv/bin/python\n`,
      '.venv/Lib/site-packages/own.pth': `${alias}/src\n`,
    });
    await using worktree = await take();
    const { root } = worktree;
    expect([read(root, '.venv/bin/pip'), read(root, '.venv/Lib/site-packages/own.pth')]).toEqual([
      `#!${root}/.venv/bin/python\n`,
      `${root}/src\n`,
    ]);
    expect(fs.realpathSync(join(root, 'node_modules/joined'))).toBe(join(root, DEP));
  });

  test("an editable install's finder comes without its compiled copy, which names the user's code", async () => {
    const { dir, take } = installed('linux');
    const paths = ['finder.py', '__pycache__/finder.pyc', 'dep/__pycache__/dep.pyc'];
    for (const path of paths) write(dir, { [`.venv/Lib/site-packages/${path}`]: `${dir}/src` });
    await using worktree = await take();
    const found = paths.map((path) => read(worktree.root, `.venv/Lib/site-packages/${path}`));
    expect(found).toEqual([`${worktree.root}/src`, null, `${dir}/src`]);
  });

  test('an environment that was copied from another folder names the copy, and still finds its Python', async () => {
    const { dir, user, take } = installed('linux');
    write(dir, {
      '.venv/bin/activate': `export VIRTUAL_ENV=${user}/.venv\n`,
      '.venv/bin/pip': `#!${user}/.venv/bin/python\n`,
      '.venv/pyvenv.cfg': `home = ${user}/.pyenv/bin\n`,
    });
    await using worktree = await take();
    expect(['bin/pip', 'pyvenv.cfg'].map((path) => read(worktree.root, `.venv/${path}`))).toEqual([
      `#!${worktree.root}/.venv/bin/python\n`,
      `home = ${user}/.pyenv/bin\n`,
    ]);
  });

  test("the next run gets the last one's copy, without that run's changes and with the user's", async () => {
    const { dir, take } = installed('darwin');
    const disguised = (root: string, name: string, text: string) => {
      const { atime, mtime } = fs.statSync(join(root, DEP, name));
      write(root, { [`${DEP}/${name}`]: text });
      fs.utimesSync(join(root, DEP, name), atime, mtime);
    };
    const identity = (root: string) => fs.statSync(join(root, DEP, 'same.js'), { bigint: true }).ctimeNs;
    const first = await take();
    const copied = identity(first.root);
    disguised(first.root, 'index.js', 'run');
    write(first.root, { 'node_modules/added/index.js': '', 'node_modules/dep': null, '.venv/Lib': null });
    fs.symlinkSync(join(dir, 'src'), join(first.root, '.venv/Lib'));
    expect((await first.capture([])).unsaved).toEqual(['node_modules/']);
    await first[Symbol.asyncDispose]();
    // This one keeps the next run out of the first one's folder.
    await using _between = await take({ commands: undefined });
    disguised(dir, 'cli.js', 'new');
    write(dir, { 'node_modules/theirs/index.js': 'theirs', '.venv/Scripts': null });
    const before = contents(dir);

    await using second = await take();
    await using fresh = await take();
    const seen = (root: string) => JSON.stringify(contents(root)).replaceAll(root, '');
    expect([second.root === first.root, identity(second.root)]).toEqual([false, copied]);
    expect(JSON.parse(seen(second.root))).toEqual(JSON.parse(seen(fresh.root)));
    expect(['index.js', 'cli.js'].map((name) => read(second.root, `node_modules/dep/${name}`))).toEqual(['dep', 'new']);
    expect(contents(dir)).toEqual(before);
  });

  test('a link in place of a copy is not kept as a spare, and freeing room deletes the spares', async () => {
    const { dir, home, manager, take } = installed('linux');
    const before = contents(dir);
    const worktree = await take();
    const spares = join(worktree.root, '../spares');
    write(worktree.root, { node_modules: null });
    fs.symlinkSync(join(dir, 'node_modules'), join(worktree.root, 'node_modules'));
    await worktree[Symbol.asyncDispose]();
    expect(fs.readdirSync(spares).map((name) => read(spares, `${name}/pyvenv.cfg`))).toEqual([expect.any(String)]);
    await free(manager);
    expect(contents(join(home, 'worktrees'))).toEqual({});
    expect(contents(dir)).toEqual(before);
  });

  test('Stop ends a copy, and the next one is whole', async () => {
    const { take } = installed('darwin');
    const stop = new AbortController();
    const onCopy = () => setImmediate(() => stop.abort(new Error('Stopped')));
    await expect(take({ signal: stop.signal, onCopy })).rejects.toThrow('Stopped');
    await using worktree = await take();
    expect(read(worktree.root, 'node_modules/dep/index.js')).toBe('dep');
  });

  test('on macOS large build output is cloned with its times and without secrets, or else the run is told', async () => {
    const { dir, project, take } = installed('darwin');
    write(dir, {
      'target/a.o': 'a',
      'target/.env': 'KEY=1',
      'target/Makefile': `cd ${dir}/target\n`,
      'target/big': '',
    });
    fs.truncateSync(join(dir, 'target/big'), 65 * 1024 ** 2);
    await using worktree = await take({ commands: 'confined', judging: { without: [] } });
    const { root, missing } = worktree;
    expect(missing).toEqual(kind === 'clones' ? ['target/.env'] : ['target/.env', 'target']);
    if (kind !== 'clones') return;
    const timeOf = (top: string) => fs.statSync(join(top, 'target/a.o')).mtimeMs;
    expect([timeOf(root), read(root, 'target/.env'), read(root, 'target/Makefile')]).toEqual([
      timeOf(dir),
      null,
      `cd ${root}/target\n`,
    ]);

    const base = await project.snapshot();
    write(root, { 'src/a.rs': 'changed' });
    const change = { base, result: (await worktree.capture([])).tree };
    await using verifying = await project.checkout(change.result, {
      link: true,
      commands: 'confined',
      judging: { without: [] },
    });
    expect(fs.statSync(join(verifying.root, 'src/a.rs')).mtimeMs).toBeGreaterThan(timeOf(dir));
    execFileSync('cat', [join(verifying.root, 'target/a.o')]);
    expect(await verifying.doubtfulOutput(change)).toEqual([
      { path: 'target', isUnbuilt: true, without: ['target/a.o'] },
    ]);
  });

  test('on Windows a capture names the file that can never land', async () => {
    await using worktree = await installed('win32').take({ commands: undefined });
    write(worktree.root, { nul: '' });
    expect((await worktree.capture([])).notes).toEqual([expect.stringContaining('It made nul, which cannot land')]);
  });

  test('on Windows a file is not taken for a folder, so .env is offered', async () => {
    const { dir, project, take } = installed('win32');
    write(dir, { '.env': 'KEY=1', '.venv': null });
    write(dir, { '.venv': 'the name of an environment' });
    expect(await project.includeOffers()).toEqual(['.env']);
    await using worktree = await take();
    expect([worktree.missing, read(worktree.root, '.venv')]).toEqual([['.env'], 'the name of an environment']);
  });
});
