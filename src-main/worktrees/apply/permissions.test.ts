import * as fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import type { Change } from '../../../src-shared/log/changes';
import { Notes } from '../snapshots/notes';
import { isWindows, land, lines, move, opened, undo, work, world, write } from '../testing/world';
import type { ProjectFolder } from '../worktrees';

/** Every file and folder, with its permissions. */
function modes(dir: string) {
  const names = fs.readdirSync(dir, { recursive: true, encoding: 'utf8' }).filter((name) => !/^\.git\b/.test(name));
  return Object.fromEntries(names.map((name) => [name, (fs.lstatSync(join(dir, name)).mode & 0o777).toString(8)]));
}

function chmod(dir: string, wanted: Record<string, number>) {
  for (const [name, mode] of Object.entries(wanted)) fs.chmodSync(join(dir, name), mode);
}

function mkdir(dir: string, ...names: string[]) {
  for (const name of names) fs.mkdirSync(join(dir, name), { recursive: true });
}

/** Undoes, redoes and undoes again. Each time the folder must be exactly as it was. */
async function expectReversible(project: ProjectFolder, change: Change, before: object) {
  const after = modes(project.dir);
  for (const expected of [before, after, before]) {
    change = (await undo(project, change)).applied;
    expect(modes(project.dir)).toEqual(expected);
  }
}

const usual = (mode: number) => (mode & ~process.umask()).toString(8);

describe.skipIf(isWindows)('permissions and empty folders', () => {
  test('a file that the user makes private after a landing stays private when that is undone', async () => {
    const { project, dir } = opened({ key: 'old' });
    const { applied } = await land(project, await work(project, { key: 'new' }));
    chmod(dir, { key: 0o600 });
    await undo(project, applied);
    expect(modes(dir)).toEqual({ key: '600' });
  });

  test('they follow a landing that renames, and come back with its undo', async () => {
    const { project, dir, start } = opened({
      'id.key': 'key\n',
      edited: lines(),
      'rewritten.pem': 'old',
      'vault/deep/token': 'token',
      'vault/open': 'open',
      'doomed/secret': 'secret',
      over: 'plain',
      under: 'private',
      tool: 'tool',
    });
    mkdir(dir, 'empty', 'replaced/inner');
    chmod(dir, { 'id.key': 0o600, edited: 0o640, 'rewritten.pem': 0o600, 'vault/deep/token': 0o400, under: 0o600 });
    chmod(dir, { vault: 0o700, doomed: 0o750, 'doomed/secret': 0o660, tool: 0o744, 'replaced/inner': 0o700 });
    const before = modes(dir);
    const change = await work(project, ({ dir: at }) => {
      for (const [from, to] of Object.entries({ 'id.key': 'deploy.key', vault: 'safe', under: 'over' }))
        move(join(at, from), join(at, to));
      write(at, { edited: null, moved: lines({ 1: 'new' }), 'rewritten.pem': null, 'other.pem': 'new', doomed: null });
      write(at, { replaced: null });
      write(at, { 'empty/sub/new.md': 'new file', replaced: 'a file' });
      chmod(at, { tool: 0o644 });
    });
    const { applied } = await land(project, change);
    expect(modes(dir)).toMatchObject({
      'deploy.key': '600',
      moved: '640',
      'other.pem': '600',
      safe: '700',
      'safe/deep/token': '400',
      'safe/open': before['vault/open'],
      over: '600',
      tool: '644',
      'empty/sub/new.md': usual(0o666),
    });
    await expectReversible(start().project(dir), applied, before);
  });

  test("they come back when a command's edits are known only as two snapshots", async () => {
    const { project, dir } = opened({
      'id.key': 'key',
      'vault/a': 'a',
      'last/one': '1',
      run: 'r',
      own: 'o',
      remade: 'x',
    });
    await project.snapshot();
    mkdir(dir, 'empty', 'vault/hollow/inner');
    chmod(dir, { 'id.key': 0o600, vault: 0o700, 'vault/hollow': 0o750, run: 0o600, remade: 0o600 });
    const before = modes(dir);
    const base = await project.snapshot();
    write(dir, { 'id.key': null, vault: null, 'last/one': null, 'empty/new': 'n', 'made/new': 'm', remade: null });
    write(dir, { remade: 'y' });
    chmod(dir, { run: 0o755, own: 0o700 });
    await expectReversible(project, { base, result: await project.snapshot() }, before);
  });

  test('they come back when edits are known only as two records', async () => {
    const { project, dir } = opened({ '.gitignore': '.env\n' });
    write(dir, { 'config/.env': 'secret' });
    mkdir(dir, 'empty');
    chmod(dir, { 'config/.env': 0o600, config: 0o700 });
    const before = modes(dir);
    const paths = ['config/.env', 'empty/new'];
    const base = await project.record(paths);
    write(dir, { config: null, 'empty/new': 'n' });
    await expectReversible(project, { base, result: await project.record(paths) }, before);
  });

  test('what the user has narrowed stays so, through a landing and an undo', async () => {
    const { project, dir } = opened({ a: 'a', b: 'b' });
    const { applied } = await land(project, await work(project, ({ dir: at }) => chmod(at, { a: 0o755 })));
    chmod(dir, { a: 0o700, b: 0o700 });
    await land(project, await work(project, ({ dir: at }) => chmod(at, { b: 0o644 })));
    await undo(project, applied);
    expect(modes(dir)).toEqual({ a: '600', b: '600' });
  });
});

test('the notes are bounded, pass over a torn line, and never let a dropped one widen a permission', async () => {
  const file = join(world().top, 'notes');
  const notes = new Notes(file, 10);
  const add = async (name: string, count: number, bits: number) => {
    for (let at = 0; at < count; at++) notes.update(`${name}${at}`, { bits });
    await notes.save();
    return new Notes(file).refresh();
  };
  await add('private', 1, 0o700);
  fs.appendFileSync(file, '\n["torn",{"bi');
  expect((await add('next', 1, 0o775)).all().map(([path]) => path)).toEqual(['private0', 'next0']);
  const full = await add('shared', 50, 0o775);
  expect([full.all().length, full.get('private0').bits, full.ceiling]).toEqual([9, 0o700, 0o777]);
  expect((await add('more', 50, 0o700)).ceiling).toBe(0o700);
});
