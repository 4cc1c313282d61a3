import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { binOf, demand, ROOT, say } from '../process.js';

export const SOURCES = [
  'src-main',
  'src-preload',
  'src-renderer',
  'src-shared',
  'agents',
  'build/icons',
  'electron.vite.config.ts',
  'package.json',
  'tsconfig.base.json',
];
const OUTPUTS = ['main/index.js', 'preload', 'renderer/index.html'];

/** Returns the latest modification time under a path. Folders count too, since a deletion changes only their time. */
function lastChange(path) {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats || path.endsWith('.test.ts')) return 0;
  const inside = stats.isDirectory() ? readdirSync(path).map((name) => lastChange(join(path, name))) : [];
  return Math.max(stats.mtimeMs, ...inside);
}

export function isBuildCurrent(root = ROOT) {
  const built = Math.min(...OUTPUTS.map((path) => lastChange(join(root, 'out', path))));
  return built > 0 && [...SOURCES, 'package-lock.json'].every((path) => lastChange(join(root, path)) <= built);
}

export function build(root = ROOT) {
  say('Building…');
  const args = [binOf('electron-vite', 'electron-vite', root), 'build'];
  demand(process.execPath, args, 'The build failed. Correct the error below.', { cwd: root });
}
