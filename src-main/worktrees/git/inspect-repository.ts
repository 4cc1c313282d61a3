import { copyFileSync, mkdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { namesIn } from '../files';
import { statOf, type GitPath } from '../paths';
import type { Store } from '../store/store';
import { walk } from '../walk';
import { fields, git, NO_USER_CONFIG, type GitOptions, type GitResult } from './git';
import { pathForGit } from './namespaces';

/** A run can leave a pipe among its objects, on which git would wait for ever. */
const PATIENCE_MS = 30_000;
const FAR_FUTURE = new Date('2037-01-01');

type RunGit = (args: readonly string[], options?: Partial<GitOptions>) => Promise<GitResult>;

/** Returns the text of a plain file. Links, pipes and folders read as empty. */
export function plainText(path: string): string {
  return statOf(path)?.isFile() ? readFileSync(path, 'utf8') : '';
}

/**
 * Lets git read the index and refs of a repository that is not trusted. They are copied into one of our own, so that
 * none of its configuration, hooks or filters is in force.
 */
export async function inspectRepository<T>(
  store: Store,
  { root, gitDir }: { root: string; gitDir: string },
  job: (run: RunGit) => Promise<T>,
): Promise<T> {
  await using folder = await store.temporaryFolder();
  const own = folder.path;
  for (const name of ['objects/info', 'refs']) mkdirSync(join(own, name), { recursive: true });
  const format = /objectformat\W+sha256/i.test(plainText(join(gitDir, 'config'))) ? 'sha256' : 'sha1';
  writeFileSync(join(own, 'config'), `[core]\nrepositoryFormatVersion = 1\n[extensions]\nobjectFormat = ${format}\n`);
  writeFileSync(join(own, 'objects/info/alternates'), `${pathForGit(join(gitDir, 'objects'))}\n`);
  for (const top of namesIn(gitDir).filter((name) =>
    /^(HEAD|index|sharedindex\.\w+|packed-refs|refs|shallow)$/.test(name),
  )) {
    for await (const { path, stats } of walk(gitDir, top)) {
      if (!stats.isFile()) continue;
      mkdirSync(dirname(join(own, path)), { recursive: true });
      copyFileSync(join(gitDir, path), join(own, path));
    }
  }
  // Git would compare the content of a file that is as new as the index, which needs the filters.
  if (statOf(join(own, 'index'))) utimesSync(join(own, 'index'), FAR_FUTURE, FAR_FUTURE);
  const env = { ...NO_USER_CONFIG, GIT_DIR: own, GIT_WORK_TREE: root };
  const signal = AbortSignal.timeout(PATIENCE_MS);
  return await job((args, options) => git(args, { cwd: root, env, signal, ...options }));
}

/** The id under which an index holds each file that has not been touched since git last wrote or read it. */
export async function untouchedFiles(run: RunGit): Promise<Map<GitPath, string>> {
  const touched = new Set(fields((await run(['diff-files', '-z', '--name-only', '--ignore-submodules'])).stdout));
  const entries = [...fields((await run(['ls-files', '-z', '--stage'])).stdout)].map(
    (entry) => [entry.slice(entry.indexOf('\t') + 1), entry.split(' ')[1] ?? ''] as const,
  );
  return new Map(entries.filter(([path]) => !touched.has(path)));
}
