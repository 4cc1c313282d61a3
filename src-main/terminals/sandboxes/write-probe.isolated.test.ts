import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import * as paths from '../paths';
import { fixture, outputOf, SANDBOXED, writeFiles } from '../testing/fixture';

/** Skips a wrapper's own arguments, and runs the shell that follows them. */
const RUN_THE_SHELL = 'until [ "${1##*/}" = bash ]; do shift; done; exec "$@"';
const LEAKS = 'failed \\(it let a command write outside its folder\\)';

describe.runIf(process.platform === 'linux')('the probe at the start', () => {
  test.each([
    ['holds namespaces, but confines no shell', 'exec "$real" "$@"'],
    ['does nothing at all', 'exit 1'],
  ])('finds no sandbox in a bubblewrap that %s', async (_, otherwise) => {
    const { terminals, base, user } = fixture(SANDBOXED);
    const find = paths.findSystemProgram;
    const script = `real='${find('bwrap')}'\ncase $* in *driver.sh*) ${RUN_THE_SHELL} ;; esac\n${otherwise}`;
    writeFiles(base, { bwrap: `#!/bin/sh\n${script}` }, 0o755);
    const spy = vi.spyOn(paths, 'findSystemProgram');
    onTestFinished(() => spy.mockRestore());
    spy.mockImplementation((name) => (name === 'bwrap' ? join(base, name) : find(name)));
    expect(await terminals.isolation(SANDBOXED, false)).toMatchObject({
      kind: 'none',
      detail: expect.stringMatching(`bubblewrap ${LEAKS}. Reinstall ${base}/bwrap`),
    });
    expect(readdirSync(user)).toEqual([]);
  });

  test.each([
    ['confines nothing', RUN_THE_SHELL, LEAKS],
    ['runs nothing', 'exit 0', 'it exited at once'],
    [
      'refuses every write',
      'until [ "${1##*/}" = bash ]; do shift; done; exec bwrap --ro-bind / / --dev /dev "$@"',
      'could not write in its folder.*Read-only',
    ],
    [
      'is in a sandbox itself',
      'echo "sandbox-exec: sandbox_apply: Operation not permitted" >&2; exit 71',
      'sandbox_apply.*outside any other sandbox',
    ],
  ])('finds no sandbox in a sandbox-exec that %s, and the terminal still works', async (_, script, reason) => {
    const { terminals, open, user } = fixture(SANDBOXED, { platform: 'darwin' });
    writeFileSync(paths.macProgram('/usr/bin/sandbox-exec'), `#!/bin/sh\n${script}`);
    expect(await terminals.isolation(SANDBOXED, true)).toMatchObject({
      kind: 'none',
      detail: expect.stringMatching(reason),
    });
    expect(await outputOf(open(), 'echo works')).toBe('works\n');
    expect(readdirSync(user)).toEqual([]);
  });
});
