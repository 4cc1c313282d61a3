import { expect, test } from 'vitest';
import { conflictOf, contents, land, lines, opened, read, work } from '../testing/world';
import { installHint, regenerateCommand } from './lock-files';
import { mergePackageJson } from './package-json';

const manifest = (fields: object) => `${JSON.stringify({ name: 'app', ...fields }, null, 2)}\n`;

async function twoNewDependencies() {
  const made = opened({ 'package.json': manifest({ dependencies: { a: '1' } }), 'package-lock.json': lines() });
  const add = (name: string, line: number) =>
    work(made.project, {
      'package.json': manifest({ dependencies: { a: '1', [name]: '1' } }),
      'package-lock.json': lines({ [line]: name }),
    });
  const [first, second] = [await add('c', 1), await add('b', 9)];
  await land(made.project, first, { regenerate: () => Promise.reject(new Error('Only one side changed it.')) });
  return { ...made, second };
}

test('when two runs each add a dependency, the manifest is merged and the lock file regenerated', async () => {
  const { project, dir, second } = await twoNewDependencies();
  const merged = manifest({ dependencies: { a: '1', b: '1', c: '1' } });
  const { paths } = await land(project, second, {
    async regenerate(tree, lockFiles) {
      await using worktree = await project.checkout(tree, { link: false });
      expect(lockFiles).toEqual(['package-lock.json']);
      expect(contents(worktree.dir)).toEqual({
        'package.json': merged,
        'package-lock.json': lines({ 1: 'c', 9: 'b' }),
      });
      return (await work(project, { 'package-lock.json': 'regenerated', 'stray.txt': 'x' }, tree)).result;
    },
  });
  expect(contents(dir)).toEqual({ 'package.json': merged, 'package-lock.json': 'regenerated' });
  expect(installHint(paths)).toBe(
    'package-lock.json, package.json changed. Run `npm install` to bring your dependencies up to date.',
  );
});

test('a lock file that cannot be regenerated is a conflict, even if its lines would merge', async () => {
  const { project, dir, second } = await twoNewDependencies();
  const { paths, detail } = await conflictOf(project, second, { regenerate: async () => null });
  expect(paths).toEqual(['package-lock.json']);
  expect(detail).toContain(regenerateCommand('package-lock.json'));
  await land(project, second, { regenerate: async () => null, side: 'theirs' });
  expect(read(dir, 'package-lock.json')).toBe(lines({ 1: 'c', 9: 'b' }));
});

test('only lock files have a command, and only manifests and lock files a hint', () => {
  expect([regenerateCommand('api/uv.lock'), regenerateCommand('my-uv.lock')]).toEqual(['uv lock', null]);
  expect(installHint(['src/a.ts'])).toBeNull();
  expect(installHint(['requirements-dev.txt'])).toMatch(/^requirements-dev.txt changed. Install again/);
});

test('a manifest is merged by key only where that is certain', () => {
  const base = manifest({ dependencies: { a: '1', z: '1' } });
  const ours = manifest({ dependencies: { a: '2' }, devDependencies: { x: '1' } });
  expect(
    mergePackageJson(base, ours, manifest({ dependencies: { a: '1', b: '1', z: '1' }, devDependencies: { y: '1' } })),
  ).toBe(manifest({ dependencies: { a: '2', b: '1' }, devDependencies: { x: '1', y: '1' } }));
  expect(mergePackageJson(base, ours, manifest({ dependencies: { a: '3' } }))).toBeNull();
  expect(
    mergePackageJson(manifest({}), manifest({ exports: { a: '1' } }), manifest({ exports: { b: '1' } })),
  ).toBeNull();
  expect(mergePackageJson(base, ours.replace('"name": ', '"name":'), base)).toBeNull();
  expect(mergePackageJson(base, ours, '{')).toBeNull();
});
