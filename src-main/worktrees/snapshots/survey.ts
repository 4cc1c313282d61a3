import { join } from 'node:path';
import { pacedEach } from '../../common/pacing';
import { findExtras } from '../checkouts/extras';
import { fields } from '../git/git';
import { readRepository } from '../git/repository';
import { EMPTY_BLOB, indexInfo } from '../git/trees';
import { isContent, prober, type GitPath, type Layout } from '../paths';
import { hasSoundChecksum } from '../store/object-files';
import type { Store } from '../store/store';
import { planUpdate } from './indexing';
import { listProject } from './listing';
import { projectIndex, requireCopyable } from './project-snapshot';

/** Stands for every file in an index that only lists names. */
const EMPTY_FILE = { mode: '100644', id: EMPTY_BLOB };

/** Throws what a snapshot would throw about the folder or its size, without copying any of it. */
export async function requireFits(store: Store, layout: Layout): Promise<void> {
  await requireCopyable(store, layout);
  const listing = await listProject(store, layout.root);
  const on = projectIndex(store, layout);
  const indexed = (await hasSoundChecksum(on.index)) ? (await store.git(['ls-files', '-z'], { on })).stdout : '';
  await pacedEach(fields(indexed), (path) => listing.delete(path));
  const isTracked = (path: GitPath): boolean => listing.get(path) ?? false;
  await planUpdate(layout.root, { refresh: listing.keys(), isTracked }, store.home.platform);
}

/** The project's ignored files that look like secrets, by paths from the root. It copies nothing. */
export async function findSecrets(store: Store, layout: Layout): Promise<string[]> {
  await requireCopyable(store, layout);
  const [listing, { excludes }] = await Promise.all([listProject(store, layout.root), readRepository(layout.root)]);
  const probe = prober(layout.root);
  const files: { path: string; to: typeof EMPTY_FILE }[] = [];
  await pacedEach(listing.keys(), (path) => isContent(probe(path)) && files.push({ path, to: EMPTY_FILE }));
  await using folder = await store.temporaryFolder();
  const on = { root: layout.root, index: join(folder.path, 'index') };
  await store.git(['update-index', '-z', '--index-info'], { on, input: indexInfo(files) });
  return (await findExtras(store, layout, excludes, on)).secrets;
}
