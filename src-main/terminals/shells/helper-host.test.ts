import { existsSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { type Helper, startHelper } from './helper-host';

const WAIT = 'echo "$HELPER_ID ready $$"; read -r _ <&3';

function script(text: string, ...args: string[]): Helper {
  return startHelper({ file: '/bin/sh', args: ['-c', text, 'helper', ...args] });
}

function parentOf(pid: number): number {
  return Number(/^PPid:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]);
}

describe.runIf(process.platform === 'linux')('a helper', () => {
  test('is told apart from the others that run with it', async () => {
    const numbers = Array.from({ length: 30 }, (_, index) => index);
    const helpers = numbers.map((number) => script('echo "$HELPER_ID ready $1"; echo "no $1" >&2', String(number)));
    expect(await Promise.all(helpers.map(({ ready }) => ready))).toEqual(numbers);
    expect(await Promise.all(helpers.map(({ ended }) => ended))).toEqual(numbers.map((number) => `no ${number}`));
  });

  test('gets its arguments and variables as text, and its errors come back as one line', async () => {
    const text = `it's $(echo run) /*\n0 ended`;
    const args = ['-c', 'printf "%s|%s" "$1" "$GIVEN" >&2', 'helper', text];
    const { ended } = startHelper({ file: '/bin/sh', args, env: { GIVEN: text } });
    expect(await ended).toBe(`${text}|${text}`.replaceAll('\n', ' '));
  });

  test('that is missing ends with an error that names it', async () => {
    expect(await startHelper({ file: '/no/such/helper', args: [] }).ended).toContain('/no/such/helper');
  });

  test('outlasts the shell that started it, and the next one gets a new shell', async () => {
    const first = script(WAIT);
    const pid = await first.ready;
    const host = parentOf(parentOf(pid));
    expect(parentOf(host)).toBe(process.pid);
    process.kill(host, 'SIGKILL');
    await expect.poll(() => existsSync(`/proc/${host}`)).toBe(false);
    expect(await script('echo "$HELPER_ID ready 7"').ready).toBe(7);
    process.kill(pid, 'SIGKILL');
    await first.ended;
  });
});
