import type { Stats } from 'node:fs';
import { lstat, readdir } from 'node:fs/promises';
import { join } from 'node:path';

const AT_ONCE = 64;

export interface Found {
  /** The path leads from the root, with forward slashes. */
  path: string;
  name: string;
  stats: Stats;
}

/**
 * Gives all that can be read at and below a path, the shallowest first, and follows no link. It goes into the folders
 * that `enters` accepts. The user goes on working meanwhile, so what vanishes is passed over.
 */
export async function* walk(
  root: string,
  top: string,
  enters: (folder: Found) => boolean = () => true,
): AsyncGenerator<Found> {
  const waiting = [top];
  for (let start = 0; start < waiting.length;) {
    const paths = waiting.slice(start, start + AT_ONCE);
    start += paths.length;
    const looks = await Promise.allSettled(paths.map((path) => lstat(join(root, path))));
    for (const [index, look] of looks.entries()) {
      if (look.status === 'rejected') continue;
      const path = paths[index] ?? '';
      const found = { path, name: path.slice(path.lastIndexOf('/') + 1), stats: look.value };
      yield found;
      if (!found.stats.isDirectory() || !enters(found)) continue;
      for (const name of await readdir(join(root, path)).catch(() => [])) waiting.push(`${path}/${name}`);
    }
  }
}
