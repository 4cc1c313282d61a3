import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { ROOT } from './process.js';

function formOf(root) {
  if (root.endsWith('.asar')) return 'packaged';
  // npm leaves the lock file out of every package, so only a clone has one.
  return existsSync(join(root, 'package-lock.json')) ? 'checkout' : 'installed';
}

function systemCache() {
  if (process.platform === 'win32') return process.env.LOCALAPPDATA || join(homedir(), 'AppData', 'Local');
  return process.platform === 'darwin' ? join(homedir(), 'Library', 'Caches') : join(homedir(), '.cache');
}

/** How this copy of Muster was obtained: a git `checkout`, `installed` by npm, or `packaged` by electron-builder. */
export const FORM = formOf(ROOT);

export const CACHE = join(process.env.XDG_CACHE_HOME || systemCache(), 'muster');

/** The folder that holds the build and Electron. An npm install may belong to root, so it is built in the cache. */
export const APP =
  FORM === 'installed' ? join(CACHE, `app-${createHash('sha256').update(ROOT).digest('hex').slice(0, 12)}`) : ROOT;
