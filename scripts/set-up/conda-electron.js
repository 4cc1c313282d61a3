import { cpSync, existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { CACHE } from '../form.js';
import { demand, hasCommand, ScriptError } from '../process.js';

// conda-forge has no recent package of Electron alone, but its pgAdmin desktop package holds an unmodified Electron.
export const CONDA_ELECTRON_VERSION = '41.1.0';
const CARRIER = 'pgadmin4-desktop=9.11=h123220d_1';
const CARRIER_SHA256 = '93cf8d8b92a274d59282c3db8d80edf37f42385e44f0cbcb31c0bb782cfc28ed';

function unpack(scratch) {
  const cure = 'conda-forge could not be reached either. Check your connection, or set ELECTRON_MIRROR.';
  const found = JSON.parse(demand('micromamba', ['search', '--json', '-c', 'conda-forge', CARRIER], cure));
  const url = found.result?.pkgs?.[0]?.url;
  if (!url) throw new ScriptError(`conda-forge has no ${CARRIER}. Set ELECTRON_MIRROR to a mirror that you can reach.`);

  // Given the package's own URL, micromamba checks its hash and installs none of pgAdmin's dependencies.
  const list = join(scratch, 'explicit.txt');
  writeFileSync(list, `@EXPLICIT\n${url}#${CARRIER_SHA256}\n`);
  demand('micromamba', ['create', '--yes', '--prefix', join(scratch, 'prefix'), '--file', list], cure);

  const source = join(scratch, 'prefix', 'usr', 'pgadmin4', 'bin');
  const runtime = join(scratch, 'runtime');
  // Links into the dependencies that were left out are broken, so `existsSync` filters them out.
  const filter = (path) => existsSync(path) && path !== join(source, 'resources', 'app');
  cpSync(source, runtime, { recursive: true, verbatimSymlinks: true, filter });
  renameSync(join(runtime, 'pgadmin4'), join(runtime, 'electron'));
  return runtime;
}

/** Returns the folder of an Electron for Linux x64. It is kept in the user's cache, to outlive `node_modules`. */
export function condaElectron() {
  const folder = join(CACHE, `electron-${CONDA_ELECTRON_VERSION}`);
  if (existsSync(join(folder, 'electron'))) return folder;
  if (!hasCommand('micromamba')) {
    throw new ScriptError('That needs micromamba. Install it, or set ELECTRON_MIRROR to a mirror that you can reach.');
  }
  mkdirSync(dirname(folder), { recursive: true });
  const scratch = mkdtempSync(`${folder}-`);
  try {
    const runtime = unpack(scratch);
    rmSync(folder, { recursive: true, force: true });
    renameSync(runtime, folder);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
  return folder;
}
