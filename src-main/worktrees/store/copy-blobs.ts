import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { renamePathSync } from '../../common/held-files';
import { pacedEach } from '../../common/pacing';
import { namesIn } from '../files';
import { git, linesOf, NO_USER_CONFIG } from '../git/git';
import { borrowing, objectFolders } from '../git/repository';
import { looseIds, packFolder } from './object-files';
import type { Store } from './store';

/** Blobs that a repository of the user's has packed, and the object folders in which they lie. */
export interface PackedBlobs {
  ids: readonly string[];
  folders: readonly string[];
}

/** Finds those of the wanted blobs that a repository has staged and packed. A loose one would be compressed anew. */
export async function findPackedBlobs(root: string, wanted: ReadonlySet<string>): Promise<PackedBlobs> {
  const [objects = ''] = linesOf(
    await git(['rev-parse', '--path-format=absolute', '--git-path', 'objects'], { cwd: root }),
  );
  const folders = await objectFolders(objects);
  const loose = new Set((await Promise.all(folders.map(looseIds))).flat());
  const staged = linesOf(await git(['ls-files', '--format=%(objectname)'], { cwd: root }));
  const ids = new Set<string>();
  await pacedEach(staged, (id) => wanted.has(id) && !loose.has(id) && ids.add(id));
  return { ids: [...ids], folders };
}

/** Gives the store its own copy of these blobs, still compressed. It throws, and copies none, if any is damaged. */
export async function copyBlobs(store: Store, { ids, folders }: PackedBlobs): Promise<void> {
  await using folder = await store.temporaryFolder();
  const copies = join(folder.path, 'copies');
  for (const path of [copies, join(folder.path, 'pack')]) mkdirSync(path);
  // The user's objects are read through the store, so none of their configuration is in force, and nothing is fetched.
  const env = { ...NO_USER_CONFIG, GIT_DIR: store.dir, GIT_OBJECT_DIRECTORY: folder.path };
  const options = { cwd: store.dir, env, signal: store.home.closing.signal };
  const [name] = linesOf(
    await git(['pack-objects', '-q', '--window=0', '--delta-base-offset', join(copies, 'pack')], {
      ...options,
      env: { ...env, ...borrowing(folders) },
      input: `${ids.join('\n')}\n`,
    }),
  );
  // Git copies an object without asking whether its content fits its name.
  await git(['index-pack', '--verify', join(copies, `pack-${name}.pack`)], options);
  // Git sees a pack once it has its index, so that comes last.
  for (const file of namesIn(copies).sort((a, b) => Number(a.endsWith('.idx')) - Number(b.endsWith('.idx'))))
    renamePathSync(join(copies, file), join(packFolder(store.dir), file));
}
