import { mkdtempSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, onTestFinished, test, vi } from 'vitest';
import { stampOf } from '../common/stamp';
import { tryLock } from './file-lock';
import { prepareHome } from './home';
import { Log } from './log';
import { SettingsFile } from './settings-file';

function newHome() {
  const top = mkdtempSync(join(tmpdir(), 'muster-storage-'));
  onTestFinished(() => rmSync(top, { recursive: true, force: true }));
  return prepareHome(join(top, 'home'));
}

const entry = {
  id: 'c',
  title: 't',
  project: '/p',
  scratch: false,
  branch: null,
  archived: false,
  mode: 'work-along',
  model: null,
  status: 'idle',
  updatedAt: 1,
  pinned: false,
};

test.skipIf(process.platform === 'win32')('only its owner can read the home', () => {
  expect(statSync(newHome()).mode & 0o777).toBe(0o700);
});

test('conversations and their events come back after a reopening', () => {
  const home = newHome();
  const logged = (() => {
    using log = new Log(home);
    log.addConversation(entry);
    return log.append('c', { type: 'message', runId: null, origin: 'user', text: "it's \0 😀 \ud800" });
  })();
  using log = new Log(home);
  expect(log.conversations()).toMatchObject([{ id: 'c', title: 't', scratch: false }]);
  expect(log.events('c', 0)).toEqual([logged]);
  expect(log.events('c', logged.seq)).toEqual([]);
});

test.each([
  [
    'from a newer release',
    'newer Muster',
    (path) => {
      using database = new DatabaseSync(path);
      database.exec('PRAGMA user_version = 999');
    },
  ],
  [
    'that is no database',
    'cannot be opened',
    (path) => writeFileSync(path, 'not a database, but long enough to be taken for the start of one'.repeat(9)),
  ],
  [
    'with a damaged schema',
    'cannot be opened',
    (path) => writeFileSync(path, readFileSync(path).fill(0xff, 100, 4096)),
  ],
])('a database %s is reported by name and left untouched', (_name, message, spoil) => {
  const home = newHome();
  const path = join(home, 'muster.db');
  new Log(home)[Symbol.dispose]();
  spoil(path);
  const before = readFileSync(path);
  expect(() => new Log(home)).toThrow(new RegExp(`muster\\.db.*${message}`));
  expect(readFileSync(path).equals(before)).toBe(true);
});

test('a lock has one holder at a time', () => {
  const path = join(newHome(), 'locks', 'x');
  const first = tryLock(path);
  expect(tryLock(path)).toBeNull();
  first[Symbol.dispose]();
  using second = tryLock(path);
  expect(second).not.toBeNull();
});

test('with no file, the settings are the defaults', () => {
  expect(new SettingsFile(newHome()).require()).toMatchObject({
    mode: 'work-along',
    delegation: {
      enabled: true,
      maxConcurrent: 5,
      maxDepth: 1,
      model: 'inherit',
      toolsets: 'inherit',
      maxRunsPerTurn: 200,
      maxSteps: 100,
      timeoutSeconds: 600,
      budgetTokens: null,
      budgetUsd: null,
    },
    landing: { verifyCommand: null },
    debate: { maxRounds: 2, timeLimitSeconds: 300, models: {} },
  });
});

test('reading the settings calls no listener, and a refresh takes in an outside edit once', () => {
  const home = newHome();
  const settings = new SettingsFile(home);
  const listener = vi.fn();
  settings.onChange(listener);
  const modes = () => [settings.current().mode, settings.require().mode, settings.state().settings.mode];
  writeFileSync(join(home, 'settings.json'), '{"mode": "read-only"}');
  expect(modes()).toEqual(['work-along', 'work-along', 'work-along']);
  expect(listener).not.toHaveBeenCalled();
  settings.refresh();
  settings.refresh();
  expect(modes()).toEqual(['read-only', 'read-only', 'read-only']);
  expect(listener).toHaveBeenCalledOnce();
});

test('saving a setting keeps unknown keys and outside edits, and refuses a wrong value', () => {
  const home = newHome();
  const path = join(home, 'settings.json');
  const settings = new SettingsFile(home);
  writeFileSync(path, '\ufeff{"future": 1,\r\n"delegation": {"maxDepth": 3, "later": true}}');
  settings.set(['projects', '/a.b/c', 'setupCommand'], 'make');
  settings.set(['delegation', 'maxDepth'], undefined);
  expect(() => settings.set(['delegation', 'maxConcurrent'], 0)).toThrow('delegation.maxConcurrent');
  expect(JSON.parse(readFileSync(path, 'utf8'))).toEqual({
    future: 1,
    delegation: { later: true },
    projects: { '/a.b/c': { setupCommand: 'make' } },
  });
});

test.skipIf(process.platform === 'win32')('settings are saved through a link whose target does not exist yet', () => {
  const home = newHome();
  const target = join(home, '../dotfiles/muster.json');
  symlinkSync('../dotfiles/muster.json', join(home, 'settings.json'));
  new SettingsFile(home).set(['theme'], 'dark');
  expect(readFileSync(target, 'utf8')).toBe('{\n  "theme": "dark"\n}\n');
  expect(statSync(target).mode & 0o777).toBe(0o600);
});

test.each([
  ['{"mode": "hands-off",}', 'JSON'],
  ['[]', 'one JSON object'],
  ['{"mode": "reckless"}', 'mode: '],
  ['{"delegation": {"maxConcurrent": "5"}}', 'delegation.maxConcurrent'],
  ['{"providers": {"x": {"kind": "openai-compatible"}}}', 'providers.x.baseUrl'],
])('%s is reported by name and never overwritten, and the last good values hold', (text, cause) => {
  const home = newHome();
  const path = join(home, 'settings.json');
  const settings = new SettingsFile(home);
  settings.set(['mode'], 'read-only');
  writeFileSync(path, text);
  expect(() => settings.set(['theme'], 'dark')).toThrow('settings.json');
  expect(() => settings.require()).toThrow(new RegExp(`settings\\.json cannot be read: .*${cause}`));
  expect([readFileSync(path, 'utf8'), settings.current().mode]).toEqual([text, 'read-only']);
});

test.each([
  [{ delegation: { budgetUSD: 5 } }, 'delegation.budgetUSD: not a setting. Write it as "budgetUsd": …'],
  [{ Sandbox: { network: false } }, 'Sandbox: not a setting. Write it as "sandbox": …'],
  [{ 'sandbox.network': false }, 'Write it as "sandbox": { "network": … }'],
  [{ max_concurrent: 2 }, 'Write it as "delegation": { "maxConcurrent": … }'],
  [
    { projects: { '/a': { verifyCommand: 'make' } } },
    'projects./a.verifyCommand: not a setting. Write it as "landing"',
  ],
  [{ providers: { a: { kind: 'openai', baseURL: 'http://localhost:1' } } }, 'Write it as "baseUrl"'],
  [{ providers: { a: { kind: 'openai', models: { m: { contextwindow: 1 } } } } }, 'Write it as "contextWindow"'],
])('a setting under a mistaken key is not passed over: %j', (json, message) => {
  const home = newHome();
  writeFileSync(join(home, 'settings.json'), JSON.stringify(json));
  expect(() => new SettingsFile(home).require()).toThrow(message);
});

test('names that the user chose, and keys that resemble no setting, are not taken for mistakes', () => {
  const home = newHome();
  const json = { models: [], mcpServers: { Model: { baseURL: 1 } }, providers: { BaseUrl: { kind: 'openai' } } };
  writeFileSync(join(home, 'settings.json'), JSON.stringify(json));
  expect(Object.keys(new SettingsFile(home).require().providers)).toEqual(['BaseUrl']);
});

test('a file that Windows PowerShell saved as UTF-16 is read', () => {
  const home = newHome();
  writeFileSync(join(home, 'settings.json'), '\ufeff{"projects": {"C:\\\\Zoë": {}}}', 'utf16le');
  expect(Object.keys(new SettingsFile(home).require().projects)).toEqual(['C:\\Zoë']);
});

test('a file that is not Unicode is reported, and never saved over with guessed letters', () => {
  const home = newHome();
  const bytes = Buffer.from('{"projects": {"/Zoë": {}}}', 'latin1');
  writeFileSync(join(home, 'settings.json'), bytes);
  expect(() => new SettingsFile(home).set(['theme'], 'dark')).toThrow('it must be saved as UTF-8');
  expect(readFileSync(join(home, 'settings.json'))).toEqual(bytes);
});

test('events that are appended together are stored all or not at all', () => {
  using log = new Log(newHome());
  log.addConversation(entry);
  const started = { type: 'main_started' };
  expect(() => log.appendAll('c', [started, { type: 'main_started', unwritable: 1n }])).toThrow('BigInt');
  expect(() => log.appendAll('gone', [started])).toThrow('could not be saved');
  expect(log.events('c', 0)).toEqual([]);
  expect(log.appendAll('c', [started, started])).toEqual(log.events('c', 0));
  expect(log.events('c', 0)).toHaveLength(2);
});

test('a database that only Muster has written to, however much, is not read whole at the next launch', async () => {
  const home = newHome();
  const path = join(home, 'muster.db');
  {
    using log = new Log(home);
    log.addConversation(entry);
    for (let left = 12; left > 0; left--) log.saveOutput('c', null, 'x'.repeat(1_000_000));
    await log.sync();
    expect(statSync(path).size).toBeGreaterThan(4_000_000);
  }
  expect(readFileSync(`${path}-sound`, 'utf8')).toBe(stampOf(statSync(path, { bigint: true })));
});

test.each(['//mode', '#mode', '$mode'])('the key %s is set aside, and is no slip for mode', (key) => {
  const home = newHome();
  writeFileSync(join(home, 'settings.json'), JSON.stringify({ [key]: 'hands-off' }));
  expect(new SettingsFile(home).state()).toMatchObject({ problem: null, settings: { mode: 'work-along' } });
});
