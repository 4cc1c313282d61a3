import { spawnSync } from 'node:child_process';
import { readFileSync, realpathSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { scratch } from '../testing/scratch';

const LAUNCHER = readFileSync(join(import.meta.dirname, '../../build/launchers/muster'), 'utf8');

/** Runs the launcher through a link, in a package whose app prints what it was given, where `uname` says `system`. */
function launch(system: string, resources: string, app: string) {
  const root = realpathSync(
    scratch({
      [`My Apps/${resources}/bin/muster`]: LAUNCHER,
      [`My Apps/${app}`]: '#!/bin/sh\nprintf "%s\\n" "$ELECTRON_RUN_AS_NODE" "$@"\n',
      'path/uname': `#!/bin/sh\necho ${system}\n`,
    }),
  );
  symlinkSync(`../My Apps/${resources}/bin/muster`, join(root, 'path/muster'));
  const env = { PATH: [join(root, 'path'), process.env.PATH].join(delimiter) };
  return { root, ...spawnSync('muster', ['run', 'two "words"'], { env, encoding: 'utf8' }) };
}

describe.skipIf(process.platform === 'win32')("the packages' launcher", () => {
  test.each([
    ['Linux', 'resources', 'muster-app'],
    ['Darwin', 'Contents/Resources', 'Contents/MacOS/Muster'],
    ['MINGW64_NT-10.0-26100', 'resources', 'Muster.exe'],
  ])('finds the app on %s', (system, resources, app) => {
    const { root, stdout } = launch(system, resources, app);
    expect(stdout).toBe(`1\n${root}/My Apps/${resources}/app.asar/bin/muster.js\nrun\ntwo "words"\n`);
  });

  test("does not start Windows' app from WSL", () => {
    const stderr = expect.stringContaining('install the Linux package');
    expect(launch('Linux', 'resources', 'Muster.exe')).toMatchObject({ status: 2, stdout: '', stderr });
  });
});
