import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { inflateSync } from 'node:zlib';
import { codeOf, ProblemError } from '../../../src-shared/problem';
import { statOf } from '../paths';
import { LostObjects, type Store } from '../store/store';

/** A landing within these limits is read without starting git, which took a fan-out of 100 from 7.3 s to 6.2 s. */
const SMALL = { count: 32, packedBytes: 64 * 1024 };

export type Parts = AsyncIterable<Buffer> | Buffer[];

/** Reads a blob that has a small file of its own, as one that was just captured has. */
function readLoose(store: Store, id: string): Buffer | null {
  const file = join(store.dir, 'objects', id.slice(0, 2), id.slice(2));
  if ((statOf(file)?.size ?? Infinity) > SMALL.packedBytes) return null;
  try {
    const object = inflateSync(readFileSync(file));
    return object.subarray(object.indexOf(0) + 1);
  } catch (error) {
    // The blob has just been packed, or it is damaged. Asking git deals with both.
    if (/^(ENOENT|Z_)/.test(codeOf(error) ?? '')) return null;
    throw error;
  }
}

/** Splits the output of `cat-file --batch` into blobs, without holding one in memory. A lost blob reads as null. */
function blobReader(output: Readable): () => Promise<Parts | null> {
  const chunks: AsyncIterator<Buffer, undefined> = output[Symbol.asyncIterator]();
  let rest: Buffer = Buffer.alloc(0);
  const fill = async (): Promise<void> => {
    const { value } = await chunks.next();
    if (!value) throw new ProblemError('git stopped while it was reading the files to land');
    rest = rest.length > 0 ? Buffer.concat([rest, value]) : value;
  };
  const take = (count: number): Buffer => {
    const taken = rest.subarray(0, count);
    rest = rest.subarray(count);
    return taken;
  };
  async function* partsOf(size: number): AsyncGenerator<Buffer> {
    for (let left = size; ;) {
      if (rest.length === 0) await fill();
      if (left === 0) return void take(1);
      const part = take(left);
      left -= part.length;
      yield part;
    }
  }
  return async () => {
    while (!rest.includes('\n')) await fill();
    const header = take(rest.indexOf('\n') + 1).toString();
    const size = Number(header.split(' ')[2]);
    return Number.isNaN(size) ? null : partsOf(size);
  };
}

/** Hands each blob to `take`, one after another. */
export async function streamBlobs<T extends { id: string }>(
  store: Store,
  wanted: readonly T[],
  take: (item: T, parts: Parts) => Promise<void>,
): Promise<void> {
  const packed: T[] = [];
  for (const item of wanted) {
    const content = wanted.length <= SMALL.count ? readLoose(store, item.id) : null;
    if (content) await take(item, [content]);
    else packed.push(item);
  }
  /** Streams these blobs, and returns the items whose blob is lost. */
  const stream = async (items: readonly T[]): Promise<T[]> => {
    const lost: T[] = [];
    const read = async (output: Readable): Promise<void> => {
      const nextBlob = blobReader(output);
      for (const item of items) {
        const parts = await nextBlob();
        if (parts) await take(item, parts);
        else lost.push(item);
      }
    };
    if (items.length > 0)
      await store.git(['cat-file', '--batch'], { input: items.map(({ id }) => `${id}\n`).join(''), read });
    return lost;
  };
  const lost = await stream(packed);
  if (lost.length > 0) await store.mend({ ids: lost.map(({ id }) => id), folders: [] });
  const [gone] = await stream(lost);
  if (gone) throw new LostObjects(store, `the file ${gone.id} is missing`);
}

export async function readBlob(store: Store, id: string): Promise<Buffer> {
  return Buffer.from((await store.git(['cat-file', 'blob', id])).stdout, 'latin1');
}
