import { pacedEach } from '../../common/pacing';
import type { GitPath } from '../paths';
import type { Store } from '../store/store';
import type { Version } from './differences';

/** One entry as `ls-files -z --stage --debug` prints it. */
const ENTRY = /(\d+) (\w+) \d\t([^\0]*)\0 *ctime: (\d+)[^]*?size: .*\n/g;

export interface IndexEntry extends Version {
  /** When the file had last changed in any way as git saw it, in milliseconds since 1970, rounded down to a second. */
  changedAt: number;
}

/** An index's files by path, as a snapshot remembers them. */
export type IndexEntries = ReadonlyMap<GitPath, IndexEntry>;

/** What one of the store's indexes holds, by path. An index that is not there is empty. */
export async function indexEntries(store: Store, index: string): Promise<Map<GitPath, IndexEntry>> {
  const { stdout } = await store.git(['ls-files', '-z', '--stage', '--debug'], { on: { root: store.dir, index } });
  const entries = new Map<GitPath, IndexEntry>();
  await pacedEach(stdout.matchAll(ENTRY), ([, mode = '', id = '', path = '', seconds]) =>
    entries.set(path, { mode, id, changedAt: Number(seconds) * 1000 }),
  );
  return entries;
}
