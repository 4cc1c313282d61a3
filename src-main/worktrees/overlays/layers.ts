import type { BigIntStats } from 'node:fs';
import { join } from 'node:path';
import { namesIn, removeAll } from '../files';
import { prober, type GitPath } from '../paths';
import type { Store } from '../store/store';

const ON = '_on_';

/** An overlay's name holds that of its layer, so that no loss of power can pass it off as a whole checkout. */
export function overlayName(name: string, layer: string): string {
  return name + ON + layer;
}

/** Returns the layer that a checkout of this name rests on, or undefined if it is no overlay. */
export function layerOf(name: string): string | undefined {
  return name.split(ON)[1];
}

function layersDir({ home, key }: Store): string {
  return join(home.worktrees, key, 'layers');
}

/**
 * Returns a layer's folder, and the part of it that has what the worktrees were given: `.git` and the ignored files.
 * That part lasts as long as any of them does. The rest of the folder can be made again from the store.
 */
export function layerFolders(store: Store, layer: string): { dir: string; given: string } {
  const dir = join(layersDir(store), layer);
  return { dir, given: join(dir, 'given') };
}

/** Deletes the layers that no overlay rests on. An overlay is made before its layer, so the layers are listed first. */
export async function removeUnusedLayers(store: Store): Promise<void> {
  const layers = namesIn(layersDir(store));
  const used = new Set(namesIn(join(store.dir, 'slots')).map(layerOf));
  for (const layer of layers) if (!used.has(layer)) await removeAll(layerFolders(store, layer).dir);
}

/** An overlay marks a deleted path with a character device, called a whiteout, which no run can make otherwise. */
export function isWhiteout(entry: { isCharacterDevice(): boolean } | undefined): boolean {
  return entry?.isCharacterDevice() ?? false;
}

/** A folder to write in, and the layers that show through it, topmost first. A whole checkout has none. */
export interface Ground {
  root: string;
  beneath: readonly string[];
}

export type Finder = (path: GitPath) => { layer: string; stats: BigIntStats } | undefined;

/** Returns a `prober` for folders that are stacked, topmost first, as an overlay would show them. */
export function finderIn(layers: readonly string[]): Finder {
  const probes = layers.map((layer) => ({ layer, probe: prober(layer) }));
  const folders = new Map<GitPath, boolean>([['', true]]);
  const find: Finder = (path) => {
    const parent = path.slice(0, Math.max(0, path.lastIndexOf('/')));
    if (!folders.has(parent)) folders.set(parent, find(parent)?.stats.isDirectory() ?? false);
    for (const { layer, probe } of folders.get(parent) ? probes : []) {
      const stats = probe(path);
      if (stats) return isWhiteout(stats) ? undefined : { layer, stats };
    }
    return undefined;
  };
  return find;
}
