import { existsSync, rmSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { pathsOf } from '../../../src-shared/log/record';
import { reviewing } from '../comments/testing/reviewing';
import { delegates, drive, harness, textOf, writes } from '../testing/harness';
import { tryOut } from '../testing/trying';

const lines = (changed: Record<number, string> = {}) =>
  Array.from({ length: 12 }, (_, at) => `${changed[at + 1] ?? at + 1}\n`).join('');

/** Has each goal's run write its files, and leaves the work pending. `more` are a run's answers when it is resumed. */
async function pending(work: Record<string, Record<string, string>>, more = {}, settings = {}) {
  const scripts = Object.entries(work).map(([goal, files]) => [
    goal,
    [...Object.entries(files).map(([path, text]) => writes(path, text)), 'done', ...(more[goal] ?? [])],
  ]);
  const app = await harness(
    { main: [delegates(Object.keys(work).map((goal) => ({ goal }))), 'ok'], ...Object.fromEntries(scripts) },
    {
      files: { 'list.txt': lines(), 'docs/a.md': 'a\n', '.gitignore': 'dist/\nlocal.cfg\n' },
      settings: { mode: 'work-along', delegation: { toolsets: ['read', 'write'] }, ...settings },
    },
  );
  await app.turn();
  return { ...app, filesOf: (goal: string) => pathsOf(app.run(goal).change.files) };
}

test('an edit that was just saved is verified and lands with the change, and both agents are told', async () => {
  const app = await pending({ A: { 'list.txt': lines({ 2: 'A' }) } });
  app.write({ 'since.txt': 'the user went on\n' });
  const tryout = await tryOut(app, 'A');
  expect([tryout.read('list.txt'), tryout.read('since.txt')]).toEqual([lines({ 2: 'A' }), 'the user went on\n']);

  app.setProject('landing', { verifyCommand: 'grep mine list.txt' });
  const litter = { 'dist/a.js': '', 'build/a.js': '', '.list.txt.swp': '', 'docs/__pycache__/a.pyc': '' };
  tryout.write({ 'list.txt': lines({ 2: 'A', 3: 'mine' }), 'new.txt': 'new\n', ...litter });
  await app.land(['A']);

  expect(app.run('A').landing).toMatchObject({ state: 'landed', verification: { outcome: 'passed' } });
  expect(pathsOf(app.run('A').landed[0].files)).toEqual(['list.txt', 'new.txt']);
  expect(app.read('list.txt')).toBe(lines({ 2: 'A', 3: 'mine' }));

  tryout.write({ 'new.txt': 'later\n' });
  await tryout.look();
  expect([app.run('A').landing.state, app.filesOf('A')]).toEqual(['pending', ['new.txt']]);
  await app.message('A', 'Look again');
  expect(textOf(app.requestsOf('A').at(-1))).toContain('edited list.txt, new.txt themselves');
  expect(app.mainText()).toContain('edited list.txt, new.txt themselves');
});

test("the user's own edit is neither rework to look at nor work that the tryout lacks", async () => {
  const app = await pending({ A: { 'list.txt': lines({ 2: 'A' }) } }, { A: [writes('more.txt', 'more\n'), 'done'] });
  const review = reviewing(app);
  await review.look(review.changeOf('A'));
  const tryout = await tryOut(app, 'A');
  const { tryouts } = app.conversation;
  const [asListed] = tryouts.all();
  tryout.write({ 'new.txt': 'mine\n' });
  await tryout.look();
  expect(await tryouts.view(asListed)).toMatchObject({ isOutdated: false });
  expect(await review.look(review.changeOf('A'))).toEqual({ isNew: false, lines: ['+mine'] });

  await app.message('A', 'Add more');
  tryout.write({ 'new.txt': 'mine\nagain\n' });
  await tryout.look();
  expect(await review.look(review.changeOf('A'))).toEqual({ isNew: true, lines: ['+more', '+again'] });
});

test('with several runs, each edit joins the nearest change', async () => {
  const app = await pending({
    A: { 'list.txt': lines({ 2: 'A' }) },
    B: { 'list.txt': lines({ 10: 'B' }), 'docs/b.md': 'b\n' },
  });
  const tryout = await tryOut(app, 'A', 'B');
  tryout.write({ 'list.txt': lines({ 2: 'A!', 4: 'near A', 8: 'near B', 10: 'B!' }), 'docs/a.md': 'a!\n', 'x/y': '' });
  expect(await tryout.look()).toMatchObject({ waiting: [], isOutdated: false });
  expect(app.filesOf('A')).toEqual(['list.txt', 'x/y']);
  expect(app.filesOf('B')).toEqual(['docs/a.md', 'docs/b.md', 'list.txt']);

  await app.land(['B']);
  expect(app.read('list.txt')).toBe(lines({ 8: 'near B', 10: 'B!' }));
  await app.land(['A']);
  expect(app.read('list.txt')).toBe(tryout.read('list.txt'));
});

test('an edit across two changes makes the later build on the earlier', async () => {
  const app = await pending({ A: { 'list.txt': lines({ 2: 'A' }) }, B: { 'list.txt': lines({ 5: 'B' }) } });
  const tryout = await tryOut(app, 'A', 'B');
  const edited = lines({ 2: 'w', 3: 'x', 4: 'y', 5: 'z' });
  tryout.write({ 'list.txt': edited });
  await tryout.look();
  expect(app.run('B').change.builtOn).toEqual([app.run('A').id]);
  await app.land(['A', 'B']);
  expect(app.read('list.txt')).toBe(edited);
});

test('deleting a file that the run never had joins its change', async () => {
  const app = await pending({ A: { 'a.txt': 'A\n' } });
  app.write({ 'since.txt': 'new\n' });
  const tryout = await tryOut(app, 'A');
  rmSync(`${tryout.dir}/since.txt`);
  expect(await tryout.look()).toMatchObject({ waiting: [] });
  expect(app.filesOf('A')).toEqual(['a.txt', 'since.txt']);
  expect(app.run('A').landing.warning).toContain('takes back work in since.txt');
});

test('a conflict is named with both of its sides, and opens nothing', async () => {
  const app = await pending({ A: { 'list.txt': lines({ 2: 'A' }) }, B: { 'list.txt': lines({ 2: 'B' }) } });
  await expect(tryOut(app, 'A', 'B')).rejects.toThrow('“B” conflicts with “A” in list.txt');
  app.write({ 'list.txt': lines({ 2: 'mine' }) });
  await expect(tryOut(app, 'A')).rejects.toThrow('“A” conflicts with your folder in list.txt');
  expect((await app.command('tryout.list')).tryouts).toEqual([]);
});

test.for([
  ['keep', lines({ 2: 'mine', 10: 'later' })],
  ['drop', lines({ 2: 'again', 10: 'later' })],
])(
  'edits to lines that the resumed author changes too hold Land back until the user says %s',
  async ([how, landed]) => {
    const resumed = Promise.withResolvers<void>();
    const again = () => resumed.promise.then(() => writes('list.txt', lines({ 2: 'again', 10: 'later' })));
    const app = await pending({ A: { 'list.txt': lines({ 2: 'A' }) } }, { A: [again, 'done'] });
    const runId = app.run('A').id;
    const tryout = await tryOut(app, 'A');
    tryout.write({ 'before.txt': 'saved before the resume\n' });
    await app.command('run.message', { runId, text: 'Again' });
    tryout.write({ 'list.txt': lines({ 2: 'mine' }) });
    expect((await tryout.look()).waiting).toEqual([{ runId, paths: ['list.txt'], cause: 'busy' }]);
    resumed.resolve();
    await app.conversation.idle();

    await expect(app.land(['A'])).rejects.toThrow('your edits to list.txt have not joined “A”');
    await expect(tryout.act('update')).rejects.toThrow('your edits to list.txt are in the way');
    expect(await tryout.act('close')).toEqual({ unsaved: ['list.txt'] });
    expect(await tryout.look()).toMatchObject({ isOutdated: true, waiting: [{ cause: 'overlap' }] });

    await tryout.act('settle', { runId, how });
    await tryout.act('update');
    expect(await tryout.look()).toMatchObject({ isOutdated: false, waiting: [] });
    expect(tryout.read('list.txt')).toBe(landed);
    await app.land(['A']);
    expect([app.read('list.txt'), app.read('before.txt')]).toEqual([landed, 'saved before the resume\n']);
  },
);

test('edits outlast Discard and closing, and what would be deleted is named first', async () => {
  const app = await pending({ A: { 'a.txt': 'A\n' } });
  const tryout = await tryOut(app, 'A');
  tryout.write({ 'a.txt': 'mine\n', 'local.cfg': 'x\n', 'build/by-hand.js': '', 'dist/a.js': '' });
  await app.discard('A');
  expect((await app.command('archive.losses')).tryoutEdits).toEqual(['a.txt', 'build/', 'local.cfg']);
  expect(await tryout.act('close')).toEqual({ unsaved: ['build/', 'local.cfg'] });
  expect(await tryout.act('close', { force: true })).toEqual({ unsaved: [] });
  expect([existsSync(tryout.dir), app.engine.jobs(), app.run('A').landing.state]).toEqual([false, [], 'discarded']);
  await app.land(['A']);
  expect(app.read('a.txt')).toBe('mine\n');
});

test('an edit that has not joined outlasts a quit and housekeeping, and goes with its conversation', async () => {
  const app = await pending({ A: { 'a.txt': 'A\n' } });
  const tryout = await tryOut(app, 'A');
  await app.engine.close();
  tryout.write({ 'a.txt': 'saved while Muster was closed\n' });

  const engine = app.start();
  const again = drive(engine, app.conversation.info().id);
  await engine.recover();
  await again.command('disk.free', { dropUnlanded: false });
  await again.land(['A']);
  expect(app.read('a.txt')).toBe('saved while Muster was closed\n');

  await again.command('archive.delete');
  await engine.housekeeping.round();
  expect(existsSync(tryout.dir)).toBe(false);
});

test('looking at a tryout that has not changed leaves the store free for its upkeep', async () => {
  const app = await pending({ A: { 'a.txt': 'A\n' } });
  const tryout = await tryOut(app, 'A');
  const folder = app.conversation.project.folder();
  // Git reads a file again until the index is newer than it, so the first looks may still differ.
  await vi.waitFor(async () => {
    using reclaim = vi.spyOn(folder, 'reclaim');
    await tryout.look();
    expect(reclaim).not.toHaveBeenCalled();
  }, 20_000);
  tryout.write({ 'a.txt': 'B\n' });
  await tryout.look();
  expect(await folder.diff(app.run('A').change)).toContain('+B');
});

test('edits that cannot be saved hold Land back, and join once they can', async () => {
  const app = await pending({ A: { 'a.txt': 'A\n' } });
  const tryout = await tryOut(app, 'A');
  tryout.write({ 'a.txt': 'mine\n' });
  await app.command('terminal.stop', { terminalId: tryout.tryoutId });
  {
    using _full = vi.spyOn(app.engine.services.log, 'appendAll').mockImplementation(() => {
      throw new Error('The disk is full.');
    });
    await expect(app.land(['A'])).rejects.toThrow('The disk is full.');
    await app.conversation.idle();
    expect([app.read('a.txt'), (await tryout.look(false)).problem]).toEqual([null, expect.stringContaining('is full')]);
  }
  await app.land(['A']);
  expect([app.read('a.txt'), (await tryout.look()).problem]).toEqual(['mine\n', null]);
});

test("another process that lands the work takes in the edits of the window's tryout", async () => {
  const app = await pending({ A: { 'a.txt': 'A\n' } });
  const tryout = await tryOut(app, 'A');
  tryout.write({ 'a.txt': 'mine\n' });
  await drive(app.start(), app.conversation.info().id).land(['A']);
  expect(app.read('a.txt')).toBe('mine\n');
  await tryout.look();
  expect(app.run('A').landing.state).toBe('landed');
});

test('an update that a crash cut short is finished, and is not taken for edits', async () => {
  const app = await pending({ A: { 'a.txt': 'A\n' } });
  const tryout = await tryOut(app, 'A');
  const { change } = app.run('A');
  const { results } = app.conversation.tryouts.get(tryout.tryoutId);
  app.write({ 'since.txt': 'new\n' });
  const folder = app.conversation.project.folder();
  const { tree } = await folder.merge(await folder.snapshot(), change);
  await app.act(() => app.journal.append({ type: 'tryout_updating', tryoutId: tryout.tryoutId, tree, results }));
  tryout.write({ 'since.txt': 'new\n' });

  await tryout.look();
  expect(app.journal.events.at(-1)).toMatchObject({ type: 'tryout_updated', isWritten: true });
  expect(app.run('A').change).toBe(change);
});

test("what the set-up command writes is in the tryout, and is nobody's edit", async () => {
  const app = await pending({ A: { 'a.txt': 'A\n' } });
  app.setProject('setupCommand', 'echo made > generated.txt');
  const tryout = await tryOut(app, 'A');
  await tryout.act('update');
  await tryout.look();
  expect([tryout.read('generated.txt'), app.filesOf('A')]).toEqual(['made\n', ['a.txt']]);
});
