import type { BigIntStats } from 'node:fs';

/**
 * Returns a stamp that changes whenever a file is written or replaced, except within one tick of the disk's clock. A
 * missing file has the empty stamp. The database's stamp is stored in the home, so its form must stay as it is.
 */
export function stampOf(stats: BigIntStats | undefined): string {
  return stats ? `${stats.ino} ${stats.size} ${stats.mtimeNs} ${stats.ctimeNs}` : '';
}
