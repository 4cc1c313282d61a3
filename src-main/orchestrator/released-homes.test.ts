import { execFileSync } from 'node:child_process';
import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { version } from '../../package.json';
import { lines, read } from '../worktrees/testing/world';
import { exportJson } from './conversation/export';
import { delegates, drive, harness, reportCount, runs, writes } from './testing/harness';

// Each archive holds the home and the project that one release left. Never change or remove one.
// To add this version's: ADD_RELEASED_HOME=1 npm run test:unit -- released-homes
const FIXTURES = join(import.meta.dirname, 'fixtures');
const tar = (cwd, ...args) => execFileSync('tar', args, { cwd });

async function addReleasedHome() {
  const tasks = ['landed', 'pending', 'failed'].map((goal) => ({ goal, agent: 'helper' }));
  const h = await harness(
    {
      main: [{ thinking: 'Three parts.', ...delegates(tasks) }, 'The first answer.'],
      landed: [writes('f.txt', lines({ 1: 'landed' })), 'Changed line one.'],
      pending: [runs('echo waiting > new.txt; seq 1 9000'), 'Added a file.'],
      failed: [{ status: 400, error: 'refused' }],
      '*': ['A considered view.'],
    },
    { files: { 'f.txt': lines() }, settings: { mode: 'work-along', delegation: { maxConcurrent: 3 } } },
  );
  writeFileSync(
    join(h.home, 'agent/agents/helper.md'),
    '---\ndescription: Made by a user.\ntools: write, terminal\n---\nHelp.',
  );
  h.setProject('subagentTerminal', true);
  await h.turn('The first question.', { uploads: [{ name: 'notes.txt', data: btoa('attached words') }] });
  await h.land(['landed']);
  await h.turn('/collaborate The second question.');
  h.conversation.update({ pinned: true });
  await h.engine.close();
  tar(
    h.machine.top,
    '-czf',
    join(FIXTURES, `home-${version}.tar.gz`),
    '--owner=0',
    '--group=0',
    '--numeric-owner',
    'app-home',
    'project',
  );
}

test('this version has left a home for later ones to open', async () => {
  if (process.env.ADD_RELEASED_HOME) await addReleasedHome();
  expect(readdirSync(FIXTURES)).toContain(`home-${version}.tar.gz`);
});

/** Puts an archive's home and project in place of the harness's own, and launches. */
async function launchOn(archive) {
  const h = await harness(() => 'Still here.');
  await h.engine.close();
  h.machine.asUser(() => {
    for (const folder of [h.home, h.dir]) rmSync(folder, { recursive: true });
    tar(h.machine.top, '-xzf', join(FIXTURES, archive));
  });
  const engine = h.start();
  await engine.recover();
  return { h, engine };
}

const RELEASED = readdirSync(FIXTURES).filter((name) => /^home-[\d.]+\.tar\.gz$/.test(name));

test.each(RELEASED)('%s opens whole, and its work can still land and be undone', async (archive) => {
  const { h, engine } = await launchOn(archive);
  const { log, settings, agents } = engine.services;

  expect(settings.require()).toMatchObject({ mode: 'work-along', delegation: { maxConcurrent: 3 } });
  expect(agents.find(null, 'helper')).toMatchObject({
    prompt: 'Help.',
    tools: expect.arrayContaining(['edit_file', 'terminal']),
  });
  expect(log.conversations()).toMatchObject([{ title: 'The first question.', pinned: true, status: 'review' }]);
  expect(log.search('line one')).toHaveLength(1);
  const old = drive(engine, log.conversations()[0].id);
  expect(old.all().slice(0, 3)).toMatchObject([
    { state: 'completed', summary: 'Changed line one.', landing: { state: 'landed' } },
    { state: 'completed', landing: { state: 'pending' }, evidence: { commands: [{ exitCode: 0 }] } },
    { state: 'failed', reason: expect.stringContaining('refused') },
  ]);
  expect(exportJson(old.journal, old.conversation.info())).toContain('\\n4500\\n');

  await engine.relocate(old.conversation, h.dir);
  await old.land(['pending']);
  await old.undo('landed');
  expect([read(h.dir, 'new.txt'), read(h.dir, 'f.txt')]).toEqual(['waiting\n', lines()]);

  settings.set(['providers', 'local', 'baseUrl'], h.server.url);
  await old.turn('A new question.');
  expect(h.mainText()).toMatch(/attached words[^]*The first answer[^]*A considered view[^]*A new question/);
  expect(reportCount(h.mainText(), old.run('pending').id)).toBe(1);
});

// This home was made by commit 21f7dfd, through its own test harness, in Work Along. In the first turn five subagents
// each changed one file. The user landed two, saved b.txt so that a third conflicted, and discarded a follow-up.
// In the second turn the main agent edited main.txt, ran `echo report > report.txt && rm old.txt`, and had a subagent
// edit main.txt too, which the user landed. Last, the store was made to land d.txt with nothing logged or acknowledged,
// as a crash at that moment leaves it.
async function launchOnLandings() {
  const { h, engine } = await launchOn('home-0.1.0-landings.tar.gz');
  const old = drive(engine, engine.services.log.conversations()[0].id);
  await engine.relocate(old.conversation, h.dir);
  await engine.recover();
  const states = () => Object.fromEntries(old.all().map(({ goal, landing }) => [goal, landing.state]));
  const opened = {
    'a.txt': lines({ 1: 'landed' }),
    'b.txt': lines({ 1: 'mine' }),
    'c.txt': lines({ 1: 'first' }),
    'd.txt': lines({ 1: 'unacknowledged' }),
    'main.txt': lines({ 1: 'by the main agent', 9: 'by its subagent' }),
    'report.txt': 'report\n',
  };
  return { h, old, states, opened };
}

test('every kind of landing that version 0.1.0 left opens in its state', async () => {
  const { h, states, opened } = await launchOnLandings();
  expect(h.contents()).toEqual(opened);
  expect(states()).toEqual({
    landed: 'landed',
    pending: 'pending',
    conflicting: 'conflict',
    'followed up': 'landed',
    unacknowledged: 'landed',
    'of the second turn': 'landed',
  });
  expect(readdirSync(join(h.home, 'stores/journal'))).toEqual([]);
});

test('a turn that version 0.1.0 left can be undone and redone', async () => {
  const { h, old, opened } = await launchOnLandings();
  await old.undoTurn();
  expect(h.contents()).toEqual({ ...opened, 'main.txt': lines(), 'report.txt': undefined, 'old.txt': 'old\n' });
  await old.redoTurn();
  expect(h.contents()).toEqual(opened);
});

test('every kind of landing that version 0.1.0 left can still be landed, undone and redone', async () => {
  const { h, old, states, opened } = await launchOnLandings();
  await old.land(['pending']);
  await old.land(['conflicting'], { side: 'user' });
  const all = { ...opened, 'new.txt': 'waiting\n', 'b.txt': lines({ 1: 'mine', 9: 'theirs too' }) };
  expect(h.contents()).toEqual(all);
  for (const [goal, path, before] of [
    ['landed', 'a.txt', lines()],
    ['conflicting', 'b.txt', opened['b.txt']],
    ['followed up', 'c.txt', lines()],
    ['unacknowledged', 'd.txt', lines()],
    ['pending', 'new.txt', undefined],
  ]) {
    await old.undo(goal);
    expect([states()[goal], h.contents()]).toEqual(['undone', { ...all, [path]: before }]);
    await old.undo(goal, { redo: true });
    expect([states()[goal], h.contents()]).toEqual(['landed', all]);
  }
});

test('a follow-up that was discarded in version 0.1.0 can still land, also after an undo and a redo', async () => {
  const { h, old } = await launchOnLandings();
  await old.undo('followed up');
  await old.undo('followed up', { redo: true });
  await old.land(['followed up']);
  expect(h.read('c.txt')).toBe(lines({ 1: 'first', 9: 'second' }));
});

test("search in an older home no longer finds the prompts to a strategy's roles", async () => {
  const { engine } = await launchOn(RELEASED[0]);
  const { log } = engine.services;
  expect(log.search('The question: second')).toEqual([]);
  expect(log.search('second question')).toMatchObject([{ runId: null }]);
  expect(log.search('considered view')).toHaveLength(1);
});
