import { expect, test } from 'vitest';
import { foldedText, isFinderFile, isGitFolder, plainPath, whyUnfit } from './path-names';

const DEVICES = ['nul', 'src/CON', 'aux.c', 'NUL .txt', 'com1/file', 'LPT0', 'COM²', 'conin$'];
const ODD = ['a.', 'dir /a', '...', '.env::$DATA', 'a*', 'a?', 'a"', '<a', 'a>', 'a|b', 'a\\b', 'a\tb'];

test.for([...DEVICES, ...ODD])('only Windows cannot hold %s', (path) => {
  expect(whyUnfit(path, 'win32')).toContain('Windows');
  expect([whyUnfit(path, 'linux'), whyUnfit(path, 'darwin')]).toEqual([null, null]);
});

test.for(['', '../a', './.env', 'console.ts', 'null', 'com10', 'a.nul', ' a b/é', 'PROGRA~1'])(
  'Windows holds %s',
  (path) => {
    expect(whyUnfit(path, 'win32')).toBeNull();
  },
);

test.for([
  ['src\\a.ts', 'src/a.ts'],
  ['/c/Users/me', 'C:/Users/me'],
  ['/d', 'D:/'],
  ['/tmp/a', '/tmp/a'],
  ['\\\\?\\c:\\dir', 'c:/dir'],
  ['\\\\?\\UNC\\server\\share', '//server/share'],
  ['\\\\?\\GLOBALROOT\\a', '//?/GLOBALROOT/a'],
])('on Windows %s is %s', ([given, plain]) => {
  expect([plainPath(given, 'win32'), plainPath(given, 'darwin')]).toEqual([plain, given]);
});

test('case is folded on letters, and Unicode forms are one', () => {
  expect(foldedText('ÉCOLE/ПАПКА/ΟΔΟΣ.txt')).toBe(foldedText('e\u0301cole/папка/οδος.TXT'));
  expect(foldedText('é')).not.toBe(foldedText('e'));
});

test('the names that a disk takes for .git are known, and so are the files of Finder', () => {
  expect(['.GIT', '.git. ', 'GIT~1', '.git::$INDEX_ALLOCATION', '.g\u200cit'].every(isGitFolder)).toBe(true);
  expect(['.github', 'git'].some(isGitFolder)).toBe(false);
  expect(['a/.DS_Store', '._a', '_a', '._a/b'].map(isFinderFile)).toEqual([true, true, false, false]);
});
