import { chmodSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { writeFileSync as writeAtomically } from 'atomically';
import { draftName } from './drafts';

/**
 * Replaces a file so that a crash or a full disk leaves the old content or the new. A link stays a link, and the file
 * keeps its mode unless `mode` is given. With `fsync: false` the promise does not cover a loss of power.
 */
export function writeWhole(
  path: string,
  data: string | Uint8Array,
  options: { mode?: number; fsync?: boolean } = {},
): void {
  writeAtomically(path, undefined, {
    ...options,
    // Snapshots know a draft by its name, and leave it out.
    tmpCreate: (target) => join(dirname(target), draftName()),
    // The library's own write does not notice when a disk that fills up takes only some of the bytes.
    tmpCreated(draft) {
      // The draft of a read-only file is read-only too. The library sets the mode again afterwards.
      chmodSync(draft, statSync(draft).mode | 0o200);
      writeFileSync(draft, data);
    },
  });
}
