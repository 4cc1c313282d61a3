import { execFileSync } from 'node:child_process';
import { readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { lines } from '../../../worktrees/testing/world';
import { delegates, harness, runs, writes } from '../../testing/harness';

const previewOf = (h) => h.command('undo.preview', { turnId: h.journal.spending.turnId });

test('a turn that changes the ignore rules has not changed the files that they hide or show', async () => {
  const h = await harness(
    { main: [runs('echo notes.txt > .gitignore; echo more >> .token; mkdir -p data; echo x > data/new'), 'done'] },
    { files: { '.gitignore': '.env\n.token\ndata/\n' } },
  );
  const mine = { '.env': 'mine', '.token': 'mine\n', 'data/dev.sqlite': 'mine', 'notes.txt': 'mine' };
  h.write(mine);
  await h.turn();
  expect((await previewOf(h)).map(({ path }) => path)).toEqual(['.gitignore', '.token', 'data/new']);
  await h.undoTurn();
  expect(h.contents()).toEqual({ ...mine, '.gitignore': '.env\n.token\ndata/\n' });
});

test('what the user may have saved during a command is undone only when they choose it, and can be redone', async () => {
  const command =
    'echo agent > named; sh make.sh; echo began-$((1 + 1)); until grep -q saved mine; do sleep 0.02; done';
  const files = { mine: 'old', 'make.sh': 'echo made > made' };
  const h = await harness({ main: [runs(command), 'done'] }, { files });
  await h.send();
  await h.shown('main', 'began-2');
  h.write({ mine: 'saved' });
  await h.conversation.idle();
  expect(await previewOf(h)).toEqual([
    { path: 'made', outcome: 'removes', during: command },
    { path: 'mine', outcome: 'changes', during: command },
    { path: 'named', outcome: 'removes' },
  ]);

  await h.undoTurn();
  expect(h.contents()).toEqual({ ...files, mine: 'saved', made: 'made\n' });
  await expect(h.undoTurn()).rejects.toThrow('made, mine changed while a command ran');
  await h.undoTurn({ choices: { made: 'undo' } });
  expect(h.contents()).toEqual({ ...files, mine: 'saved' });
  expect(h.journal.all('turn_undone')).toEqual([]);

  await h.redoTurn();
  await h.redoTurn();
  expect(h.contents()).toEqual({ ...files, mine: 'saved', made: 'made\n', named: 'agent\n' });
  await expect(h.redoTurn()).rejects.toThrow('no undo to redo');
  await h.turn('next');
  expect(h.mainText()).toMatch(/undone your edits to named[^]*undone your edits to made[^]*redone your edits to made/);
});

test('a file that a command writes, and the user saves later while it runs, is in doubt', async () => {
  const command = 'echo agent >> f; sleep 0.4; echo began-$((1 + 1)); until grep -q saved f; do sleep 0.02; done';
  const h = await harness({ main: [runs(command), 'done'] }, { files: { f: '' } });
  await h.send();
  await h.shown('main', 'began-2');
  h.write({ f: 'agent\nsaved\n' });
  await h.conversation.idle();
  expect(await previewOf(h)).toEqual([{ path: 'f', outcome: 'changes', during: command }]);
});

test('an undo leaves a similar file alone, and is not used up while the changed one is away', async () => {
  const h = await harness({ main: [writes('a', lines({ 1: 'agent' })), 'done'] }, { files: { a: lines() } });
  await h.turn();
  h.write({ b: lines({ 1: 'agent' }) });
  rmSync(join(h.dir, 'a'));
  await expect(h.undoTurn()).rejects.toThrow('Nothing was undone');
  expect(h.contents()).toEqual({ b: lines({ 1: 'agent' }) });
  h.write({ a: lines({ 1: 'agent' }) });
  await h.undoTurn();
  expect(h.contents()).toEqual({ a: lines(), b: lines({ 1: 'agent' }) });
});

/** A run edits three files. The user then edits the next line of one, renames one, and edits the same line of one. */
async function editedSinceLanding() {
  const files = { near: lines(), moved: lines({ 9: 'moved' }), same: lines({ 9: 'same' }) };
  const agent = (text: string) => text.replace('line 5', 'agent');
  const h = await harness(
    {
      main: [delegates([{ goal: 'a', tools: ['write'] }]), 'done'],
      a: [...Object.entries(files).map(([path, text]) => writes(path, agent(text))), 'ok'],
    },
    { files },
  );
  await h.turn();
  renameSync(join(h.dir, 'moved'), join(h.dir, 'renamed'));
  h.write({ near: lines({ 5: 'agent', 6: 'mine' }), same: lines({ 5: 'agent, improved', 9: 'same' }) });
  const before = h.contents();
  return { h, files, before };
}

test('an undo refuses to go over an edit to the same line, and its diff shows what would be lost', async () => {
  const { h } = await editedSinceLanding();
  const runId = h.run('a').id;
  await expect(h.undo('a')).rejects.toThrow('later edits to same overlap');
  expect(await h.command('undo.diff', { runId, path: 'same' })).toMatch(/-agent, improved\n\+line 5/);
});

test('an undo passes an edit to the next line and a rename, and leaves a file that the user keeps', async () => {
  const { h, files, before } = await editedSinceLanding();
  await h.undo('a', { choices: { same: 'keep' } });
  expect(h.contents()).toEqual({ near: lines({ 6: 'mine' }), renamed: files.moved, same: before.same });
  expect(h.run('a')).toMatchObject({ landing: { state: 'landed' }, landed: [{ files: [{ path: 'same' }] }] });
});

test('an undo goes over an edit to the same line when told, and keeps a copy of it', async () => {
  const { h, files, before } = await editedSinceLanding();
  await h.undo('a', { choices: { same: 'keep' } });
  await h.undo('a', { choices: { same: 'restore' } });
  expect([h.read('same'), h.run('a').landing.state]).toEqual([files.same, 'undone']);

  const copies = /kept in (.*)\.$/.exec(h.journal.all('warning').at(-1).problem.message)[1];
  expect(readFileSync(join(copies, 'same'), 'utf8')).toBe(before.same);
});

test("redoing an undo that was made in two parts brings back the run's work and the user's edits", async () => {
  const { h, before } = await editedSinceLanding();
  await h.undo('a', { choices: { same: 'keep' } });
  await h.undo('a', { choices: { same: 'restore' } });
  await h.undo('a', { redo: true });
  await h.undo('a', { redo: true });
  expect([h.contents(), h.run('a').landing.state]).toEqual([before, 'landed']);
  expect(h.run('a').landed[0].files).toHaveLength(3);
});

test("a file does not come back over a folder of the user's", async () => {
  const h = await harness({ main: [runs('rm thing'), 'done'] }, { files: { thing: 'file' } });
  await h.turn();
  h.write({ 'thing/mine': 'mine' });
  await expect(h.undoTurn({ choices: { thing: 'restore' } })).rejects.toThrow('Nothing was undone');
  expect(h.contents()).toEqual({ 'thing/mine': 'mine' });
});

test('reports that a command writes in an ignored folder are listed, and outlast the undo', async () => {
  const make = 'mkdir -p out/src; echo new > out/index.html; echo new > out/src/a.html; echo new > out/a.o';
  const h = await harness(
    { main: [runs('sh make.sh; touch done'), 'done'] },
    { files: { '.gitignore': 'out/\n', 'make.sh': make } },
  );
  h.write({ 'out/old.html': 'old' });
  await h.turn();
  expect(h.journal.record).toMatchObject([
    { reports: ['out/index.html', 'out/src/a.html'], files: [{ path: 'done' }] },
  ]);
  await h.undoTurn();
  expect([h.read('done'), h.read('out/index.html')]).toEqual([null, 'new\n']);
});

test('a file that is stashed stays to be undone, and a redo follows a rename and asks on another branch', async () => {
  const h = await harness(
    {
      main: [delegates([{ goal: 'a', tools: ['write'] }]), 'done'],
      a: [writes('f', lines({ 1: 'a' })), writes('new', 'new'), 'ok'],
    },
    { files: { f: lines() } },
  );
  const git = (...args) =>
    h.machine.asUser(() =>
      execFileSync('git', ['-c', 'user.name=U', '-c', 'user.email=u@localhost', ...args], { cwd: h.dir }),
    );
  await h.turn();
  git('stash');
  await h.undo('a');
  expect(h.run('a')).toMatchObject({ landing: { state: 'landed' }, landed: [{ files: [{ path: 'f' }] }] });
  git('stash', 'pop');
  await h.undo('a');
  expect([h.contents(), h.run('a').landing.state]).toEqual([{ f: lines() }, 'undone']);

  git('mv', 'f', 'g');
  git('switch', '-qc', 'other');
  await expect(h.undo('a', { redo: true })).rejects.toThrow('undone on `main`');
  await h.undo('a', { redo: true, choices: { f: 'undo' } });
  expect(h.contents()).toEqual({ g: lines({ 1: 'a' }) });
});

test('Redo turn leaves out the lines of a run that has been landed and undone since', async () => {
  const h = await harness(
    {
      main: [delegates(['a', 'b'].map((goal) => ({ goal, tools: ['write'] }))), 'done'],
      a: [writes('f', lines({ 1: 'a' })), 'ok'],
      b: [writes('f', lines({ 9: 'b' })), 'ok'],
    },
    { files: { f: lines() } },
  );
  await h.turn();
  await h.undoTurn();
  await h.land(['a']);
  await h.undo('a');
  await h.redoTurn();
  expect([h.read('f'), h.run('a').landing.state, h.run('b').landing.state]).toEqual([
    lines({ 9: 'b' }),
    'undone',
    'landed',
  ]);
});

test("Undo turn ends the turn's jobs, and moves a folder back with its ignored files", async () => {
  const files = { '.gitignore': '.env\n', 'app/index.js': 'code' };
  const h = await harness({ main: [runs('mv app web'), runs('sleep 600', { background: true }), 'done'] }, { files });
  h.write({ 'app/.env': 'mine' });
  await h.turn();
  expect(h.conversation.main.background.list()).toHaveLength(1);
  await h.undoTurn();
  expect([h.contents(), h.conversation.main.background.list()]).toEqual([{ ...files, 'app/.env': 'mine' }, []]);
});
