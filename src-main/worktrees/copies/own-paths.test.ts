import { win32 } from 'node:path';
import { expect, test } from 'vitest';
import { pathRewriter } from './own-paths';

const move = { from: 'C:\\Users\\José\\shop', to: 'D:\\José Luis\\.app\\worktrees\\1a' };
const onWindows = pathRewriter('win32', [move]);
const PROGRAM = Buffer.from('MZ\u0090\0\0\0');
const python = Buffer.from(`${move.from}\\.venv\\Scripts\\python.exe`);

test.each([
  ['activate.bat', 'set "VIRTUAL_ENV=C:\\Users\\José\\shop\\.venv"', `set "VIRTUAL_ENV=${move.to}\\.venv"`],
  ['easy-install.pth', 'c:\\users\\josé\\shop\r\n', `${move.to}\r\n`],
  ['a .cmd shim', 'NODE_PATH=C:\\Users\\José\\shop;%NODE_PATH%', `NODE_PATH=${move.to};%NODE_PATH%`],
  ['a finder', String.raw`'C:\\Users\\José\\shop\\src'`, String.raw`'D:\\José Luis\\.app\\worktrees\\1a\\src'`],
  ['a URL', '"file:///c:/Users/José/shop"', '"file:///D:/José Luis/.app/worktrees/1a"'],
  ['a shell shim', '"/mnt/c/Users/José/shop/x"', '"/mnt/d/José Luis/.app/worktrees/1a/x"'],
  ['a longer name', 'C:\\Users\\José\\shop-old\\src', 'C:\\Users\\José\\shop-old\\src'],
])('on Windows the path in %s keeps its spelling and its encoding', (_, before, after) => {
  for (const encoding of ['utf8', 'latin1'] as const)
    expect(onWindows(Buffer.from(before, encoding)).toString(encoding)).toBe(after);
});

test('elsewhere case counts, the end of a longer path is no match, and a new path is not changed again', () => {
  const rewrite = pathRewriter('linux', [
    { from: '/envs/shop', to: '/app/w/.venv' },
    { from: '/app', to: '/app/w' },
  ]);
  expect(rewrite(Buffer.from('-I/app/src /usr/src/app/x /App /envs/shop/bin:/app')).toString()).toBe(
    '-I/app/w/src /usr/src/app/x /App /app/w/.venv/bin:/app/w',
  );
});

test('a program that is no launcher is left as it is', () => {
  const program = Buffer.concat([PROGRAM, python, Buffer.from([0])]);
  expect(onWindows(program)).toBe(program);
});

const script = Buffer.concat([Buffer.from('PK\u0003\u0004__main__.py#!'), python, Buffer.from('\nimport x\0')]);
const length = Buffer.from(Uint32Array.of(python.length).buffer);

test.each([
  ['before its length', [PROGRAM, script], [length, Buffer.from('UVSC')]],
  ['in a resource', [PROGRAM, Buffer.from('UV_PYTHON_PATH', 'utf16le')], [script]],
  ['in a resource after the script', [PROGRAM, Buffer.from('UV_PYTHON_PATH', 'utf16le'), script], [Buffer.alloc(3)]],
])('a uv launcher with its path %s gets one of the same length, to the Python beside it', (_, before, after) => {
  const [head, tail] = [Buffer.concat(before), Buffer.concat(after)];
  const moved = onWindows(Buffer.concat([head, python, tail]));
  const path = moved.subarray(head.length, head.length + python.length);
  expect(moved).toEqual(Buffer.concat([head, path, tail]));
  expect(win32.resolve('E:\\any\\Scripts', path.toString())).toBe('E:\\any\\Scripts\\python.exe');
});
