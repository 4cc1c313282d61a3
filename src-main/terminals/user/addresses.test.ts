import { expect, test } from 'vitest';
import { addressesOf } from './addresses';
import { parseLsof } from './listeners';

const own = (address: string, port: number) => ({ address, port, isOwn: true });
const other = (address: string, port: number) => ({ address, port, isOwn: false });

test.for([
  ['a silent server', [own('::', 80)], '', ['http://localhost/']],
  ['a printed token', [own('0.0.0.0', 88)], 'at https://0.0.0.0:88/lab?token=1.', ['https://localhost:88/lab?token=1']],
  ['the newer token', [own('::1', 88)], 'http://[::1]:88/?t=1 http://[::1]:88/?t=2', ['http://[::1]:88/?t=2']],
  ["another program's port", [other('::', 3000)], 'http://localhost:3000/', []],
  ['a shared port', [own('::1', 88), other('127.0.0.1', 88)], 'http://localhost:88/', ['http://[::1]:88/']],
  ['a shadowed port', [own('0.0.0.0', 88), other('127.0.0.1', 88)], '', []],
  [
    'the printed first',
    [own('::', 88), own('::', 99)],
    'http://localhost:99',
    ['http://localhost:99/', 'http://localhost:88/'],
  ],
])('addresses for %s', ([, listeners, printed, expected]) => {
  expect(addressesOf(listeners, printed)).toEqual(expected);
});

test("lsof's fields tell whose each socket is", () => {
  const text = 'p10\nf5\ntIPv6\nn*:3000\nf6\ntIPv6\nn[::1]:4000\np11\nf3\ntIPv4\nn127.0.0.1:5432';
  expect(parseLsof(text, ['10'])).toEqual([own('::', 3000), own('::1', 4000), other('127.0.0.1', 5432)]);
});
