import type { Readable } from 'node:stream';
import { ProblemError } from '../../../src-shared/problem';
import { LostObjects, type Store } from '../store/store';

export type Parts = AsyncIterable<Buffer>;

/** Splits the output of `cat-file --batch` into blobs, without holding a whole one in memory. Null is a lost one. */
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
  /** Returns those that are lost. */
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
  const lost = await stream(wanted);
  if (lost.length > 0) await store.mend({ ids: lost.map(({ id }) => id), folders: [] });
  const [gone] = await stream(lost);
  if (gone) throw new LostObjects(store, `the file ${gone.id} is missing`);
}

export async function readBlob(store: Store, id: string): Promise<Buffer> {
  return Buffer.from((await store.git(['cat-file', 'blob', id])).stdout, 'latin1');
}
