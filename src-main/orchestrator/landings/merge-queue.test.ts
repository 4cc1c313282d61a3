import { chmodSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { Store } from '../../worktrees/store/store';
import { lines } from '../../worktrees/testing/world';
import { delegates, harness, runs, writes } from '../testing/harness';
import { queued } from '../testing/queued';

const numbered = (count: number) => Array.from({ length: count }, (_, at) => `n${at}`);

test('16 good changes take two verify runs, show their places, and each have their own undo', async () => {
  const names = numbered(15);
  const h = await queued(names);
  expect(names.map((name) => h.run(name).queue.place)).toEqual(names.map((_, at) => at + 1));
  await h.command('run.stop', { runId: h.run('n0').id });
  expect([h.run('n0').queue, h.run('n1').queue.place]).toEqual([undefined, 1]);
  const convoy = h.until(() => h.run('n1').convoy);
  await h.drain();
  expect(await convoy).toEqual(names.slice(1).map((name) => h.run(name).id));
  expect(h.verifies()).toBe(2);
  expect(h.run('n1').landing.verification.tree).toBe(await h.conversation.project.folder().snapshot());
  await h.undo('n7');
  expect(names.filter((name) => h.read(name) === null)).toEqual(['n0', 'n7']);
});

test('a failure that does not repeat lands the change, and the main agent hears of it', async () => {
  const h = await queued([], { onVerify: (count) => count !== 1 });
  await h.drain();
  expect(h.run('lead')).toMatchObject({ returned: { verify: 0 }, landing: { verification: { flaky: true } } });
  expect(h.mainText()).toMatch(/Landing: landed\. The result was not repeatable[^]*error: 500/);
});

test('a run that waits to land holds no permit', async () => {
  const h = await harness(
    { main: [delegates([{ goal: 'a' }, { goal: 'b' }]), 'done'], '*': [({ first }) => writes(first, ''), 'ok'] },
    { settings: { delegation: { maxConcurrent: 1 }, landing: { verifyCommand: 'sleep 600' } } },
  );
  await h.send();
  await h.until(() => h.run('b')?.queue);
  expect(h.run('a').landing.state).toBe('pending');
  await h.stop();
});

test('with no verify command, waiting changes share one write, and nothing looks at the whole project', async () => {
  const names = numbered(8);
  const edits = Object.fromEntries(names.map((name) => [name, writes(`src/${name}`, name)]));
  const h = await queued(names, { test: null, edits, files: { 'src/n0': 'old' } });
  const git = vi.spyOn(Store.prototype, 'git');
  await h.drain();
  expect(git.mock.calls.map(([[name]]) => name).filter((name) => !['diff-tree', 'cat-file'].includes(name))).toEqual(
    [],
  );
  git.mockRestore();
  expect(h.journal.all('applied').map(({ entries }) => entries.length)).toEqual([1, 8]);
  expect(h.run('n0').landing).toEqual({ state: 'landed', applied: expect.anything(), inProject: true });
  await h.undo('n0');
  expect([h.read('src/n0'), h.read('src/n1')]).toEqual(['old', 'n1']);
});

test('a shared write merges with each other and with what the user saved meanwhile', async () => {
  const edits = { a: writes('f', lines({ 1: 'a' })), b: writes('f', lines({ 9: 'b' })), c: writes('g', 'c') };
  const h = await queued(['a', 'b', 'c'], { test: null, edits, files: { f: lines(), g: 'g' } });
  h.write({ f: lines({ 5: 'mine' }), g: 'mine' });
  await h.drain();
  expect([h.read('f'), h.read('g')]).toEqual([lines({ 1: 'a', 5: 'mine', 9: 'b' }), 'mine']);
  expect(h.states()).toEqual(['landed', 'landed', 'conflict']);
});

test('a shared write does not leave a new file in a folder that another change renames', async () => {
  const edits = { a: runs('mv src lib'), b: writes('src/new', 'new') };
  const h = await queued(['a', 'b'], { test: null, edits, files: { 'src/f': lines() } });
  await h.drain();
  expect(h.contents()).toEqual({ lead: 'lead', 'lib/f': lines(), 'lib/new': 'new' });
});

test('a private file that one change renames stays private beside another change’s new file', async () => {
  const edits = { a: runs('rm old.key; echo rotated > new.key'), b: writes('other.key', 'b') };
  const h = await queued(['a', 'b'], { test: null, edits, files: { 'old.key': lines() } });
  h.machine.asUser(() => chmodSync(join(h.dir, 'old.key'), 0o600));
  await h.drain();
  expect(statSync(join(h.dir, 'new.key')).mode & 0o777).toBe(0o600);
});

test('a change that waits for the user, or cannot be written, keeps back no other', async () => {
  const edits = { a: writes('.gitmodules', ''), b: writes('out.log', 'b') };
  const h = await queued(['a', 'b', 'c'], { test: null, edits, files: { '.gitignore': '*.log\n' } });
  h.write({ 'out.log': 'mine' });
  await h.drain();
  expect([h.states(), h.read('out.log')]).toEqual([['pending', 'conflict', 'landed'], 'mine']);
});
