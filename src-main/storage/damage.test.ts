import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, onTestFinished, test } from 'vitest';
import { Log } from './log';

const PAGE = 4096;

function newHome() {
  const home = fs.mkdtempSync(join(tmpdir(), 'muster-damage-'));
  onTestFinished(() => fs.rmSync(home, { recursive: true, force: true }));
  return { home, path: join(home, 'muster.db') };
}

function addMessages(log: Log, id: string, text: string, count: number) {
  const entry = {
    id,
    title: text.slice(0, 20),
    project: '/p',
    scratch: false,
    branch: null,
    model: null,
    pinned: false,
    archived: false,
  };
  if (!log.conversation(id)) log.addConversation({ ...entry, mode: 'read-only', status: 'idle', updatedAt: 1 });
  log.appendAll(id, Array(count).fill({ type: 'message', runId: null, origin: 'user', text }));
}

function filled() {
  const made = newHome();
  using log = new Log(made.home);
  addMessages(log, 'a', 'some words '.repeat(20), 60);
  return made;
}

const allBytes = (home: string) =>
  Buffer.concat(fs.globSync(join(home, 'muster.db{,-wal}')).map((file) => fs.readFileSync(file)));

test('whichever page of a database is zeroed, the file is named and left as it is', () => {
  const { home, path } = filled();
  const sound = fs.readFileSync(path);
  for (let start = 0; start < sound.length; start += PAGE) {
    const damaged = Buffer.from(sound).fill(0, start, start + PAGE);
    if (damaged.equals(sound)) continue;
    fs.writeFileSync(path, damaged);
    fs.utimesSync(path, start, start);
    expect(() => new Log(home), `page at ${start}`).toThrow(/muster\.db cannot be opened.*Restore it/);
    expect(fs.readFileSync(path).equals(damaged)).toBe(true);
  }
  fs.truncateSync(path);
  expect(() => new Log(home)).toThrow(/muster\.db cannot be opened.*emptied/);
  fs.rmSync(path);
  using afresh = new Log(home);
  expect(afresh.conversations()).toEqual([]);
});

test('damage that shows while the database is open is named, and ends all writing', () => {
  const { home, path } = filled();
  const log = new Log(home);
  log.updateConversation('a', { pinned: true });
  const damaged = fs.readFileSync(path);
  for (let at = 0; (at = damaged.indexOf('"origin"', at)) > 0;)
    damaged.fill(0, at - (at % PAGE), at - (at % PAGE) + PAGE);
  fs.writeFileSync(path, damaged);
  expect(() => log.events('a', 0)).toThrow(/muster\.db is damaged.*restore it/);
  expect(() => log.updateConversation('a', { pinned: false })).toThrow(/muster\.db is damaged/);
  log[Symbol.dispose]();
  expect(() => new Log(home)).toThrow(/muster\.db cannot be opened/);
  expect(fs.readFileSync(path).equals(damaged)).toBe(true);
});

test.each([
  ['small', 0],
  ['large', 17_000_000],
  ["large, and an earlier release's", 17_000_000],
])("a deleted conversation's text leaves a database that is %s, which shrinks", async (kind, otherBytes) => {
  const { home, path } = filled();
  if (kind.includes('earlier')) {
    using database = new DatabaseSync(path);
    database.exec('PRAGMA auto_vacuum = NONE; VACUUM');
  }
  using log = new Log(home);
  log.saveOutput('a', null, 'x'.repeat(otherBytes));
  for (let round = 0; round < 5; round++) {
    addMessages(log, 'b', 'zqjzqj is the password', 20);
    addMessages(log, 'a', 'more words', 20);
  }
  log.saveOutput('b', null, 'zqjzqj'.repeat(500_000));
  log.deleteConversation('b');
  expect(await log.scrub(false)).toBe(!kind.includes('earlier'));
  expect(await log.scrub(true)).toBe(true);
  expect(allBytes(home).includes('zqj')).toBe(false);
  expect(allBytes(home).length).toBeLessThan(otherBytes * 1.01 + 300_000);
  expect(log.search('more words')).toMatchObject([{ conversationId: 'a' }]);
});
