import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import * as paths from '../paths';
import { fixture, outputOf, run, SANDBOXED, writeFiles } from '../testing/fixture';

const VANISHED = `bwrap: Can't bind mount / on /: Unable to apply mount flags: remount "/newroot/media/stick": No such file or directory`;

/** Puts a script before the real bubblewrap. The script fails as told, on the starts whose number passes `when`. */
function failing(when: string, message = VANISHED) {
  const made = fixture(SANDBOXED);
  const { base } = made;
  const find = paths.findSystemProgram;
  const script = `#!/bin/sh
echo >>'${base}/starts'
start=$(wc -l <'${base}/starts')
if [ $((${when})) = 1 ]; then cat '${base}/message' >&2; exit 1; fi
exec '${find('bwrap')}' "$@"`;
  writeFiles(base, { bwrap: script, message }, 0o755);
  const spy = vi.spyOn(paths, 'findSystemProgram');
  spy.mockImplementation((name) => (name === 'bwrap' ? join(base, name) : find(name)));
  onTestFinished(() => spy.mockRestore());
  return { ...made, starts: () => readFileSync(join(base, 'starts'), 'utf8').length };
}

describe.runIf(process.platform === 'linux')('a mount that goes away while the sandbox starts', () => {
  test('fails neither the probe, a command nor a program', async () => {
    const { open, terminals, starts } = failing('start % 2');
    expect(await terminals.isolation(SANDBOXED, false)).toMatchObject({ kind: 'sandbox' });
    const terminal = open();
    expect(await outputOf(terminal, 'echo once >>made; cat made')).toBe('once\n');
    await using program = await terminal.spawn({ file: 'cat', args: ['made'] });
    expect(await text(program.stdout)).toBe('once\n');
    // The probe's two keepers and two shells, and the run's keeper, shell and program, were each started twice.
    expect(starts()).toBe(14);
  });

  test('is reported if it happens every time', async () => {
    const { open, starts } = failing('start > 4');
    await expect(run(open(), 'true')).rejects.toThrow('/media/stick');
    expect(starts()).toBe(4 + 5);
  });

  test('is the only failure that is tried again', async () => {
    const { open, starts } = failing('start > 4', 'bwrap: setting up uid map: Permission denied');
    await expect(run(open(), 'true')).rejects.toThrow('Permission denied');
    expect(starts()).toBe(4 + 1);
  });
});
