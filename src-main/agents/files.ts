import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, statSync } from 'node:fs';
import { ProblemError } from '../../src-shared/problem';
import { decodeText } from '../common/decode-text';
import { DefinitionError } from './fault';
import { MAX_FILE_BYTES, normalize, tooLarge } from './text';

export function versionOf(bytes: Uint8Array): string {
  return createHash('sha256').update(bytes).digest('hex');
}

export function readDefinition(path: string): Buffer {
  const stats = statSync(path);
  if (!stats.isFile()) throw new DefinitionError(null, 'This is not a regular file. Remove it from the folder.');
  if (stats.size > MAX_FILE_BYTES) throw tooLarge();
  return readFileSync(path);
}

/** Reads a small file in any encoding. It refuses a link to a pipe or a device, since that read would never end. */
export function readSmallText(path: string): string {
  const stats = statSync(path);
  if (!stats.isFile()) throw new ProblemError('It is not a regular file.');
  if (stats.size > 2 ** 20) throw new ProblemError('It is over 1 MB. Shorten it.');
  return normalize(decodeText(readFileSync(path)));
}

export function makeFolder(dir: string): void {
  mkdirSync(dir, { recursive: true, mode: 0o700 });
}
