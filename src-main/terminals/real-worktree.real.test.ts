import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createWorktrees } from '../worktrees/manager';
import { fixture, outputOf, run, SANDBOXED, writeFiles } from './testing/fixture';

const modules = join(import.meta.dirname, '../../node_modules');

function fingerprint(folder: string) {
  const hash = createHash('sha256');
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    const content = entry.isDirectory() ? fingerprint(path) : entry.isFile() ? readFileSync(path) : readlinkSync(path);
    hash.update(`${entry.name} ${lstatSync(path).mode}`).update(content);
  }
  return hash.digest('hex');
}

function project(files: Record<string, string>) {
  const { home, original: dir, terminals } = fixture(SANDBOXED, { realUser: true });
  vi.stubEnv('GIT_CONFIG_GLOBAL', '/dev/null');
  for (const role of ['AUTHOR', 'COMMITTER']) {
    vi.stubEnv(`GIT_${role}_NAME`, 'Test');
    vi.stubEnv(`GIT_${role}_EMAIL`, 'test@example.com');
  }
  const git = (...args: string[]) => execFileSync('git', args, { cwd: dir, encoding: 'utf8' });
  writeFiles(dir, files);
  git('init', '-q');
  git('add', '.');
  git('commit', '-qm', 'first');

  async function delegate() {
    const worktrees = createWorktrees({ home });
    const opened = worktrees.project(dir);
    const base = await opened.snapshot();
    const worktree = await opened.checkout(base, {
      link: !(await terminals.abilities(SANDBOXED, false)).mountsBorrowed,
    });
    const { root, borrowed, readable } = worktree;
    const terminal = terminals.open({
      backend: SANDBOXED,
      network: false,
      cwd: worktree.dir,
      root,
      original: worktree.original,
      borrowed,
      readable,
    });
    onTestFinished(async () => {
      for (const resource of [terminal, worktree, worktrees]) await resource[Symbol.asyncDispose]();
    });
    const changed = async () =>
      (await opened.files({ base, result: (await worktree.capture([])).tree })).map(({ path }) => path);
    return { terminal, changed };
  }
  return { dir, git, delegate };
}

describe.runIf(process.platform === 'linux')('a sandboxed terminal in a real worktree', () => {
  test("can use git as the user does, and leaves the user's repository as it was", async () => {
    const { dir, git, delegate } = project({ a: 'one\n', b: 'one\n' });
    writeFiles(dir, { a: 'stashed\n' });
    git('stash', '-q');
    writeFiles(dir, { b: 'edited\n', untracked: '' });
    const status = git('status', '--short');
    const before = fingerprint(dir);
    const { terminal, changed } = await delegate();
    expect(await outputOf(terminal, 'git status --short')).toBe(status);
    expect(
      await outputOf(terminal, 'git stash -q && cat b && git stash list | wc -l && git stash pop -q && cat b'),
    ).toBe('one\n1\nedited\n');
    expect(await outputOf(terminal, 'git mv a c && git commit -qam second && git log --format=%s')).toBe(
      'second\nfirst\n',
    );
    expect(await changed()).toEqual(['a', 'c']);
    expect(fingerprint(dir)).toBe(before);
  });

  test(
    "sees a pnpm workspace's test change when it edits the package that the test imports",
    { timeout: 180_000 },
    async () => {
      const manifest = (fields: object) => JSON.stringify({ private: true, type: 'module', ...fields });
      const { dir, delegate } = project({
        '.gitignore': 'node_modules\n',
        'pnpm-workspace.yaml': 'packages: [packages/*]\n',
        // These releases run on Node 20, which may be the one on the PATH.
        'package.json': manifest({ devDependencies: { vitest: '3.2.4', vite: '6.4.1' } }),
        'packages/prices/package.json': manifest({ name: 'prices', exports: './index.js' }),
        'packages/prices/index.js': 'export const price = 2;\n',
        'packages/cart/package.json': manifest({ name: 'cart', dependencies: { prices: 'workspace:*' } }),
        'packages/cart/cart.test.js':
          "import { price } from 'prices';\nimport { expect, test } from 'vitest';\ntest('price', () => expect(price).toBe(2));\n",
      });
      const pnpm = [
        join(modules, 'pnpm/bin/pnpm.cjs'),
        'install',
        '--prefer-offline',
        '--ignore-scripts',
        '--store-dir',
        join(modules, '.cache/pnpm-store'),
      ];
      execFileSync(process.execPath, pnpm, { cwd: dir, stdio: 'pipe' });
      const before = fingerprint(dir);

      const { terminal, changed } = await delegate();
      const vitest = 'node_modules/.bin/vitest run';
      expect(await run(terminal, vitest)).toMatchObject({ exitCode: 0, output: expect.stringContaining('1 passed') });
      const edited = await run(terminal, `sed -i s/2/3/ packages/prices/index.js && ${vitest}`);
      expect(edited).toMatchObject({ exitCode: 1, output: expect.stringContaining('expected 3 to be 2') });
      expect(await changed()).toEqual(['packages/prices/index.js']);
      expect(fingerprint(dir)).toBe(before);
    },
  );
});
