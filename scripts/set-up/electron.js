import { existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { APP, FORM } from '../form.js';
import { removePath } from '../held-files.js';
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

/**
 * Returns the environment for Electron's downloader, which ignores a proxy unless it is told not to. The proxy that
 * npm was given counts too. A company's proxy often signs with an authority that only the system's store holds.
 */
export function downloadEnvironment(env = process.env) {
  const proxy =
    env.https_proxy ||
    env.HTTPS_PROXY ||
    env.npm_config_https_proxy ||
    env.npm_config_proxy ||
    env.http_proxy ||
    env.HTTP_PROXY;
  const trusting = { NODE_USE_SYSTEM_CA: '1', ...env };
  if (!proxy) return trusting;
  // If the address in either variable has no scheme, the downloader silently uses no proxy.
  const [secure, plain] = [proxy, env.http_proxy || env.HTTP_PROXY].map((address) =>
    address && !address.includes('://') ? `http://${address}` : address,
  );
  const proxies = { https_proxy: secure, HTTPS_PROXY: secure, http_proxy: plain, HTTP_PROXY: plain };
  return { ...trusting, ...proxies, ELECTRON_GET_USE_PROXY: '1' };
}

export function installElectron(root = APP) {
  const { installer, dist, pathFile } = electronPackage(root);
  const override = process.env.ELECTRON_OVERRIDE_DIST_PATH;
  if (override)
    throw new ScriptError(`ELECTRON_OVERRIDE_DIST_PATH names ${override}, which has no Electron. Unset it.`);

  say('Downloading Electron…');
  removePath(dist);
  const { ok, output } = capture(process.execPath, [installer], { env: downloadEnvironment() });
  if (ok) return;

  const failed = `Electron's official download failed (${output.split('\n')[0]}).`;
  if (process.platform !== 'linux' || process.arch !== 'x64') {
    throw new ScriptError(`${failed} Check your connection, or set ELECTRON_MIRROR, and try again.`);
  }
  say(`${failed} Using Electron ${CONDA_ELECTRON_VERSION} from conda-forge instead, for development and tests only.`);
  const runtime = condaElectron();
  removePath(dist);
  symlinkSync(runtime, dist);
  writeFileSync(pathFile, 'electron');
}
