import { statfsSync } from 'node:fs';
import { join } from 'node:path';
import { ProblemError } from '../../../src-shared/problem';
import { plural } from '../../../src-shared/text';
import { namesIn, sizeOf, type Size } from '../files';
import { toText, type GitPath } from '../paths';

const GB = 1024 ** 3;
const SURVEY_MS = 500;

export const LIMITS = {
  files: 250_000,
  /** These limit the bytes that one snapshot may take in. */
  bytes: 4 * GB,
  untrackedBytes: GB,
  listingSeconds: 20,
  /** These limit each project's idle checkouts. */
  poolBytes: 5 * GB,
  poolShareOfFreeDisk: 0.1,
  poolFolders: 128,
  poolDays: 14,
};

/** The bytes that a project's idle worktrees may take on the disk that holds this folder. */
export function poolRoom(dir: string): number {
  const { bavail, bsize } = statfsSync(dir);
  return Math.min(LIMITS.poolBytes, bavail * bsize * LIMITS.poolShareOfFreeDisk);
}

function describeBytes(bytes: number): string {
  return bytes >= GB ? `${Number((bytes / GB).toFixed(1))} GB` : `${Math.ceil(bytes / 1024 ** 2)} MB`;
}

function refusal(cause: string, largest: readonly string[]): ProblemError {
  return new ProblemError(
    `${cause} A snapshot is limited to ${plural(LIMITS.files, 'file')} and ${describeBytes(LIMITS.bytes)}, of which ` +
      `${describeBytes(LIMITS.untrackedBytes)} untracked.${largest.length > 0 ? ` Largest: ${largest.join(', ')}.` : ''} ` +
      'List what subagents do not need in .gitignore, or open a smaller folder. Subagents that only read still work.',
    'folder',
  );
}

/** The refusal for a list of files, each with its weight in `unit`. */
export function tooLarge(root: string, unit: keyof Size, files: Iterable<[GitPath, number]>): ProblemError {
  const totals = new Map<string, number>();
  for (const [path, weight] of files) {
    const top = path.slice(0, path.indexOf('/') + 1) || path;
    totals.set(top, (totals.get(top) ?? 0) + weight);
  }
  const largest = [...totals].sort((a, b) => b[1] - a[1]).slice(0, 3);
  const describe = (total: number): string => (unit === 'bytes' ? describeBytes(total) : plural(total, 'file'));
  return refusal(
    `${root} is too large to copy for a subagent.`,
    largest.map(([top, total]) => `${toText(top)} (${describe(total)})`),
  );
}

/** The refusal for a folder that would take too long to list. It names what a brief look finds. */
export async function tooWide(root: string, cause: string): Promise<ProblemError> {
  const deadline = performance.now() + SURVEY_MS;
  const sizes = await Promise.all(
    namesIn(root)
      .slice(0, 200)
      .map(async (name) => ({ name, ...(await sizeOf(join(root, name), () => performance.now() > deadline)) })),
  );
  const largest = sizes.sort((a, b) => b.bytes - a.bytes).slice(0, 3);
  return refusal(
    cause,
    largest.map(({ name, bytes }) => `${name} (${describeBytes(bytes)} or more)`),
  );
}
