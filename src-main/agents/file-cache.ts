import type { BigIntStats } from 'node:fs';
import { stampOf } from '../common/stamp';
import { readDefinition } from './files';

/** FAT's clock tick, the coarsest in common use. A file younger than this could change and keep its stamp. */
const CLOCK_TICK_MS = 2000;

/** Returns a function that reads and parses a file, or gives its earlier result if the file has not changed. */
export function cachedParser<File extends { path: string; stats: BigIntStats }, Parsed>(
  parse: (bytes: Buffer, file: File) => Parsed,
): (file: File) => Parsed {
  const cache = new Map<string, { stamp: string | null; bytes: Buffer; parsed: Parsed }>();
  return (file) => {
    const { path, stats } = file;
    const cached = cache.get(path);
    const stamp = stampOf(stats);
    if (cached?.stamp === stamp) return cached.parsed;
    const isSettled = Date.now() - Number(stats.ctimeMs) > CLOCK_TICK_MS;
    const bytes = readDefinition(path);
    const parsed = cached?.bytes.equals(bytes) ? cached.parsed : parse(bytes, file);
    cache.set(path, { stamp: isSettled ? stamp : null, bytes, parsed });
    return parsed;
  };
}
