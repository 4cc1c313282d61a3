import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { FORM } from '../form.js';
import { IS_ROOT_USER, ROOT, say, ScriptError } from '../process.js';
import { build, isBuildCurrent } from './build.js';
import { electronPath, installElectron } from './electron.js';
import { buildInstalledApp, isInstalledAppCurrent } from './installed.js';
import { exclusively } from './lock.js';
import { arePackagesCurrent, installPackages } from './packages.js';
import { installSystemPackages, missingPackages } from './system-packages.js';

const AHEAD = join(ROOT, 'scripts', 'set-up', 'ahead.js');

async function ensure(isDone, work) {
  if (!isDone()) await exclusively(() => isDone() || work());
}

/**
 * Installs the npm packages if they are out of date. For root, the Debian packages in `tools` are installed at the same
 * time. If that fails, `setUpElectron` tries again and reports the cause.
 */
export function setUpPackages(tools = []) {
  return ensure(arePackagesCurrent, async () => {
    const ahead =
      IS_ROOT_USER &&
      tools.length > 0 &&
      once(spawn(process.execPath, [AHEAD, ...tools], { stdio: 'ignore' }), 'close');
    try {
      installPackages();
    } finally {
      await ahead;
    }
  });
}

/**
 * Installs Electron, its libraries and the Debian packages in `tools`. Unless the tools are `required`, a missing one
 * is reported and set-up goes on.
 */
export async function setUpElectron(tools, { required }) {
  await ensure(electronPath, installElectron);
  const missing = missingPackages(electronPath(), tools);
  const names = [...missing.libraries, ...missing.tools];
  try {
    if (names.length > 0) installSystemPackages(names);
  } catch (error) {
    if (required || missing.libraries.length > 0 || !(error instanceof ScriptError)) throw error;
    say(error.message);
  }
}

/** Installs and builds all that the app needs to start. A caller that sets MUSTER_BUILD has done so already. */
export async function setUpApp(tools = []) {
  if (process.env.MUSTER_BUILD || FORM === 'packaged') return;
  await (FORM === 'installed' ? ensure(isInstalledAppCurrent, buildInstalledApp) : setUpPackages());
  await setUpElectron(tools, { required: false });
  if (FORM === 'checkout') await ensure(isBuildCurrent, build);
}
