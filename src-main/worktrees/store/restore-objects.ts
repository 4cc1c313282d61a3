import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { linesOf } from '../git/git';
import { indexEntries } from '../git/index-entries';
import { borrowing, readRepository } from '../git/repository';
import { updateIndex } from '../snapshots/indexing';
import { listProject } from '../snapshots/listing';
import { packFolder } from './object-files';
import type { Store, Wanted } from './store';

type Environment = Record<string, string>;

/** Returns the ids that name an object which git can find. */
export async function presentAmong(store: Store, ids: Iterable<string>, env: Environment = {}): Promise<string[]> {
  const input = [...ids].map((id) => `${id}\n`).join('');
  if (!input) return [];
  const answers = linesOf(await store.git(['cat-file', '--batch-check=%(objectname)', '--buffer'], { input, env }));
  return answers.filter((line) => !line.includes(' '));
}

/** Lists each object that these ids lead to, as its id and a path. A lost object is a question mark and its id. */
export async function reachableFrom(store: Store, ids: readonly string[], env: Environment = {}): Promise<string[]> {
  const input = ids.map((id) => `${id}\n`).join('');
  const { stdout } = await store.git(['rev-list', '--objects', '--missing=print', '--stdin'], { input, env });
  return stdout.split('\n').slice(0, -1);
}

/** Takes these files in through a new index, which writes whichever of them and of their folders the store lacks. */
async function takeInAgain(store: Store, root: string, paths: Iterable<string>): Promise<void> {
  await using folder = await store.temporaryFolder();
  const on = { root, index: join(folder.path, 'index') };
  await updateIndex(store, on, { refresh: paths, isTracked: () => true, held: new Set() });
  await store.writeTree(on);
}

/**
 * Writes lost objects again, from the project's files and from its git objects. Returns the ids that are wanted, or
 * that the wanted ones lead to, and are still lost.
 */
export async function restoreObjects(store: Store, root: string, { ids, folders }: Wanted): Promise<string[]> {
  if (existsSync(root)) await takeInAgain(store, root, (await listProject(store, root)).keys());
  const wanted = new Set(ids);
  for (const on of folders) {
    const indexed = await indexEntries(store, on.index);
    const present = new Set(
      await presentAmong(
        store,
        indexed.values().map(({ id }) => id),
      ),
    );
    const lost = [...indexed].filter(([, { id }]) => !present.has(id));
    await takeInAgain(
      store,
      on.root,
      lost.map(([path]) => path),
    );
    for (const [, { id }] of lost) wanted.add(id);
  }
  if (wanted.size === 0) return [];

  // The user's objects are read through the store, so that none of their configuration is in force.
  const env = borrowing(existsSync(root) ? (await readRepository(root)).objects : []);
  const found = await presentAmong(store, wanted, env);
  const lines = await reachableFrom(store, found, env);
  const available = new Set(lines.filter((line) => !line.startsWith('?')).map((line) => line.slice(0, 40)));
  const toCopy = available.difference(new Set(await presentAmong(store, available)));
  if (toCopy.size > 0) {
    const input = `${[...toCopy].join('\n')}\n`;
    await store.git(['pack-objects', '-q', '--window=0', join(packFolder(store.dir), 'pack')], { input, env });
  }
  return [
    ...wanted.difference(new Set(found)),
    ...lines.filter((line) => line.startsWith('?')).map((line) => line.slice(1)),
  ];
}
