import { listSome } from '../text';
import { type Recorded, pathsOf } from './record';
import { isUnlanded, type Run, type Selected } from './runs';

/** Says why a part has not landed, in words that cannot be taken to be about the whole. Returns undefined if it has. */
export function describeSelected({ state, files, conflicts = [], note, verification }: Selected): string | undefined {
  const names = `Selected: ${listSome(files.map(({ path, hunks }) => nameOfPart(path, !hunks)))}.`;
  const say = (first: string, why?: string): string => `${[first, why].filter(Boolean).join(' ')}\n${names}`;
  switch (state) {
    case 'landed':
      return undefined;
    case 'pending':
      return say('The selected part has not landed.', note);
    case 'conflict':
      return say(`The selected part conflicts with changes to ${listSome(conflicts)}, so nothing was written.`, note);
    case 'verify_failed':
      return verification?.outcome === 'failed'
        ? say('The selected part fails verify by itself, so nothing was written. It may need more of the change.', note)
        : say('The selected part could not be verified, so nothing was written.', note);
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
  return isWhole ? path : `${path} (in part)`;
}
