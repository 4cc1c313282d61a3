import { execFileSync, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { createWorktrees } from '../manager';
import { keepWriting } from '../testing/keep-writing';
import { commit, contents, git, isWindows, repository, world, write } from '../testing/world';
import { PACK_FROM } from './indexing';

const textOf = (name: string) => `This is ${name}.\n`.repeat(20);
const MANY = Object.fromEntries(
  Array.from({ length: PACK_FROM + 20 }, (_, at) => [`src/m${at % 7}/f${at}.txt`, textOf(`file ${at}`)]),
);
const SAMPLE = 'src/m0/f0.txt';
const OTHER = 'src/m1/f1.txt';
const LONG_AGO = new Date('2020-01-01');
const hasLfs = spawnSync('git', ['lfs', 'version']).status === 0;

/** The pack is not compressed, so that a blob which was copied from it can be told by its size. */
function pack(dir: string) {
  git(dir, '-c', 'pack.compression=0', 'repack', '-adFq', '--window=0');
  return dir;
}

/** A packed repository, whose history has a file that its folder no longer has. */
function packed(dir: string, files: Record<string, string | Buffer> = {}, ...initOptions: string[]) {
  repository(dir, { 'secret.txt': 'only in the history' }, ...initOptions);
  commit(dir, { ...MANY, ...files, 'secret.txt': null });
  return pack(dir);
}

function checkOutAgain(dir: string) {
  write(dir, { src: null });
  git(dir, 'checkout', '-q', '--', '.');
}

function cloned(dir: string, ...options: string[]) {
  const origin = packed(join(dirname(dir), 'origin'));
  git(origin, 'config', 'uploadpack.allowFilter', 'true');
  git(origin, 'clone', '-q', ...options, options.includes('--shared') ? origin : pathToFileURL(origin).href, dir);
  return origin;
}

/** Changes a file so that the user's git does not notice. */
function editUnseen(dir: string) {
  git(dir, 'config', 'core.trustctime', 'false');
  fs.utimesSync(join(dir, OTHER), LONG_AGO, LONG_AGO);
  git(dir, 'update-index', '--refresh');
  write(dir, { [OTHER]: textOf('FILE 1') });
  fs.utimesSync(join(dir, OTHER), LONG_AGO, LONG_AGO);
  expect(git(dir, 'status', '--short')).toBe('');
}

function spoil(dir: string, pattern: string, change: (bytes: Buffer) => Buffer) {
  const [file] = fs.globSync(join(dir, '.git/objects', pattern));
  const bytes = change(fs.readFileSync(file));
  fs.rmSync(file);
  fs.writeFileSync(file, bytes);
}

function loosePath(dir: string, path: string) {
  return git(dir, 'rev-parse', `:${path}`).trim().replace(/^../, '$&/');
}

/** Puts a sound object of the same size, but with another file's content, under the sample's name. */
function swapObject(dir: string) {
  repository(dir, MANY);
  spoil(dir, loosePath(dir, SAMPLE), () => fs.readFileSync(join(dir, '.git/objects', loosePath(dir, OTHER))));
}

/** Takes a first snapshot, and checks the store against the folder. Says whether the sample came from a pack. */
async function checkFirstSnapshot({ top, dir, home, open }: ReturnType<typeof world>, opened = dir, sample = SAMPLE) {
  const tree = await open(opened).snapshot();
  await using plain = createWorktrees({ home: join(top, 'other-home') });
  expect(tree).toBe(await plain.project(dir).record(Object.keys(contents(dir))));

  // Git on its own, with no way to the user's repository, hashes every object of the store again.
  const [store] = fs.globSync(join(home, 'stores/*/objects/..'));
  expect(fs.globSync('objects/info/*', { cwd: store })).toEqual([]);
  git(store, 'fsck', '--full', tree);
  const ids = (...args: string[]) => new Set(git(store, ...args).match(/^\w{40}(?! commit)/gm));
  expect(ids('cat-file', '--batch-all-objects', '--batch-check')).toEqual(ids('rev-list', '--objects', tree));
  expect(
    fs.globSync('objects/pack/*', { cwd: store }).map((path) => fs.lstatSync(join(store, path)).nlink),
  ).not.toContain(2);

  const format = '--batch-check=%(objectsize) %(objectsize:disk)';
  const sizes = execFileSync('git', ['cat-file', format], { cwd: store, input: `${tree}:${sample}`, encoding: 'utf8' });
  const [size, stored] = sizes.split(' ').map(Number);
  expect(size).toBeGreaterThan(0);
  return { wasCopied: stored > size };
}

type Case = [string, (dir: string) => unknown];

test.each<Case>([
  ['nothing changed', (dir) => packed(dir, { empty: '', twin: MANY[SAMPLE], 'é ü.txt': 'odd' })],
  [
    'staged, unstaged, deleted and untracked files',
    (dir) => {
      commit(packed(dir), { 'loose.txt': 'committed since' });
      write(dir, { [OTHER]: 'staged' });
      git(dir, 'add', '-A');
      write(dir, { [OTHER]: 'unstaged', 'src/m2': null, 'new.txt': 'new' });
    },
  ],
  ['an edit that the index does not show', (dir) => editUnseen(packed(dir))],
  ...['--assume-unchanged', '--skip-worktree'].map((flag): Case => [
    `an edit behind ${flag}`,
    (dir) => {
      git(packed(dir), 'update-index', flag, OTHER);
      write(dir, { [OTHER]: textOf('FILE 1') });
    },
  ]),
  [
    'eol, ident and working-tree-encoding attributes',
    (dir) =>
      checkOutAgain(
        packed(dir, {
          '.gitattributes': 'src/m1/* eol=crlf\n*.id ident\n*.wide working-tree-encoding=UTF-16LE\n',
          'src/a.id': '$Id$\n',
          'src/a.wide': Buffer.from('wide\n', 'utf16le'),
        }),
      ),
  ],
  [
    'a filter that keeps the size, and has since been switched off',
    (dir) => {
      packed(dir, { '.gitattributes': 'src/m1/* filter=upper\n' });
      git(dir, 'config', 'filter.upper.smudge', 'tr a-z A-Z');
      checkOutAgain(dir);
      git(dir, 'config', '--remove-section', 'filter.upper');
      expect(contents(dir)[OTHER]).toBe(MANY[OTHER].toUpperCase());
    },
  ],
  ['a sparse index', (dir) => git(packed(dir, { 'far/a': 'a' }), 'sparse-checkout', 'set', '--sparse-index', 'src')],
  ['a split index', (dir) => git(packed(dir), 'update-index', '--split-index', '--index-version=4')],
  ['a shallow clone', (dir) => cloned(dir, '--depth=1')],
  ['a partial clone whose origin is gone', (dir) => fs.rmSync(cloned(dir, '--filter=blob:none'), { recursive: true })],
  ['a clone that borrows its objects', (dir) => cloned(dir, '--shared')],
  ['a linked worktree', (dir) => git(packed(join(dirname(dir), 'main')), 'worktree', 'add', '-q', dir)],
  [
    'a replaced blob',
    (dir) => git(packed(dir), 'replace', ...git(dir, 'rev-parse', `:${SAMPLE}`, `:${OTHER}`).trim().split('\n')),
  ],
])('with %s, unchanged files are copied from the pack and the tree is the folder', async (_, arrange) => {
  const made = world();
  arrange(made.dir);
  expect(await checkFirstSnapshot(made)).toEqual({ wasCopied: true });
});

test.each<Case>([
  ['no repository', (dir) => write(dir, MANY)],
  ['no commit', (dir) => write(repository(dir, {}), MANY)],
  ['only loose objects', (dir) => repository(dir, MANY)],
  ['SHA-256 names', (dir) => packed(dir, {}, '--object-format=sha256')],
  [
    'core.autocrlf',
    (dir) => {
      git(packed(dir), 'config', 'core.autocrlf', 'true');
      checkOutAgain(dir);
    },
  ],
  ['a pack that is cut short', (dir) => spoil(packed(dir), 'pack/*.pack', (bytes) => bytes.subarray(0, 5000))],
  ['a garbled pack index', (dir) => spoil(packed(dir), 'pack/*.idx', (bytes) => bytes.fill(7, 2000))],
  [
    'one wrong byte in a pack',
    (dir) =>
      spoil(packed(dir), 'pack/*.pack', (bytes) => {
        bytes.write('t', bytes.indexOf(MANY[SAMPLE]));
        return bytes;
      }),
  ],
  ["a loose object with another's content", (dir) => swapObject(dir)],
  [
    "a pack made from an object with another's content",
    (dir) => {
      swapObject(dir);
      pack(dir);
    },
  ],
])('with %s, the files are compressed anew and the tree is the folder', async (_, arrange) => {
  const made = world();
  arrange(made.dir);
  expect(await checkFirstSnapshot(made)).toEqual({ wasCopied: false });
});

test.runIf(hasLfs)('a file in LFS is stored as its content, and not as its pointer', async () => {
  const made = world();
  git(repository(made.dir, {}), 'lfs', 'install', '--local');
  commit(made.dir, { ...MANY, '.gitattributes': '*.bin filter=lfs -text\n', 'a.bin': 'large' });
  expect(git(pack(made.dir), 'show', ':a.bin')).toContain('oid sha256');
  expect(await checkFirstSnapshot(made)).toEqual({ wasCopied: true });
});

test.skipIf(isWindows)('modes and links are as on disk, whatever core.fileMode and core.symlinks say', async () => {
  const made = world();
  const dir = packed(made.dir);
  for (const name of ['src/link', 'kept-link']) fs.symlinkSync('m0', join(dir, name));
  commit(dir, {});
  for (const name of ['fileMode', 'symlinks']) git(dir, 'config', `core.${name}`, 'false');
  checkOutAgain(pack(dir));
  fs.chmodSync(join(dir, SAMPLE), 0o755);
  expect(contents(dir)).toMatchObject({ 'src/link': 'm0', 'kept-link': '-> m0' });
  expect(await checkFirstSnapshot(made)).toEqual({ wasCopied: true });
});

test.skipIf(isWindows)('the trees of many folders go into a pack, whatever their files are called', async () => {
  const made = world();
  const odd = ['"quote', 'back\\slash', 'new\nline', ' space '];
  packed(
    made.dir,
    Object.fromEntries(
      odd.flatMap((name) => Array.from({ length: 30 }, (_, at) => [`${name}${at}/${name}`, name + at])),
    ),
  );
  expect(await checkFirstSnapshot(made)).toEqual({ wasCopied: true });
  expect(fs.globSync('stores/*/{objects/??/*,refs/import*}', { cwd: made.home })).toEqual([]);
});

test.each<Case>([
  ['submodule', (dir) => git(dir, 'submodule', 'add', pathToFileURL(packed(join(dirname(dir), 'lib'))).href, 'lib')],
  ['nested repository', (dir) => packed(join(dir, 'lib'))],
])("a %s's files are copied from its own pack", async (_, arrange) => {
  const made = world();
  arrange(repository(made.dir, { 'a.txt': 'a' }));
  expect(await checkFirstSnapshot(made, made.dir, `lib/${SAMPLE}`)).toEqual({ wasCopied: true });
});

test('a project that is a sub-folder is copied from the pack of the repository around it', async () => {
  const made = world();
  made.guard(packed(made.dir));
  expect(await checkFirstSnapshot(made, join(made.dir, 'src'))).toEqual({ wasCopied: true });
});

test("the user's packs keep even their times, and the snapshot outlives their repository", async () => {
  const { dir, top, manager } = world();
  const [file] = fs.globSync(join(packed(dir), '.git/objects/pack/*.pack'));
  const before = fs.statSync(file).ctimeMs;
  const project = manager.project(dir);
  const tree = await project.snapshot();
  expect(fs.statSync(file).ctimeMs).toBe(before);
  write(dir, { '.git': null, src: null });
  await project.copyOut(tree, Object.keys(MANY), join(top, 'out'));
  expect(contents(join(top, 'out'))).toEqual(MANY);
});

test('a file that is written all the time does not fail the first snapshot, or leave it without an object', async () => {
  const { dir, home, open } = world();
  write(packed(dir), { 'app.db': Buffer.alloc(2_000_000) });
  const stopWriting = await keepWriting(join(dir, 'app.db'));
  const tree = await open().snapshot();
  await stopWriting();
  const [store] = fs.globSync(join(home, 'stores/*/objects/..'));
  expect(git(store, 'cat-file', '-s', `${tree}:app.db`)).toBe('2000000\n');
  git(store, 'fsck', '--full', tree);
});

test('later snapshots follow few edits, many edits and mere touches, as a first snapshot would', async () => {
  const { dir, top, open } = world();
  const project = open(packed(dir));
  await project.snapshot();
  const steps = [
    () => write(dir, { [SAMPLE]: 'edited', [OTHER]: null, 'new/a.txt': 'new' }),
    () => write(dir, { new: null, [OTHER]: 'back' }),
    () => write(dir, { new: 'a file where a folder was', '.gitignore': 'out\n', out: 'ignored' }),
    () => write(dir, MANY),
    () => write(dir, Object.fromEntries(Object.keys(MANY).map((path) => [path, path]))),
    () => write(dir, { '.gitignore': 'new\n' }),
  ];
  for (const [at, step] of steps.entries()) {
    step();
    await using fresh = createWorktrees({ home: join(top, `home-${at}`) });
    expect(await project.snapshot(), `step ${at}`).toBe(await fresh.project(dir).snapshot());
  }
});
