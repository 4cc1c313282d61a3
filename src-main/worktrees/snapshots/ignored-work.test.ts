import { mkdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { contents, git, land, lines, move, opened, repository, work, world, write } from '../testing/world';

const changed = async (project, change) => (await project.files(change)).map(({ path, status }) => `${status} ${path}`);

test('files that are moved to where a rule ignores them land, and copies that a build made do not', async () => {
  const { dir, open } = world();
  write(dir, { '.gitignore': '*.jar\ndist/\n', 'lib/tool.jar': 'jar', 'lib/edited.jar': 'old', 'logo.svg': 'logo' });
  repository(dir, {});
  git(dir, 'add', '-Af');
  git(dir, 'commit', '-qm', 'First');
  write(dir, { notes: lines() });
  const project = open();
  const change = await work(project, (worktree) => {
    const at = (path) => join(worktree.dir, path);
    move(at('lib'), at('third'));
    mkdirSync(at('bin'));
    renameSync(at('notes'), at('bin/mine'));
    write(worktree.dir, {
      'third/edited.jar': 'new',
      'third/built.jar': 'built',
      '.gitignore': '*.jar\ndist/\nbin/\n',
    });
    write(worktree.dir, { 'dist/logo.svg': 'logo', 'logo.svg': null });
  });
  await land(project, change);
  expect(contents(dir)).toEqual({
    '.gitignore': '*.jar\ndist/\nbin/\n',
    'bin/mine': lines(),
    'third/edited.jar': 'new',
    'third/tool.jar': 'jar',
  });
});

test('what a run adds by force, or ignores by a new rule of its own, is its work, but for output', async () => {
  const { project } = opened({ '.gitignore': 'logs/\n*.key\n', empty: '' });
  const change = await work(project, ({ dir }) => {
    write(dir, {
      'logs/.keep': '',
      'logs/today': 'x',
      'old.key': 'x',
      'local.cfg': 'x',
      'target/app': 'x',
      'a.log': 'x',
    });
    git(dir, 'add', '-f', 'logs/.keep');
    write(dir, { '.gitignore': 'logs/\n*.key\nlocal.cfg\ntarget/\n*.log\n' });
  });
  expect(await changed(project, change)).toEqual(['modified .gitignore', 'added local.cfg', 'added logs/.keep']);
});

test("a new file in a nested repository goes by that repository's rules alone", async () => {
  const { dir, open } = world();
  repository(dir, { '.gitignore': '*.dat\nlib/\n' });
  repository(join(dir, 'inner'), { '.gitignore': '*.o\n', 'a.dat': 'a' });
  write(dir, { 'inner/.git/info/exclude': 'scratch\nlocal\n', 'inner/local': 'mine' });
  const project = open();
  const change = await work(project, (worktree) => {
    expect(contents(worktree.dir)).toHaveProperty(['inner/local'], 'mine');
    const names = ['b.dat', 'inner/b.dat', 'inner/lib/c', 'inner/c.o', 'inner/scratch'];
    write(worktree.dir, Object.fromEntries(names.map((name) => [name, name])));
  });
  expect(await changed(project, change)).toEqual(['added inner/b.dat', 'added inner/lib/c']);
});
