import { readFileSync, statSync } from 'node:fs';
import { decode, normalize } from '../../agents/decode';

const MAX_BYTES = 2 ** 20;

/** Reads a file of settings in any encoding. A project can link such a name to a pipe or a device, which never ends. */
export function readSmallText(path: string): string {
  const stats = statSync(path);
  if (!stats.isFile()) throw new Error('it is not a file');
  if (stats.size > MAX_BYTES) throw new Error('it is over 1 MB');
  return normalize(decode(readFileSync(path)).text);
}
