import { expect, test } from 'vitest';
import { insidePath } from './inside-paths';

test.each([
  [String.raw`C:\Users\Ada Lovelace\shop`, '/mnt/c/Users/Ada Lovelace/shop'],
  ['D:/code/shop/.git', '/mnt/d/code/shop/.git'],
  [String.raw`\\?\C:\long`, '/mnt/c/long'],
  [String.raw`\\wsl.localhost\Ubuntu\home\ada`, '/mnt/wsl.localhost/Ubuntu/home/ada'],
  [String.raw`\\?\UNC\server\share\shop`, '/mnt/server/share/shop'],
])("a container knows Windows' %s as %s", (outside, inside) => {
  expect(insidePath('win32', outside)).toBe(inside);
});

test('on other systems a container has the same paths, backslashes included', () => {
  expect(insidePath('darwin', String.raw`/Users/ada/a\b`)).toBe(String.raw`/Users/ada/a\b`);
});
