import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { contents, type Files, opened, work, write } from '../testing/world';

const timeOf = (dir: string, path: string) => fs.statSync(join(dir, path)).mtimeMs;
const LONG_AGO = new Date('2020-01-01');

/** A project whose user built it long ago. Its files have had time to settle, so they count as the snapshot's. */
async function built(sources: Files, output: Files) {
  const ignored = new Set(
    Object.keys(output).map((path) => path.replace(/(dist|target|build|gen|bin|data)\/.*/, '$1')),
  );
  const made = opened({ ...sources, '.gitignore': [...ignored].map((path) => `/${path}\n`).join('') });
  write(made.dir, output);
  for (const path of Object.keys(contents(made.dir))) fs.utimesSync(join(made.dir, path), LONG_AGO, LONG_AGO);
  const written = Date.now();
  await vi.waitUntil(() => Date.now() > written + 25, { interval: 5 });
  return made;
}

test("a file that is the user's has their time, and any other is newer than their build, also in a reused folder", async () => {
  const { project, dir, manager } = await built({ 'a.c': 'a', 'b.c': 'b', 'c.c': 'c' }, { 'build/a.o': '' });
  const { base, result } = await work(project, { 'b.c': 'run' });
  await manager.sweep(new Set());
  // The user edits and builds after the snapshot, so the worktree's c.c is not what they built.
  write(dir, { 'c.c': 'later', 'build/a.o': 'later' });
  for (const tree of [result, base]) {
    await using worktree = await project.checkout(tree, { link: false });
    const isNewer = (path: string) => timeOf(worktree.dir, path) >= timeOf(worktree.dir, 'build/a.o');
    expect(['a.c', 'b.c', 'c.c'].filter(isNewer)).toEqual(tree === result ? ['b.c', 'c.c'] : ['c.c']);
    expect(timeOf(worktree.dir, 'a.c')).toBe(LONG_AGO.getTime());
    expect((await worktree.capture([])).tree).toBe(tree);
  }
});

const JS = [
  { 'a/src/x.ts': '', 'a/src/y.ts': '', 'a/x.test.ts': '', 'a/README.md': '', 'b/z.ts': '' },
  { 'a/dist/x.js': '1', 'a/dist/y.js': '1' },
] as const;
const BUNDLE = [{ 'src/x.ts': '', 'main.go': '' }, { 'dist/bundle.js': '1' }] as const;
const CMAKE = [{ 'x.c': '' }, { 'build/x.c.o': '1' }] as const;
const PROTO = [{ 'api.proto': '', 'api.go': '' }, { 'gen/api.pb.go': '1' }] as const;

test.each([
  ['output that was read and not built again', JS, { 'a/src/x.ts': '2' }, {}, { 'a/dist': true }],
  ['output that was built again', JS, { 'a/src/x.ts': '2' }, { 'a/dist/x.js': '2' }, {}],
  ['output that a deleted source left behind', JS, { 'a/src/y.ts': null }, { 'a/dist/x.js': '2' }, { 'a/dist': false }],
  [
    'output whose build removed what was left behind',
    JS,
    { 'a/src/y.ts': null },
    { 'a/dist/y.js': null, 'a/dist/x.js': '2' },
    {},
  ],
  [
    'a change to tests, docs and another package',
    JS,
    { 'a/x.test.ts': '2', 'a/README.md': '2', 'b/z.ts': '2' },
    {},
    {},
  ],
  ['a bundle', BUNDLE, { 'src/x.ts': '2' }, {}, { dist: true }],
  ['a bundle that is made from another language', BUNDLE, { 'main.go': '2' }, {}, {}],
  ['output beside which only a log was written', CMAKE, { 'x.c': '2' }, { 'build/Testing/log': '2' }, { build: true }],
  ['a file beside its source', [{ 'x.ts': '' }, { 'x.js': '1' }], { 'x.ts': '2' }, {}, { 'x.js': true }],
  ['code that was generated from a changed definition', PROTO, { 'api.proto': '2' }, {}, { gen: true }],
  [
    'a bundle beside which only a log was written',
    BUNDLE,
    { 'src/x.ts': '2' },
    { 'dist/test.log': '2' },
    { dist: true },
  ],
  ['a source in src/scripts', BUNDLE, { 'src/scripts/y.js': '2' }, {}, { dist: true }],
  ["a script of the project's own", BUNDLE, { 'scripts/y.js': '2' }, {}, {}],
  [
    'a copy of a deleted resource',
    [{ 'src/a.json': '' }, { 'dist/a.json': '1' }],
    { 'src/a.json': null },
    { 'dist/i.js': '2' },
    { dist: false },
  ],
  [
    'output in a folder that is itself tracked',
    [{ 'src/x.ts': '', 'out/.gitkeep': '' }, { 'out/x.js': '1' }],
    { 'src/x.ts': '2' },
    {},
    { out: true },
  ],
  [
    'objects that a changed header did not rebuild',
    [{ 'inc/c.h': '', 'src/m.c': '' }, { 'src/m.o': '1' }],
    { 'inc/c.h': '2' },
    {},
    { 'src/m.o': true },
  ],
  [
    'code that was generated from changed data',
    [{ 'api.json': '' }, { 'api_gen.py': '1' }],
    { 'api.json': '2' },
    {},
    { 'api_gen.py': true },
  ],
  ['generated code, when other code changed', PROTO, { 'api.go': '2' }, {}, {}],
  ['data that is named like a source', [{ 'x.py': '' }, { 'data/x.json': '1' }], { 'x.py': '2' }, {}, {}],
])('doubt after a pass: %s', async (_, [sources, output], edits, rebuilt, doubted) => {
  const { project } = await built(sources, output);
  const change = await work(project, edits);
  await using worktree = await project.checkout(change.result, { link: false, judging: { without: [] } });
  contents(worktree.dir);
  write(worktree.dir, rebuilt);
  const doubts = await worktree.doubtfulOutput(change);
  expect(Object.fromEntries(doubts.map(({ path, isUnbuilt }) => [path, isUnbuilt]))).toEqual(doubted);
});

test.each([
  [
    "a build's configuration stays",
    { 'x.c': '' },
    { 'build/CMakeCache.txt': '1', 'build/x.c.o': '1' },
    ['build/CMakeCache.txt'],
  ],
  ["TypeScript's record goes too", { 'x.ts': '' }, { 'dist/x.js': '1', 'tsconfig.tsbuildinfo': '1' }, []],
])('in a checkout without the doubted output, %s', async (_, sources, output, left) => {
  const { project } = await built(sources, output);
  const change = await work(project, { [Object.keys(sources)[0]]: '2' });
  await using first = await project.checkout(change.result, { link: false, judging: { without: [] } });
  contents(first.dir);
  const without = (await first.doubtfulOutput(change)).flatMap((doubt) => doubt.without);
  await using second = await project.checkout(change.result, { link: false, judging: { without } });
  expect(Object.keys(contents(second.dir)).filter((path) => path in output)).toEqual(left);
});

test('output that the user has included is not doubted', async () => {
  const { project } = await built({ ...BUNDLE[0], '.worktreeinclude': 'dist\n' }, BUNDLE[1]);
  const change = await work(project, { 'src/x.ts': '2' });
  await using worktree = await project.checkout(change.result, { link: false, judging: { without: [] } });
  expect(contents(worktree.dir)).toMatchObject(BUNDLE[1]);
  expect(await worktree.doubtfulOutput(change)).toEqual([]);
});

test.runIf(process.platform === 'linux')(
  'when the user builds in a mounted folder meanwhile, it is doubted, and edits stay newer',
  async () => {
    const objects = Object.fromEntries(Array.from({ length: 2001 }, (_, index) => [`target/${index}`, '']));
    const { project, dir } = await built({ 'a.rs': 'a', 'b.rs': 'b' }, objects);
    const change = await work(project, { 'a.rs': 'run' });
    await using worktree = await project.checkout(change.result, { link: false });
    write(worktree.dir, { 'target/a.o': 'built' });
    expect(await worktree.doubtfulOutput(change)).toEqual([]);

    const checkedOut = Date.now();
    await vi.waitUntil(() => Date.now() > checkedOut + 25, { interval: 5 });
    write(dir, { 'target/later': 'user' });
    expect(await worktree.doubtfulOutput(change)).toEqual([{ path: 'target', isUnbuilt: false, without: ['target'] }]);
    await worktree.keepNewer();
    expect(timeOf(worktree.dir, 'a.rs')).toBeGreaterThan(timeOf(dir, 'target/later'));
    expect(timeOf(worktree.dir, 'b.rs')).toBe(LONG_AGO.getTime());
  },
);
