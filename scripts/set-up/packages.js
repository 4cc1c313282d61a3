import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { demand, readJson, ROOT, say } from '../process.js';

/** Compares the lock file's versions with npm's record of what it installed. File times change at each git checkout. */
export function arePackagesCurrent(root = ROOT) {
  const record = join(root, 'node_modules', '.package-lock.json');
  if (!existsSync(record)) return false;
  const installed = readJson(record).packages;
  return Object.entries(readJson(join(root, 'package-lock.json')).packages).every(([path, { version, optional }]) => {
    if (path === '') return true;
    return installed[path] ? installed[path].version === version && existsSync(join(root, path)) : optional;
  });
}

export function npm(words, cwd) {
  const args = [...words, '--no-audit', '--no-fund'];
  const cure = `npm ${words[0]} failed. Check your connection and the error below, then try again.`;
  // On Windows npm is a batch file, which only a shell can start.
  if (process.platform === 'win32') demand(`npm ${args.join(' ')}`, [], cure, { cwd, shell: true });
  else demand('npm', args, cure, { cwd });
}

export function installPackages() {
  say('Installing packages (npm ci)…');
  npm(['ci', '--include=dev'], ROOT);
}
