import { renameSync } from 'node:fs';
import { expect, test } from 'vitest';
import { gate } from '../../../e2e/model-server/server';
import { lines, read } from '../../worktrees/testing/world';
import { diskUsage, freeDisk } from '../projects/disk';
import { call, delegates, harness, newChat, runs, writes } from '../testing/harness';

const main = (...names) => [delegates(names.map((goal) => ({ goal }))), 'done'];
const files = { 'f.txt': lines() };
const edits = (replaced) => writes('f.txt', lines(replaced));

async function reviewed(script, options = {}) {
  const h = await harness(script, { files, ...options, settings: { mode: 'work-along', ...options['settings'] } });
  h.setProject('subagentTerminal', true);
  await h.turn();
  return h;
}

test('in Work Along work waits for review, and the main agent is told of each Land, Discard and Undo', async () => {
  const h = await reviewed({ main: main('a', 'b'), a: [edits({ 1: 'A' }), 'ok'], b: [writes('b.txt', 'b'), 'ok'] });
  expect(h.mainText()).toContain('Landing: pending');
  expect([h.contents(), h.conversation.info().status]).toEqual([files, 'review']);
  h.write({ 'f.txt': lines({ 9: 'user' }) });
  await h.land(['a']);
  expect(h.read('f.txt')).toBe(lines({ 1: 'A', 9: 'user' }));
  await expect(h.land(['a'])).rejects.toThrow('already landed');
  await h.discard('b');
  await h.undo('a');
  expect(h.contents()).toEqual({ 'f.txt': lines({ 9: 'user' }) });
  expect(h.requestsOf('main')).toHaveLength(2);
  await h.turn('what now?');
  expect(h.mainText()).toMatch(/f\.txt is now landed[^]*b\.txt is now discarded[^]*f\.txt is now undone/);
});

test('work in a scratch folder lands without review', async () => {
  const h = await harness(
    { main: [delegates([{ goal: 'a', tools: ['write'] }]), 'done'], a: [writes('note.md', 'hi'), 'ok'] },
    { settings: { mode: 'work-along' } },
  );
  const scratch = newChat(h.engine, null);
  await scratch.turn();
  expect(read(scratch.conversation.info().project, 'note.md')).toBe('hi');
});

test('a conflict goes back to its author, who resolves it in the merged state, and that waits for review', async () => {
  const h = await reviewed({
    main: main('a'),
    a: [edits({ 5: 'agent' }), 'my summary', runs('cat f.txt'), edits({ 5: 'both' }), 'resolved'],
  });
  h.write({ 'f.txt': lines({ 5: 'user' }) });
  await h.land(['a']);
  expect(h.requestsOf('a')[2].last.text).toContain('conflict with others made meanwhile, in f.txt');
  expect(h.requestsOf('a')[3].results[0]).toMatch(/<<<<<<<[^]*user[^]*agent[^]*>>>>>>>/);
  expect(h.read('f.txt')).toBe(lines({ 5: 'user' }));
  expect(h.run('a').landing).toMatchObject({ state: 'pending', note: expect.stringMatching(/conflict.*resolved$/) });
  await h.land(['a']);
  expect(h.read('f.txt')).toBe(lines({ 5: 'both' }));
  expect(h.run('a')).toMatchObject({ state: 'completed', summary: 'my summary', landing: { state: 'landed' } });
  expect(h.requestsOf('main')).toHaveLength(2);
});

test.each([
  ['user', 'user'],
  ['subagent', 'agent'],
])('an author who leaves the markers gets two tries, and then the user can take a side: %s', async (side, line) => {
  const touch = runs('echo more >> f.txt');
  const h = await reviewed({ main: main('a'), a: [edits({ 1: 'clean', 5: 'agent' }), 'ok', touch, 'done', 'done'] });
  h.write({ 'f.txt': lines({ 5: 'user' }) });
  await h.land(['a']);
  expect(h.run('a')).toMatchObject({ returned: { conflict: 2 }, landing: { state: 'conflict', conflicts: ['f.txt'] } });
  expect(h.read('f.txt')).toBe(lines({ 5: 'user' }));
  await h.land(['a'], { side });
  expect(h.read('f.txt')).toBe(lines({ 1: 'clean', 5: line }));
});

test('two changes that pass alone and fail together are caught; the author hears once, and the user can land anyway', async () => {
  const verifyCommand = 'if [ -e a ] && [ -e b ]; then echo they-clash; false; fi';
  const h = await reviewed(
    { main: main('a', 'b'), a: [writes('a', 'a'), 'ok'], b: [writes('b', 'b'), 'ok'] },
    { settings: { landing: { verifyCommand } } },
  );
  await h.land(['a', 'b']);
  expect(h.run('a').landing).toMatchObject({ state: 'landed', verification: { outcome: 'passed' } });
  expect(h.run('b').landing).toMatchObject({
    state: 'verify_failed',
    verification: { output: expect.stringContaining('they-clash') },
  });
  expect(h.requestsOf('b')).toHaveLength(3);
  expect(h.read('b')).toBeNull();
  await h.land(['b'], { anyway: true });
  expect(h.read('b')).toBe('b');
});

test('an author who mends a failed check lands, and what the check wrote does not', async () => {
  const settings = { landing: { verifyCommand: 'touch litter; ! grep -q bug f.txt' } };
  const h = await harness(
    { main: main('a'), a: [edits({ 1: 'bug' }), 'ok', edits({ 1: 'fixed' }), 'mended'] },
    { files, settings },
  );
  await h.turn();
  expect(h.contents()).toEqual({ 'f.txt': lines({ 1: 'fixed' }) });
  expect(h.mainText()).toContain('verify command passed');
});

test('a check that already failed holds the work, and does not go back to the author', async () => {
  const h = await harness({ main: main('a'), a: [writes('a', 'a'), 'ok'] });
  h.setProject('landing', { verifyCommand: 'false' });
  await h.turn();
  expect(h.run('a').landing).toMatchObject({ state: 'verify_failed', verification: { outcome: 'already_failing' } });
  expect(h.read('a')).toBeNull();
  expect(h.requestsOf('a')).toHaveLength(2);
});

test("the set-up command runs in a new worktree, and what it writes is not the run's work", async () => {
  const h = await harness({ main: main('a'), a: [runs('cp generated copy'), 'ok'] });
  h.setProject('setupCommand', 'echo made > generated; cd /');
  await h.turn();
  expect(h.contents()).toEqual({ 'readme.md': 'hello\n', copy: 'made\n' });
});

test('two subagents that each add a dependency get a regenerated lock file, and the user is told to install', async () => {
  const manifest = (name, extra = {}) => `${JSON.stringify({ name, version: '1.0.0', ...extra }, null, 2)}\n`;
  const adds = (name) => [runs(`npm install --offline --package-lock-only ./libs/${name}`), 'ok'];
  const project = {
    'package.json': manifest('app'),
    'libs/a/package.json': manifest('a'),
    'libs/b/package.json': manifest('b'),
    '.gitignore': 'node_modules\n',
  };
  const h = await reviewed({ main: main('a', 'b'), a: adds('a'), b: adds('b') }, { files: project });
  await h.land(['a', 'b']);
  expect(h.run('b')).toMatchObject({
    returned: { conflict: 0 },
    landing: { state: 'landed', note: expect.stringMatching(/install/) },
  });
  expect(Object.keys(JSON.parse(h.read('package-lock.json')).packages[''].dependencies)).toEqual(['a', 'b']);
});

test('the work of a run that committed it and then failed is kept, does not land by itself, and can be landed', async () => {
  const commit = 'echo x > x && git add x && git -c user.name=a -c user.email=a@example.com commit -qm x';
  const h = await harness({ main: main('a'), a: [runs(commit), { status: 400, error: 'no' }] });
  await h.turn();
  expect(h.run('a')).toMatchObject({
    state: 'failed',
    landing: { state: 'pending' },
    evidence: { commands: [{ exitCode: 0 }] },
  });
  await h.land(['a']);
  expect(h.read('x')).toBe('x\n');
});

test('a report written to an ignored path lands, and other ignored output is named', async () => {
  const h = await harness(
    { main: main('a'), a: [writes('out/report.md', 'r'), runs('echo x > build.log'), 'ok'] },
    { files: { '.gitignore': 'out/\n*.log\n' } },
  );
  await h.turn();
  expect([h.read('out/report.md'), h.read('build.log')]).toEqual(['r', null]);
  expect(h.mainText()).toContain('left out as ignored: build.log');
  await h.undo('a');
  expect(h.read('out/report.md')).toBeNull();
});

test('Ask for changes resumes the run with its history and files, and the work waits for review again', async () => {
  const h = await reviewed({ main: main('a'), a: [writes('a', 'one'), 'ok', runs('cp a b'), 'added b'] });
  await h.message('a', 'copy it too');
  expect(h.run('a')).toMatchObject({ summary: expect.stringMatching(/added b$/), landing: { state: 'pending' } });
  expect(h.mainText()).toContain('added b');
  await h.land(['a']);
  expect(h.contents()).toEqual({ ...files, a: 'one', b: 'one' });
});

test('the main agent can read a pending diff, and land it with the approval of the user', async () => {
  const control = (action) => () => call('subagent_control', { action, runId: h.run('a').id });
  const h = await reviewed({
    main: [...main('a'), control('diff'), control('land'), 'landed'],
    a: [writes('a', 'news\n'), 'ok'],
  });
  await h.send('land it');
  await h.answer('once');
  await h.conversation.idle();
  expect(h.requestsOf('main')[3].results[0]).toContain('+news');
  expect(h.read('a')).toBe('news\n');
});

test("undoing a turn reverses landings and the main agent's edits, and keeps the user's from during and after it", async () => {
  const paused = gate();
  const edit = call('edit_file', { path: 'f.txt', oldText: 'line 1', newText: 'main' });
  const h = await harness(
    {
      main: [edit, { ...runs('echo t > by-shell; rm old'), hold: paused.promise }, ...main('a')],
      a: [runs("sed -i.bak 's/line 3/agent/' f.txt; rm f.txt.bak"), 'ok'],
    },
    { files: { ...files, old: 'old' } },
  );
  await h.send();
  await h.requested('main', 1);
  h.write({ 'f.txt': lines({ 1: 'main', 6: 'during' }), mine: 'mine' });
  paused.open();
  await h.conversation.idle();
  h.write({ 'f.txt': h.read('f.txt').replace('line 9', 'after') });
  expect(h.read('f.txt')).toBe(lines({ 1: 'main', 3: 'agent', 6: 'during', 9: 'after' }));

  const undo = () => h.undoTurn({ turnId: h.run('a').turnId });
  await undo();
  expect(h.contents()).toEqual({ 'f.txt': lines({ 6: 'during', 9: 'after' }), old: 'old', mine: 'mine' });
  expect(h.run('a').landing.state).toBe('undone');
  await expect(undo()).rejects.toThrow('no changes');
});

test("an undo that would lose the user's edit does nothing, and names the file", async () => {
  const h = await harness({ main: main('a'), a: [edits({ 5: 'agent' }), writes('other', 'x'), 'ok'] }, { files });
  await h.turn();
  h.write({ 'f.txt': lines({ 5: 'agent, improved' }) });
  await expect(h.undo('a')).rejects.toThrow('f.txt');
  expect(h.contents()).toEqual({ 'f.txt': lines({ 5: 'agent, improved' }), other: 'x' });
});

test('work still lands after the project has moved', async () => {
  const h = await reviewed({ main: main('a'), a: [writes('a', 'a'), 'ok'] });
  h.machine.asUser(() => renameSync(h.dir, `${h.dir}-moved`));
  await h.engine.relocate(h.conversation, `${h.dir}-moved`);
  await h.land(['a']);
  expect(read(`${h.dir}-moved`, 'a')).toBe('a');
});

test('freeing the disk keeps unlanded work and Undo, unless the user agrees to drop the work', async () => {
  const big = 'x'.repeat(200_000);
  const h = await reviewed(
    { main: main('a', 'b', 'c'), '*': [({ first }) => writes(first, first), 'ok'] },
    { files: { big } },
  );
  await h.land(['a']);
  const before = await diskUsage(h.engine);
  await freeDisk(h.engine, false);
  expect(before.unlanded).toBe(2);
  expect((await diskUsage(h.engine)).bytes).toBeLessThan(before.bytes - big.length);
  await h.land(['b']);
  await freeDisk(h.engine, true);
  await h.undo('a');
  expect([h.run('c').landing.state, h.contents()]).toEqual(['discarded', { big, b: 'b' }]);
});
