import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { CACHE } from '../../scripts/form.js';
import { say } from '../../scripts/process.js';
import { npm } from '../../scripts/set-up/packages.js';

/** An npm package, and its exact version. */
export interface Pinned {
  name: string;
  version: string;
}

/** Returns the `node_modules` in the user's cache that holds the package once it is installed. */
export function modulesOf({ name, version }: Pinned): string {
  return join(CACHE, `${basename(name)}-${version}`, 'node_modules');
}

/** Installs the package unless the cache has it. `alongside` pins dependencies for which it allows a range. */
export function installCached(pinned: Pinned, alongside: readonly Pinned[] = []): void {
  const folder = join(modulesOf(pinned), '..');
  if (existsSync(folder)) return;
  const packages = [pinned, ...alongside].map(({ name, version }) => `${name}@${version}`);
  say(`Installing ${packages[0]} into ${folder}…`);
  mkdirSync(CACHE, { recursive: true });
  const scratch = mkdtempSync(`${folder}-`);
  try {
    // These packages' install scripts only link the executable, which comes in a package for each platform.
    npm(['install', '--prefix', scratch, '--ignore-scripts', '--include=optional', ...packages], scratch);
    renameSync(scratch, folder);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
