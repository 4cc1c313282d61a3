import { posix } from 'node:path';

const NODE_CONTAINER = /^(@.+|\.bin)$/;
const PYTHON_CONTAINER = /^(bin|Scripts|lib|lib64|Lib|python[\d.]+t?|site-packages)$/;
/** Among dependencies, only launchers, editable installs and the package manager's own notes hold absolute paths. */
const OF_AN_INSTALL = /(^|\/)(bin|\.bin|Scripts|site-packages|node_modules)\/[^/]+$|\/(pyvenv\.cfg|direct_url\.json)$/;
/** With the user's paths in these, a build in a worktree would read the user's sources and write to their output. */
const OF_A_BUILD = /(^|\/)(CMakeCache\.txt|Makefile2?|config\.status)$|\.(cmake|make|ninja)$/;
/** Tools write to these folders as they run, so each worktree starts without them. */
const TOOL_CACHE = /^(\.cache|\.vite|\.vite-temp|\.vitest|\.tmp|__pycache__)$/;

/** Whether a file is of a kind that names the folder in which it was made. Reading every file would take too long. */
export function namesItsPlace(path: string): boolean {
  return OF_AN_INSTALL.test(path) || OF_A_BUILD.test(path);
}

/** Whether a folder of this name, in that dependency folder, holds packages or their launchers, and is none itself. */
export function holdsPackages(dependencies: string, name: string): boolean {
  return (posix.basename(dependencies) === 'node_modules' ? NODE_CONTAINER : PYTHON_CONTAINER).test(name);
}

/** Whether an entry at the top of a dependency folder is some tool's cache. */
export function isToolCache(name: string): boolean {
  return TOOL_CACHE.test(name);
}
