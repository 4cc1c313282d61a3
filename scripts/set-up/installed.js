import { cpSync, existsSync, mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { APP } from '../form.js';
import { removePath, renamePath } from '../held-files.js';
import { readJson, ROOT, say, ScriptError } from '../process.js';
import { build, SOURCES } from './build.js';
import { electronPath, installElectron } from './electron.js';
import { npm } from './packages.js';

// This file builds the app at its first start, because npm's install scripts cannot. Users may turn them off, and a
// package with a `prepare`, `prepack` or `build` script, installed globally from git, becomes a link to a deleted
// folder.

const STAMP = join(APP, 'installed-at');
const NOT_FOR_BUILDING =
  /^(@(playwright|modelcontextprotocol|types|electron)\/|ox|(axe-core|electron-builder|fast-check|knip|pnpm|typescript|vitest)$)/;

/** Identifies this installation by the time of its package.json, since npm gives files the time of installation. */
function installedAt() {
  return String(statSync(join(ROOT, 'package.json')).mtimeMs);
}

export function isInstalledAppCurrent() {
  return existsSync(STAMP) && readFileSync(STAMP, 'utf8') === installedAt() && electronPath() !== null;
}

/** Links each dependency separately, because a package manager may have put each one in a different folder. */
function linkDependencies(names) {
  const { resolve } = createRequire(import.meta.url);
  for (const name of names) {
    const target = resolve
      .paths(name)
      .map((folder) => join(folder, name))
      .find(existsSync);
    if (!target) throw new ScriptError(`The package ${name} is missing from ${ROOT}. Install Muster again.`);
    const link = join(APP, 'node_modules', name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(target, link, 'junction');
  }
}

function installBuildTools(folder, devDependencies) {
  const tools = Object.entries(devDependencies).filter(([name]) => !NOT_FOR_BUILDING.test(name));
  writeFileSync(join(folder, 'package.json'), JSON.stringify({ dependencies: Object.fromEntries(tools) }));
  npm(['install', '--ignore-scripts', '--no-package-lock'], folder);
}

/** Builds the sources that npm installed. The build and Electron are kept, and the build tools are removed. */
export function buildInstalledApp() {
  say(`This is the first start since Muster was installed. Setting it up in ${APP}…`);
  const { dependencies, devDependencies } = readJson(join(ROOT, 'package.json'));
  const workshop = join(APP, 'workshop');
  try {
    removePath(APP);
    mkdirSync(workshop, { recursive: true });
  } catch (error) {
    throw new ScriptError(`Muster cannot write there (${error.message}). Set XDG_CACHE_HOME to a folder of yours.`);
  }
  try {
    linkDependencies(Object.keys(dependencies));
    installBuildTools(workshop, devDependencies);
    for (const path of SOURCES) cpSync(join(ROOT, path), join(workshop, path), { recursive: true });
    if (!electronPath()) installElectron(workshop);
    build(workshop);
    for (const path of ['package.json', 'agents', 'out', join('node_modules', 'electron')]) {
      renamePath(join(workshop, path), join(APP, path));
    }
    writeFileSync(STAMP, installedAt());
  } finally {
    removePath(workshop);
  }
}
