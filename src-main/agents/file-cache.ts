import type { BigIntStats } from 'node:fs';
import { stampOf } from '../common/stamp';
import { readDefinition } from './files';

/** The coarsest clock of a common file system, FAT's. A file that is younger could change and keep its stamp. */
const CLOCK_TICK_MS = 2000;

/** Reads and parses a file, and does neither for one that has not changed. */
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
