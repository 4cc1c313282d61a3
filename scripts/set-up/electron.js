import { existsSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { APP, FORM } from '../form.js';
import { capture, say, ScriptError } from '../process.js';
import { CONDA_ELECTRON_VERSION, condaElectron } from './conda-electron.js';

function electronPackage(root) {
  const folder = join(root, 'node_modules', 'electron');
  return { installer: join(folder, 'install.js'), dist: join(folder, 'dist'), pathFile: join(folder, 'path.txt') };
}

/** Returns Electron's executable, found as the `electron` package finds it, or null when Electron is not installed. */
export function electronPath() {
  if (FORM === 'packaged') return process.execPath;
  const { dist, pathFile } = electronPackage(APP);
  const name = existsSync(pathFile) ? readFileSync(pathFile, 'utf8') : 'electron';
  const path = join(process.env.ELECTRON_OVERRIDE_DIST_PATH || dist, name);
  return existsSync(path) ? path : null;
}

/** Whether the Electron in use is conda-forge's, and not the release that package.json names. */
export function isStandIn() {
  const file = join(dirname(electronPath()), 'version');
  return existsSync(file) && readFileSync(file, 'utf8').trim() === CONDA_ELECTRON_VERSION;
}

export function installElectron(root = APP) {
  const { installer, dist, pathFile } = electronPackage(root);
  const override = process.env.ELECTRON_OVERRIDE_DIST_PATH;
  if (override)
    throw new ScriptError(`ELECTRON_OVERRIDE_DIST_PATH names ${override}, which has no Electron. Unset it.`);

  say('Downloading Electron…');
  rmSync(dist, { recursive: true, force: true });
  const { ok, output } = capture(process.execPath, [installer]);
  if (ok) return;

  const failed = `Electron's official download failed (${output.split('\n')[0]}).`;
  if (process.platform !== 'linux' || process.arch !== 'x64') {
    throw new ScriptError(`${failed} Check your connection, or set ELECTRON_MIRROR, and try again.`);
  }
  say(`${failed} Using Electron ${CONDA_ELECTRON_VERSION} from conda-forge instead, for development and tests only.`);
  const runtime = condaElectron();
  rmSync(dist, { recursive: true, force: true });
  symlinkSync(runtime, dist);
  writeFileSync(pathFile, 'electron');
}
