import { execFileSync } from 'node:child_process';
import {
  appendFileSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { ProblemError } from '../../src-shared/problem';
import { diagnosticLogPath, logFault, logSlow, logSwallowed, startDiagnosticLog } from './diagnostics';

const MEGABYTE = 'x'.repeat(1024 * 1024);

let home: string;
let path: string;
const written = (): string => readFileSync(path, 'utf8');

function thrownBy(act: () => unknown): unknown {
  try {
    act();
  } catch (error) {
    return error;
  }
  throw new Error('Nothing was thrown.');
}

beforeEach(() => {
  home = mkdtempSync(join(tmpdir(), 'muster-diagnostics-'));
  path = diagnosticLogPath(home);
  startDiagnosticLog(home);
  vi.spyOn(console, 'error').mockImplementation(() => {});
});

afterEach(() => {
  vi.restoreAllMocks();
  rmSync(home, { recursive: true, force: true });
});

test('an error is written with its class, codes, frames and cause', () => {
  const cause = thrownBy(() => readFileSync(join(home, 'missing')));
  logSwallowed('reading a lease', new TypeError('It failed.', { cause }));
  expect(written()).toMatch(
    /^\[.+Z\] \[\d+\] swallowed: reading a lease: TypeError\n {4}at diagnostics\.test\.ts:\d+:\d+\n/,
  );
  expect(written()).toContain('caused by Error code=ENOENT syscall=open');
  expect(written()).toMatch(/at thrownBy \(diagnostics\.test\.ts:\d+:\d+\)/);
});

test('a fault is written, and a problem that the user has seen is not', () => {
  logFault(new ProblemError('Choose a model.'));
  expect(written()).toBe('');
  logFault(new RangeError('Out of range.'));
  expect(written()).toContain('fault: RangeError');
});

test('no secret and no text of a conversation is written, wherever an error carries it', () => {
  const quoted = 'Please fix this:\n    at planted (/home/planted/planted.js:1:2)\nwith the key sk-planted';
  const reworded = new Error(quoted);
  expect(reworded.stack).toContain(quoted);
  reworded.message = 'The request failed.';
  const errors = [
    new Error(quoted),
    reworded,
    new Error('It failed.', { cause: new Error(quoted, { cause: quoted }) }),
    new AggregateError([new Error(quoted)], quoted),
    Object.assign(new Error(), { name: 'planted', code: 'AKIAPLANTED7EXAMPLE2', status: 'planted', body: quoted }),
    thrownBy(() => JSON.parse('{"key": planted}')),
    thrownBy(() => new URL('http://user:planted@')),
    thrownBy(() => readFileSync(join(home, 'planted'))),
    thrownBy(() => execFileSync(join(home, 'planted'), ['--token=planted'])),
    quoted,
    { message: quoted, stack: quoted, code: 'PLANTED' },
  ];
  for (const error of errors) {
    logSwallowed('asking a model', error);
    logFault(error);
  }
  expect(written().match(/^\[/gm)).toHaveLength(errors.length * 2);
  expect(written()).not.toMatch(/planted/i);
  expect(written()).not.toContain(import.meta.dirname);
});

test('an error that is its own cause is written', () => {
  const error = new Error('Again.');
  error.cause = error;
  logSwallowed('going round', error);
  expect(written()).toContain('going round: Error');
});

test('only what is slow is written', () => {
  logSlow('git status', 999);
  logSlow('git add', 1500.4);
  expect(written().trim()).toMatch(/^\S+ \S+ slow: git add: 1500 ms$/);
});

test('an entry that repeats is written ever more rarely, and hides no other', () => {
  const error = new Error('Again.');
  for (let count = 0; count < 5000; count++) {
    logSwallowed('polling', error);
    logSlow('git add', 1000 + count / 10);
  }
  logSwallowed('saving', error);
  logSlow('git add', 60_000);
  expect(written().match(/polling/g)).toHaveLength(13);
  expect(written().match(/git add/g)).toHaveLength(14);
  expect(written()).toContain('(4096 times) swallowed: polling');
  expect(written()).toContain('swallowed: saving');
});

test('a full file replaces the older one, whichever process filled it', () => {
  for (const round of ['first', 'second']) {
    logSlow(`before the ${round}`, 2000);
    appendFileSync(path, MEGABYTE);
    logSlow(`after the ${round}`, 2000);
  }
  expect(readdirSync(dirname(path)).sort()).toEqual(['muster.log', 'muster.old.log']);
  expect(written().trim()).toMatch(/^\S+ \S+ slow: after the second: 2000 ms$/);
  const older = readFileSync(join(dirname(path), 'muster.old.log'), 'utf8');
  expect(older.match(/(before|after) the \w+/g)).toEqual(['after the first', 'before the second']);
});

test.skipIf(process.platform === 'win32')('the file is for its owner alone, also after it has rotated', () => {
  expect(statSync(path).mode & 0o777).toBe(0o600);
  logSlow('git add', 2000);
  appendFileSync(path, MEGABYTE);
  logSlow('git status', 2000);
  expect(statSync(path)).toMatchObject({ mode: 0o100600, size: written().length });
  expect(written()).not.toContain('git add');
});

test('a log that cannot be made or written throws nothing and prints nothing', () => {
  const stderr = vi.spyOn(process.stderr, 'write');
  rmSync(path);
  mkdirSync(path);
  logSwallowed('saving', new Error('It failed.'));

  const blocked = join(home, 'file');
  writeFileSync(blocked, '');
  startDiagnosticLog(blocked);
  logSwallowed('saving', new Error('It failed.'));
  expect(stderr).not.toHaveBeenCalled();
  expect(console.error).not.toHaveBeenCalled();
});

test('the log goes on after the user has deleted its folder', () => {
  logSlow('before', 1000);
  rmSync(dirname(path), { recursive: true });
  logSlow('after', 1000);
  expect(written()).toContain('slow: after');
});
