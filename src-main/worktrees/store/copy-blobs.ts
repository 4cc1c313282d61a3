import { mkdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { ProblemError } from '../../../src-shared/problem';
import { pacedEach } from '../../common/pacing';
import { namesIn } from '../files';
import { git, linesOf, NO_USER_CONFIG } from '../git/git';
import { borrowing, objectFolders } from '../git/repository';
import { looseIds, packFolder } from './object-files';
import type { Store } from './store';

/**
 * Gives the store its own copy of those of these blobs that a repository of the user's has packed, which takes no
 * compressing. The blobs are given by id, with their sizes. It copies nothing if git finds any fault with them.
 */
export async function copyPackedBlobs(store: Store, root: string, sizes: ReadonlyMap<string, number>): Promise<void> {
  const { signal } = store.home.closing;
  const about = ['rev-parse', '--show-object-format', '--path-format=absolute', '--git-path', 'objects'];
  const [format, objects = ''] = linesOf(await git(about, { cwd: root, signal }));
  if (format !== 'sha1') return;
  const theirs = await objectFolders(objects);
  // Git checks the sum of each packed object that it copies. It would take a loose one on trust, and compress it again.
  const loose = new Set((await Promise.all(theirs.map(looseIds))).flat());
  // Git lists its packs anew for each object that it cannot find, so it is asked only for those that it has staged.
  const staged = linesOf(await git(['ls-files', '--format=%(objectname)'], { cwd: root, signal }));
  const ids: string[] = [];
  await pacedEach(staged, (id) => sizes.has(id) && !loose.has(id) && ids.push(id));
  if (ids.length === 0) return;

  await using folder = await store.temporaryFolder();
  const packs = join(folder.path, 'pack');
  mkdirSync(packs);
  // Their objects are read through the store, so none of their configuration is in force, and nothing is fetched.
  const env = { ...NO_USER_CONFIG, GIT_DIR: store.dir, GIT_OBJECT_DIRECTORY: folder.path, ...borrowing(theirs) };
  const run = async (args: readonly string[], lines: readonly string[]): Promise<string[]> => {
    const result = await git(args, { cwd: store.dir, env, signal, input: `${lines.join('\n')}\n` });
    // After a wrong sum git goes on with whatever it can still read.
    if (result.stderr) throw new ProblemError(`git ${args[0]} found a fault in ${objects}: ${result.stderr}`);
    return linesOf(result);
  };
  const answers = await run(['cat-file', '--batch-check', '--buffer'], ids);
  const found: string[] = [];
  await pacedEach(ids.entries(), ([at, id]) => answers[at] === `${id} blob ${sizes.get(id)}` && found.push(id));
  if (found.length === 0) return;
  await run(['pack-objects', '-q', '--window=0', '--delta-base-offset', join(packs, 'pack')], found);
  // Git sees a pack once it has its index, so that comes last.
  for (const name of namesIn(packs).sort((a, b) => Number(a.endsWith('.idx')) - Number(b.endsWith('.idx'))))
    renameSync(join(packs, name), join(packFolder(store.dir), name));
}
