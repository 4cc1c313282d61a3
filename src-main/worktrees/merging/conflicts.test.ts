import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { conflictOf, contents, isWindows, land, opened, undo, work, write } from '../testing/world';

/** Nine lines that are like no other file's, so that git pairs only the renames that a test makes. */
const text = (name: string, replaced: Record<number, string> = {}) =>
  Array.from({ length: 9 }, (_, at) => `${replaced[at + 1] ?? `${name} has line ${at + 1}, says ${name}`}\n`).join('');
const texts = (...names: string[]) => Object.fromEntries(names.map((name) => [name, text(name)]));
const picture = (last: string) => `\0${text('picture')}${last}`;

function move(dir: string, from: string, to: string) {
  fs.mkdirSync(dirname(join(dir, to)), { recursive: true });
  fs.renameSync(join(dir, from), join(dir, to));
}

/** A change that conflicts with the folder in every way at once. */
async function everyKind() {
  const made = opened({
    ...texts('lines', 'i-delete', 'it-deletes', 'twice', 'i-rename', 'it-renames', 'collides', 'moves', 'was-dir/in'),
    ...texts('src/a', 'src/b', 'docs/a', 'docs/b'),
    'old.png': picture(''),
  });
  const link = (dir: string, name: string, target: string) => {
    write(dir, { [name]: null });
    fs.symlinkSync(target, join(dir, name));
  };
  link(made.dir, 'link', 'base');
  const change = await work(made.project, ({ dir }) => {
    write(dir, { lines: text('lines', { 5: 'agent', 9: 'clean' }), added: 'agent', script: 'same', kind: 'agent' });
    write(dir, { 'i-delete': text('i-delete', { 1: 'agent' }), 'it-deletes': null, 'i-rename': null, 'old.png': null });
    write(dir, { twice: null, 'its-name': text('twice', { 9: 'agent' }), 'new.png': picture('agent') });
    write(dir, { 'was-dir': null, 'src/deep/new': 'agent' });
    write(dir, { 'was-dir': 'agent' });
    for (const [from, to] of Object.entries({
      'it-renames': 'by-it',
      collides: 'taken',
      moves: 'thing',
      docs: 'manual',
    }))
      move(dir, from, to);
    link(dir, 'link', 'agent');
    fs.chmodSync(join(dir, 'script'), 0o755);
  });
  const { dir } = made;
  write(dir, { lines: text('lines', { 1: 'mine', 5: 'user' }), added: 'user', script: 'same', 'i-delete': null });
  write(dir, { 'it-deletes': text('it-deletes', { 1: 'user' }), 'it-renames': null, 'old.png': picture('user') });
  write(dir, { twice: null, 'my-name': text('twice', { 1: 'user' }), 'thing/in': 'user', 'docs/sub/mine': 'user' });
  write(dir, {
    collides: text('collides', { 1: 'user' }),
    taken: 'user',
    'was-dir/in': text('was-dir/in', { 1: 'user' }),
  });
  move(dir, 'i-rename', 'by-me');
  move(dir, 'src', 'lib');
  link(dir, 'link', 'user');
  link(dir, 'kind', 'user');
  return { ...made, change };
}

const EITHER_SIDE = {
  'lib/a': text('src/a'),
  'lib/b': text('src/b'),
  'lib/deep/new': 'agent',
  'manual/a': text('docs/a'),
  'manual/b': text('docs/b'),
  'manual/sub/mine': 'user',
  script: 'same',
};

test.skipIf(isWindows)('each kind of conflict is described as it is, and nothing lands', async () => {
  const { project, dir, change } = await everyKind();
  const before = contents(dir);
  const { detail } = await conflictOf(project, change);
  expect(contents(dir)).toEqual(before);
  expect(detail.split('\n').sort()).toEqual([
    'added: the folder and this work each added a different file of this name.',
    'by-it: this work renamed it-renames to this, and the folder deleted it.',
    'by-me: the folder renamed i-rename to this, and this work deleted it.',
    'i-delete: the folder deleted it, and this work edited it.',
    'it-deletes: this work deleted it, and the folder edited it.',
    'kind: this work has a file here, and the folder has a link.',
    'lib/deep/new: the folder renamed src/ to lib/, and this work added src/deep/new under the old name.',
    'lines: the folder and this work changed the same lines.',
    'link: the folder and this work point this link at different places.',
    'manual/sub/mine: this work renamed docs/ to manual/, and the folder added docs/sub/mine under the old name.',
    'my-name: the folder renamed twice to this, and this work renamed it to its-name.',
    'new.png: the folder and this work each changed this binary file.',
    'script: both added the same file, but only this work made it executable.',
    'taken: the folder and this work each added a different file of this name.',
    'thing: this work has a file here, and the folder has a directory.',
    'was-dir/in: this work deleted it, and the folder edited it.',
    'was-dir: this work has a file here, and the folder has a directory.',
  ]);
});

test.skipIf(isWindows)('the advice says which of the files have conflict markers', async () => {
  const { project, change } = await everyKind();
  const { advice } = await conflictOf(project, change);
  const withMarkers = advice!.split('\n').filter((line) => line.includes('has conflict markers'));
  expect(withMarkers.map((line) => line.split(':')[0])).toEqual(['added', 'lines', 'taken']);
});

test.skipIf(isWindows)(
  'an author who finishes accepts only the conflicts without markers or set-aside files',
  async () => {
    const { project, change } = await everyKind();
    const { paths, rework } = await conflictOf(project, change);
    const left = (tree: string, hasFinished: boolean) => project.unresolved(rework!, tree, paths, hasFinished);
    expect(await left(rework!.result, false)).toEqual(paths);
    expect(await left(rework!.result, true)).toEqual(['added', 'kind', 'lines', 'taken', 'thing', 'was-dir']);
  },
);

test.skipIf(isWindows)('its author can settle each kind of conflict, and the result lands', async () => {
  const { project, dir, change } = await everyKind();
  const { paths, advice, rework } = await conflictOf(project, change);
  const named = (start: string) => new RegExp(`${start}~muster-\\w+-\\w+`).exec(advice!)![0];
  const { result } = await work(
    project,
    ({ dir: at }) => {
      write(at, { added: 'both', lines: 'both', taken: 'both', 'its-name': null });
      write(at, { [named('kind')]: null, [named('was-dir')]: null });
      move(at, named('thing'), 'thing/moved');
      fs.copyFileSync(join(at, named('new.png')), join(at, 'new.png'));
    },
    rework!.result,
  );
  expect(await project.unresolved(rework!, result, paths, true)).toEqual([]);
  await land(project, { base: rework!.base, result: await project.withoutSpares({ base: rework!.base, result }) });
  expect(contents(dir)).toMatchObject({
    ...EITHER_SIDE,
    'new.png': picture('agent'),
    link: '-> user',
    'my-name': text('twice', { 1: 'user', 9: 'agent' }),
    'thing/moved': text('moves'),
  });
  expect(Object.keys(contents(dir)).filter((name) => name.includes('~'))).toEqual([]);
});

test.skipIf(isWindows).each([
  [
    'ours',
    {
      lines: text('lines', { 1: 'mine', 5: 'user', 9: 'clean' }),
      added: 'user',
      'it-deletes': text('it-deletes', { 1: 'user' }),
      'my-name': text('twice', { 1: 'user', 9: 'agent' }),
      'by-me': text('i-rename'),
      'new.png': picture('user'),
      collides: text('collides', { 1: 'user' }),
      taken: 'user',
      moves: text('moves'),
      'thing/in': 'user',
      'was-dir/in': text('was-dir/in', { 1: 'user' }),
      link: '-> user',
      kind: '-> user',
    },
  ],
  [
    'theirs',
    {
      lines: text('lines', { 1: 'mine', 5: 'agent', 9: 'clean' }),
      added: 'agent',
      'i-delete': text('i-delete', { 1: 'agent' }),
      'its-name': text('twice', { 1: 'user', 9: 'agent' }),
      'by-it': text('it-renames'),
      'new.png': picture('agent'),
      taken: text('collides', { 1: 'user' }),
      thing: text('moves'),
      'was-dir': 'agent',
      link: '-> agent',
      kind: 'agent',
    },
  ],
] as const)('taking %s settles every kind with a whole result, which can be undone', async (side, expected) => {
  const { project, dir, change } = await everyKind();
  const before = contents(dir);
  const { applied } = await land(project, change, { side });
  expect(contents(dir)).toEqual({ ...EITHER_SIDE, ...expected });
  expect((fs.statSync(join(dir, 'script')).mode & 0o100) !== 0).toBe(side === 'theirs');
  await undo(project, applied);
  expect(contents(dir)).toEqual(before);
});

test('markers are found when they are moved to another file, or only half removed', async () => {
  const { project, dir } = opened({ a: text('a', { 1: '=======' }) });
  const change = await work(project, { a: text('a', { 1: '=======', 5: 'agent' }) });
  write(dir, { a: text('a', { 1: '=======', 5: 'user' }) });
  const { paths, rework } = await conflictOf(project, change);
  const left = async (edit: Parameters<typeof work>[1]) =>
    project.unresolved(rework!, (await work(project, edit, rework!.result)).result, paths, true);
  expect(await left(({ dir: at }) => move(at, 'a', 'b'))).toEqual(['b']);
  expect(await left({ a: text('a', { 1: '=======', 5: 'user\n=======\nagent' }) })).toEqual(['a']);
  expect(await left({ a: text('a', { 1: '=======', 5: 'both' }) })).toEqual([]);
});

test('a renamed folder is noticed although no file of the change was touched, and a deleted one is no conflict', async () => {
  const { project, dir } = opened({ ...texts('src/a', 'docs/a', 'tmp/a'), '.gitignore': '*.log\n' });
  const adds = await work(project, { 'src/sub/new': 'agent' });
  const renames = await work(project, ({ dir: at }) => move(at, 'docs', 'manual'));
  const addsToDeleted = await work(project, { 'tmp/new': 'agent' });
  move(dir, 'src', 'app/src');
  write(dir, { 'src/left.log': '', 'docs/mine': 'user', tmp: null });
  expect((await conflictOf(project, adds)).paths).toEqual(['app/src/sub/new']);
  expect((await conflictOf(project, renames)).paths).toEqual(['manual/mine']);
  expect((await land(project, addsToDeleted)).paths).toEqual(['tmp/new']);
  write(dir, { 'docs/mine': null, 'docs/ignored.log': '' });
  expect((await land(project, renames)).paths).toEqual(['docs/a', 'manual/a']);
});

test("where both renamed a folder, one side's name takes all its files", async () => {
  const { project, dir } = opened(texts('src/a'));
  const change = await work(project, { src: null, 'its/a': text('src/a', { 9: 'agent' }), 'its/new': 'agent' });
  write(dir, { src: null, 'my/a': text('src/a'), 'my/mine': 'user' });
  for (const [side, name] of [
    ['ours', 'my'],
    ['theirs', 'its'],
  ] as const) {
    const { applied } = await land(project, change, { side });
    expect(contents(dir)).toEqual({
      [`${name}/a`]: text('src/a', { 9: 'agent' }),
      [`${name}/new`]: 'agent',
      [`${name}/mine`]: 'user',
    });
    await undo(project, applied);
  }
});

test("an undo follows the user's renamed folder, and leaves the user's new files where they are", async () => {
  const { project, dir } = opened(texts('src/a', 'src/b', 'docs/a'));
  const { applied } = await land(
    project,
    await work(project, { 'src/b': null, docs: null, 'manual/a': text('docs/a') }),
  );
  move(dir, 'src', 'lib');
  write(dir, { 'manual/mine': 'user' });
  await undo(project, applied);
  expect(contents(dir)).toEqual({
    'lib/a': text('src/a'),
    'lib/b': text('src/b'),
    ...texts('docs/a'),
    'manual/mine': 'user',
  });
});
