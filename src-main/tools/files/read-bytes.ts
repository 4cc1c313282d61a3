import { missing } from '../../workspaces/refusals';
import type { RunFolder } from '../run-folder';

export interface FileBytes {
  /** The resolved path. */
  path: string;
  /** The size of the whole file. */
  size: number;
  bytes: Buffer;
}

/** Reads up to `length` bytes of a file that must exist. */
export async function readBytes(
  { files, reach }: RunFolder,
  given: string,
  length: number,
  offset = 0,
): Promise<FileBytes> {
  const { path, content } = await files.read({ path: given, purpose: 'read', reach, offset, length });
  if (!content) throw missing(path);
  return { path, size: content.size, bytes: Buffer.from(content.bytes) };
}
