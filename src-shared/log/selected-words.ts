import { listSome } from '../text';
import { type Recorded, pathsOf } from './record';
import { isUnlanded, type Run, type Selected } from './runs';

/** Says why a part has not landed, in words that cannot be taken to be about the whole. Returns undefined if it has. */
export function describeSelected({ state, files, conflicts = [], note, verification }: Selected): string | undefined {
  const part = `The selected part (${listSome(files.map(({ path, hunks }) => nameOfPart(path, !hunks)))})`;
  const why = (first: string): string => [first, note].filter(Boolean).join(' ');
  switch (state) {
    case 'landed':
      return undefined;
    case 'pending':
      return why(`${part} has not landed.`);
    case 'conflict':
      return `${part} conflicts with changes to ${listSome(conflicts)}. Nothing was written.`;
    case 'verify_failed':
      return verification?.outcome === 'failed'
        ? why(`${part} fails verify by itself, so nothing was written. It may need more of the change.`)
        : why(`${part} could not be verified, so nothing was written.`);
  }
}

/** Says what the folder has of a run whose latest work still waits. Returns undefined if no part of that has landed. */
export function describeLandedParts(run: Run): string | undefined {
  if (!isUnlanded(run) || !run.landed.some(({ selected }) => selected)) return undefined;
  const how = run.landed.some(({ unverified }) => unverified) ? ', unverified' : '';
  return `Landed so far${how}: ${nameLanded(run.landed, pathsOf(run.change?.files ?? []))}.`;
}

/** Names what these landings wrote. A file that is also among the `waiting` ones has landed only in part. */
export function nameLanded(
  entries: readonly Pick<Recorded, 'files'>[],
  waiting: readonly string[],
  limit?: number,
): string {
  const left = new Set(waiting);
  const names = pathsOf(entries.flatMap(({ files }) => files)).map((path) => nameOfPart(path, !left.has(path)));
  return listSome(names, limit) || 'no file';
}

function nameOfPart(path: string, isWhole: boolean): string {
  return isWhole ? path : `part of ${path}`;
}
