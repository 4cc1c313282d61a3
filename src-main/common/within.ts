import { isAbsolute, relative, sep } from 'node:path';

/** Returns `path` relative to `root` with forward slashes, or null when it is outside. Links are not followed. */
export function within(root: string, path: string): string | null {
  const way = relative(root, path);
  return way === '..' || way.startsWith(`..${sep}`) || isAbsolute(way) ? null : way.split(sep).join('/');
}

/** Whether `path` is `root` or lies in it. */
export function contains(root: string, path: string): boolean {
  return within(root, path) !== null;
}
