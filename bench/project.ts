import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import type { App } from '../e2e/helpers/app.ts';

const FILES_IN_FOLDER = 10;

/** Source files of 1 to 8 KB, all different and the same at every call, ten to a folder. */
export function sourceFiles(count: number): Record<string, string> {
  let seed = 1;
  const below = (limit: number): number => (seed = (seed * 48271) % 2147483647) % limit;
  const line = (): string => `export const value${below(1e6)} = combine(item${below(1e3)}, ${below(1e9)});\n`;
  const file = (index: number): [string, string] => {
    const folder = Math.floor(index / FILES_IN_FOLDER);
    const path = `packages/p${Math.floor(folder / 25)}/m${folder % 25}/f${index % FILES_IN_FOLDER}.ts`;
    return [path, Array.from({ length: 18 + below(128) }, line).join('')];
  };
  return Object.fromEntries(Array.from({ length: count }, (_, index) => file(index)));
}

/** The seconds that git takes to add this many linked worktrees, two at a time. Removing them is not timed. */
export async function timeWorktreeAdds(app: App, count: number): Promise<number> {
  const folder = mkdtempSync(join(dirname(app.project), 'linked-'));
  const env = { ...process.env, GIT_CONFIG_GLOBAL: join(folder, 'no-config'), GIT_CONFIG_NOSYSTEM: '1' };
  const paths = Array.from({ length: count }, (_, index) => join(folder, `w${index}`)).values();
  const addAll = async (): Promise<void> => {
    for (const path of paths) {
      await promisify(execFile)('git', ['worktree', 'add', '--quiet', '--detach', path], { cwd: app.project, env });
    }
  };
  try {
    const start = performance.now();
    await Promise.all([addAll(), addAll()]);
    return (performance.now() - start) / 1000;
  } finally {
    rmSync(folder, { recursive: true, force: true });
    app.git('worktree', 'prune');
  }
}
