import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { THIS_PLATFORM } from '../../common/platform';
import * as paths from '../paths';
import { fixture, outputOf, SANDBOXED, writeFiles } from '../testing/fixture';

test.runIf(THIS_PLATFORM === 'linux')("overlays work where bubblewrap's children get no capabilities", async () => {
  const { base, open, root, original, terminals } = fixture(SANDBOXED);
  const find = paths.findSystemProgram;
  // This does to bubblewrap what AppArmor's profile bwrap-userns-restrict does.
  const script = `#!/bin/sh
for word; do shift; [ "$word" = --cap-add ] && word=--cap-drop; set -- "$@" "$word"; done
exec '${find('bwrap')}' "$@"`;
  writeFiles(base, { bwrap: script }, 0o755);
  const spy = vi.spyOn(paths, 'findSystemProgram');
  spy.mockImplementation((name) => (name === 'bwrap' ? join(base, name) : find(name)));
  onTestFinished(() => spy.mockRestore());
  writeFiles(original, { 'node_modules/dep': 'kept\n' });

  expect(await terminals.abilities(SANDBOXED, false)).toMatchObject({ mountsBorrowed: true, mountsLayers: true });
  const terminal = open({ borrowed: [{ source: join(original, 'node_modules'), target: join(root, 'node_modules') }] });
  expect(await outputOf(terminal, 'echo more >>node_modules/dep; cat node_modules/dep')).toBe('kept\nmore\n');
  expect(readFileSync(join(original, 'node_modules/dep'), 'utf8')).toBe('kept\n');
});
