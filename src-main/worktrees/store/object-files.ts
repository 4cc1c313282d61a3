import { createHash } from 'node:crypto';
import { createReadStream, lstatSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createInflate, inflateSync } from 'node:zlib';
import { codeOf } from '../../../src-shared/problem';
import { paced } from '../../common/pacing';
import { namesIn } from '../files';

/** The system writes a file to the disk by itself well within this time. */
export const WRITE_BACK_MS = 120_000;

/** An object's file up to this size is read in one go. Streaming a thousand of them held up a launch by two seconds. */
const SMALL_BYTES = 16 * 1024;

export interface ObjectFile {
  path: string;
  bytes: number;
  changedAt: number;
}

function describe(path: string): ObjectFile[] {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return stats ? [{ path, bytes: stats.size, changedAt: stats.ctimeMs }] : [];
}

function prefixesIn(objects: string): string[] {
  return namesIn(objects).filter((name) => name.length === 2);
}

function looseNamesIn(folder: string): string[] {
  return namesIn(folder).filter((name) => /^[0-9a-f]{38}$/.test(name));
}

/** The folders of a store in which objects have a file each. */
export function looseFolders(storeDir: string): string[] {
  const objects = join(storeDir, 'objects');
  return prefixesIn(objects).map((prefix) => join(objects, prefix));
}

export function loosePathsIn(folder: string): string[] {
  return looseNamesIn(folder).map((name) => join(folder, name));
}

/** The objects that have a file each in any repository's object folder. */
export async function looseIds(objects: string): Promise<string[]> {
  const ids: string[][] = [];
  for (const prefix of prefixesIn(objects))
    await paced(() => ids.push(looseNamesIn(join(objects, prefix)).map((name) => prefix + name)));
  return ids.flat();
}

export async function looseFiles(storeDir: string): Promise<ObjectFile[]> {
  const files: ObjectFile[] = [];
  for (const folder of looseFolders(storeDir)) await paced(() => files.push(...loosePathsIn(folder).flatMap(describe)));
  return files;
}

export function packFolder(storeDir: string): string {
  return join(storeDir, 'objects', 'pack');
}

/** The packs that git can see, which are those that have an index. */
export function packFiles(storeDir: string): ObjectFile[] {
  return namesIn(packFolder(storeDir))
    .filter((name) => /^pack-.*\.idx$/.test(name))
    .flatMap((name) => describe(join(packFolder(storeDir), name.replace(/idx$/, 'pack'))));
}

/** A file that git keeps beside a pack, such as its index. */
export function besidePack(pack: string, extension: 'idx' | 'rev'): string {
  return pack.replace(/pack$/, extension);
}

/** Whether an object's file holds something else than its name says. One that has just been packed is not damaged. */
export async function isLooseDamaged({ path, bytes }: ObjectFile): Promise<boolean> {
  const hash = createHash('sha1');
  const hashing = async (parts: AsyncIterable<Buffer>): Promise<void> => {
    for await (const part of parts) hash.update(part);
  };
  try {
    if (bytes <= SMALL_BYTES) await paced(() => hash.update(inflateSync(readFileSync(path))));
    else await pipeline(createReadStream(path), createInflate(), hashing);
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return false;
    if (codeOf(error)?.startsWith('Z_')) return true;
    throw error;
  }
  return hash.digest('hex') !== path.slice(-41, -39) + path.slice(-38);
}

const CHECKSUM_BYTES = 20;

/** Whether a file is there and ends in the SHA-1 of all the rest, as git's indexes and packs do. */
export async function hasSoundChecksum(path: string): Promise<boolean> {
  const hash = createHash('sha1');
  let tail = Buffer.alloc(0);
  try {
    for await (const part of createReadStream(path, { highWaterMark: 1024 ** 2 }) as AsyncIterable<Buffer>) {
      const unhashed = Buffer.concat([tail, part]);
      hash.update(unhashed.subarray(0, -CHECKSUM_BYTES));
      tail = unhashed.subarray(-CHECKSUM_BYTES);
    }
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return false;
    throw error;
  }
  return hash.digest().equals(tail);
}
