import { expect, test } from 'vitest';
import { pathsOf, redoable } from '../../../../src-shared/log/record';
import { parseCommand } from '../../../cli/arguments';
import { landOrUndo, listLandings } from '../../../cli/landings';
import { openDoor } from '../../../commands/door';
import { freeDisk } from '../../projects/disk';
import { delegates, goalOf, harness, isMain, runs, textOf, writes } from '../../testing/harness';
import { queued } from '../../testing/queued';

const text = (replaced: Record<number, string> = {}) =>
  Array.from({ length: 20 }, (_, at) => `${replaced[at + 1] ?? `line ${at + 1}`}\n`).join('');
const TOP = { path: 'f', hunks: [{ oldStart: 1, oldLines: 4, newStart: 1, newLines: 4 }] };
const WORK = { f: text({ 1: 'top', 20: 'end' }), 'src/a': 'a', 'src/b': 'b' };
const writesAll = (files: object) => ({ calls: Object.entries(files).flatMap(([path, to]) => writes(path, to).calls) });

/** Leaves the work of the run `a` pending. */
async function pending({ a = [writesAll(WORK), 'ok'], verify = null, ...scripts } = {}) {
  const h = await harness(
    { main: [delegates([{ goal: 'a' }]), 'done'], a, ...scripts },
    { files: { f: text() }, settings: { mode: 'work-along', landing: { verifyCommand: verify } } },
  );
  h.setProject('subagentTerminal', true);
  await h.turn();
  const selectionOf = (files, { change } = h.run('a')) => ({
    change: { base: change.base, result: change.result },
    files: files.map((file) => (typeof file === 'string' ? { path: file } : file)),
  });
  return {
    ...h,
    selectionOf,
    landPart: (files, rest = {}, run = h.run('a')) =>
      h.finish('landing.landSelected', { runId: run.id, selection: selectionOf(files, run), ...rest }),
    /** The state of the run's landing, and the files of its change. */
    waiting: () => [h.run('a').landing.state, ...pathsOf(h.run('a').change.files)],
    async muster(...args: string[]) {
      const said = [];
      const { signal } = new AbortController();
      const console = { out: (line) => said.push(line), err: (line) => said.push(line), signal, overdue: signal };
      const command = parseCommand([...args, '--cwd', h.dir]);
      const code = await (args[0] === 'land' ? landOrUndo : listLandings)(openDoor(h.engine), command, console);
      return { code, said: said.join('') };
    },
  };
}

test('a change lands in parts, and the main agent hears of each', async () => {
  const h = await pending();
  const stale = h.selectionOf(['src/b']);
  await h.landPart([TOP, 'src/a']);
  expect([h.contents(), h.waiting()]).toEqual([{ f: text({ 1: 'top' }), 'src/a': 'a' }, ['pending', 'f', 'src/b']]);
  await expect(h.command('landing.landSelected', { runId: h.run('a').id, selection: stale })).rejects.toThrow(
    'the work of “a” has changed since you selected',
  );
  await h.turn('And now?');
  expect(h.mainText()).toMatch(
    /landed part of the work of run \w+ \(\w+\): f \(in part\), src\/a\. The rest, in f, src\/b, has not/,
  );

  h.write({ f: text({ 1: 'mine now' }) });
  await freeDisk(h.engine, false);
  await h.landPart(['f', 'src/b']);
  expect([h.run('a').landing.state, h.read('f')]).toEqual(['landed', text({ 1: 'mine now', 20: 'end' })]);
});

test('an undone part waits with the rest again, and Redo takes it out of the rest', async () => {
  const h = await pending();
  const whole = h.run('a').change;
  await h.landPart([TOP]);
  await h.landPart(['src/a']);
  await h.undo('a', { entryId: h.run('a').landed[1].id });
  expect([h.contents(), h.waiting()]).toEqual([{ f: text({ 1: 'top' }) }, ['pending', 'f', 'src/a', 'src/b']]);
  await h.undoTurn();
  expect([h.contents(), h.run('a').change, h.run('a').landed]).toEqual([{ f: text() }, whole, []]);
  await freeDisk(h.engine, false);
  await h.undo('a', { redo: true });
  await h.redoTurn();
  expect([h.contents(), h.waiting()]).toEqual([{ f: text({ 1: 'top' }), 'src/a': 'a' }, ['pending', 'f', 'src/b']]);

  await h.undo('a', { entryId: h.run('a').landed[1].id });
  await h.landPart(['src/b']);
  expect(redoable(h.journal.record, { runId: h.run('a').id })).toBeUndefined();
  await h.land(['a']);
  await h.undo('a');
  expect([h.contents(), h.run('a').landing.state, h.run('a').change]).toEqual([{ f: text() }, 'undone', whole]);
  await h.undo('a', { redo: true });
  expect([h.contents(), h.run('a').landing.state]).toEqual([WORK, 'landed']);
});

test('a discarded rest stays discarded while parts of it land, and can still land whole', async () => {
  const h = await pending();
  await h.landPart(['src/a']);
  await h.discard('a');
  await h.landPart(['src/b']);
  expect(h.run('a').landing).toMatchObject({
    state: 'landed',
    note: expect.stringContaining('rest, in f, was discarded'),
  });
  await h.land(['a']);
  expect(h.contents()).toEqual(WORK);
});

test('the author reworks only the rest, and is told what has landed', async () => {
  const h = await pending({ a: [writesAll(WORK), 'ok', writes('src/b', 'better'), 'ok'] });
  await h.landPart([TOP, 'src/a']);
  await h.message('a', 'Improve b');
  expect(textOf(h.requestsOf('a').at(-1))).toContain('the user has landed part of your work: f (in part), src/a.');
  expect(h.waiting()).toEqual(['pending', 'f', 'src/b']);
  await h.undo('a');
  await h.land(['a']);
  expect(h.contents()).toEqual({ ...WORK, 'src/b': 'better' });
});

test('a part is verified by itself, and its failure is neither the whole’s nor the author’s', async () => {
  const h = await pending({ verify: 'test ! -e src/a || test -e src/b || { echo a needs b; false; }' });
  const { id, landing, change } = h.run('a');
  const failed = await h.muster('land', id, '--only', 'src/a');
  expect(failed).toEqual({
    code: 1,
    said: expect.stringMatching(/part fails verify by itself.*\nSelected: src\/a[^]*a needs b/),
  });
  expect(h.run('a')).toMatchObject({ change, landing: { state: 'pending', verification: landing.verification } });
  expect([h.contents(), h.requestsOf('a').length]).toEqual([{ f: text() }, 2]);

  expect(await h.muster('land', id, '--only', './src/')).toEqual({
    code: 0,
    said: expect.stringContaining('Landed so far: src/a, src/b.\nThe rest, in f, is pending'),
  });
  expect(h.run('a').landing.selected.verification.tree).toBe(await h.conversation.project.folder().snapshot());
  expect(JSON.parse((await h.muster('landings', '--json')).said).landings).toMatchObject([
    { landing: 'pending', files: ['f'], landedFiles: ['src/a', 'src/b'], selected: { verify: { outcome: 'passed' } } },
  ]);
  expect(await h.muster('land', id, '--only', 'f', '--only', 'sr')).toEqual({
    code: 1,
    said: expect.stringContaining('no change to land in "sr". It has f.'),
  });
});

test('a part that conflicts stays with the user, who can take a side for that part alone', async () => {
  const h = await pending();
  h.write({ f: text({ 1: 'mine' }) });
  await h.landPart([TOP]);
  expect(h.run('a').landing).toMatchObject({ state: 'pending', selected: { state: 'conflict', conflicts: ['f'] } });
  expect(h.requestsOf('a')).toHaveLength(2);
  await h.landPart([TOP], { side: 'user' });
  await h.land(['a']);
  expect(h.contents()).toEqual({ ...WORK, f: text({ 1: 'mine', 20: 'end' }) });
});

test('the clean files of a conflict land, and the author then settles only the rest', async () => {
  const gives = 'I cannot.';
  const h = await pending({ a: [writesAll(WORK), 'ok', gives, gives, writes('f', text({ 1: 'both' })), 'ok'] });
  h.write({ f: text({ 1: 'mine' }) });
  await h.land(['a']);
  await h.landPart(['src/a']);
  expect(h.waiting()).toEqual(['conflict', 'f', 'src/b']);
  await h.message('a', 'Settle it');
  expect(h.waiting()).toEqual(['pending', 'f', 'src/b']);
});

test('a warning of taken-back work follows its file into the rest, and back after an undo', async () => {
  const h = await pending({ a: ['ok', runs('git checkout -q -- f; echo a > a; echo b > b'), 'ok'] });
  h.write({ f: text({ 5: 'mine' }) });
  await h.message('a', 'Go on');
  const { warning } = h.run('a').landing;
  expect(warning).toContain('takes back work in f');
  await h.landPart(['a']);
  expect(h.run('a').landing.warning).toBe(warning);
  await h.landPart(['f']);
  expect([h.read('f'), h.run('a').landing.warning]).toEqual([text(), undefined]);
  await h.undo('a');
  expect([h.read('f'), h.run('a').landing.warning]).toEqual([text({ 5: 'mine' }), warning]);
});

test('work that built on a run waits for all of it, and is held when the rest is discarded', async () => {
  const h = await pending({
    main: [
      delegates([
        { id: 'a', goal: 'a' },
        { goal: 'b', after: ['a'] },
      ]),
      'done',
    ],
    b: [writesAll({ x: 'x', y: 'y' }), 'ok'],
  });
  await h.land(['b']);
  await h.landPart(['src/a']);
  await expect(h.landPart(['x'], {}, h.run('b'))).rejects.toThrow('built on “a”, not all of which has landed');
  await h.discard('a');
  expect([h.run('b').landing.note, h.read('x')]).toEqual(['Held: it built on “a”, part of which was discarded.', null]);
});

test('part of an attempt picks it, and another attempt takes the place of all of it', async () => {
  const names = ['x', 'y'];
  const h = await harness(
    (request) => {
      if (isMain(request)) return request.step ? 'done' : delegates([{ goal: 'try', attempts: 2 }]);
      if (goalOf(request) !== 'try')
        return JSON.stringify({
          ranking: h
            .all()
            .slice(0, 2)
            .map(({ id }) => id),
        });
      const name = request.step ? '' : names.shift();
      return name ? writesAll({ [`${name}1`]: '', [`${name}2`]: '' }) : 'ok';
    },
    { files: { f: '' }, settings: { mode: 'work-along' } },
  );
  h.setProject('subagentTerminal', false);
  await h.turn();
  for (const { id, change } of h.all().slice(0, 2)) {
    const selection = { change: { base: change.base, result: change.result }, files: [{ path: change.files[0].path }] };
    await h.finish('landing.landSelected', { runId: id, selection });
    expect(Object.keys(h.contents())).toEqual(['f', change.files[0].path]);
  }
  expect(h.all()[0]).toMatchObject({ landing: { state: 'undone' }, change: { files: { length: 2 } } });
  expect(h.all()[1].landed).toHaveLength(1);
});

test('Discard takes a change out of a Land all that is being verified, and the others land', async () => {
  const h = await queued(['a', 'b'], { mode: 'work-along' });
  const landing = h.land(['lead', 'a', 'b']);
  await h.until(() => h.run('a').convoy?.length === 3);
  await expect(h.command('run.message', { runId: h.run('a').id, text: 'More' })).rejects.toThrow('“a” is landing now.');
  await h.command('landing.discard', { runId: h.run('a').id });
  h.open();
  await landing;
  expect([h.states(), h.read('a'), h.read('b')]).toEqual([['discarded', 'landed'], null, 'b']);
});

test('Stop during the verify of a part lands nothing, and a part that is landed anyway stays marked unverified', async () => {
  const h = await pending();
  const { change } = h.run('a');
  h.set('landing.verifyCommand', 'sleep 600');
  const stopped = expect(h.landPart(['src/a'])).rejects.toThrow();
  await h.until(() => h.run('a').verifying);
  await h.stop();
  await stopped;
  expect([h.contents(), h.run('a').change, h.run('a').activity]).toEqual([{ f: text() }, change, null]);
  await h.landPart(['src/a'], { anyway: true });
  await h.discard('a');
  expect([h.read('src/a'), h.run('a').landing]).toMatchObject(['a', { state: 'landed', unverified: true }]);
});
