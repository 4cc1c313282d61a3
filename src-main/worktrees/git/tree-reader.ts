import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { batched } from '../../common/batched';
import { logSwallowed } from '../../common/diagnostics';
import type { Store } from '../store/store';
import type { Tree } from '../worktrees';
import { streamBlobs } from './blobs';
import { parseVersions, type Version } from './differences';

export type Entries = ReadonlyMap<string, Version>;

/** A tree object is a list of `MODE NAME\0ID`, with no leading zero in a mode. */
const ENTRY = /(\d+) ([^\0]+)\0([^]{20})/g;

function parseTree(content: Buffer): Entries {
  const entries = new Map<string, Version>();
  for (const [, mode = '', name = '', id = ''] of content.toString('latin1').matchAll(ENTRY))
    entries.set(name, { mode: mode.padStart(6, '0'), id: Buffer.from(id, 'latin1').toString('hex') });
  return entries;
}

function treeReader(store: Store): (tree: Tree) => Promise<Entries> {
  const waiting: { id: Tree }[] = [];
  const readWaiting = batched(async () => {
    const read = new Map<Tree, Entries>();
    await streamBlobs(store, waiting.splice(0), async ({ id }, parts) => {
      read.set(id, parseTree(await buffer(Readable.from(parts))));
    }).catch((error: unknown) => logSwallowed('reading trees together', error));
    return read;
  });
  return async (tree) => {
    waiting.push({ id: tree });
    // A tree that could not be read is asked for alone, so that it is restored or only its own caller fails.
    return (await readWaiting()).get(tree) ?? parseVersions((await store.git(['ls-tree', '-z', tree])).stdout);
  };
}

const readers = new WeakMap<Store, ReturnType<typeof treeReader>>();

/** Reads the top of a tree. Callers that come together share one process, and a new tree is read with none. */
export function readTree(store: Store, tree: Tree): Promise<Entries> {
  const read = readers.get(store) ?? treeReader(store);
  readers.set(store, read);
  return read(tree);
}
