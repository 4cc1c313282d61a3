import type { Change } from '../../../src-shared/log/runs';
import { batched } from '../../common/batched';
import { logSwallowed } from '../../common/diagnostics';
import type { GitPath } from '../paths';
import type { Store } from '../store/store';
import { fields } from './git';
import { remembered } from './remembered';

export interface Version {
  mode: string;
  id: string;
}

export function isSameVersion(a: Version | null | undefined, b: Version | null | undefined): boolean {
  return a?.id === b?.id && a?.mode === b?.mode;
}

/** Reads the output of `ls-tree -z` or `ls-files -z --stage`. */
export function parseVersions(output: string): Map<GitPath, Version> {
  const versions = new Map<GitPath, Version>();
  for (const entry of fields(output)) {
    const tab = entry.indexOf('\t');
    const [mode = '', ...rest] = entry.slice(0, tab).split(' ');
    versions.set(entry.slice(tab + 1), { mode, id: rest.find(({ length }) => length >= 40) ?? '' });
  }
  return versions;
}

/** What happens to one path. A version is null where there is no file. */
export interface Edit {
  path: GitPath;
  from: Version | null;
  to: Version | null;
}

export interface Difference {
  edits: Edit[];
  /** Added and deleted lines for each edit, as git prints them. */
  counts: string[][];
}

const NONE: Difference = { edits: [], counts: [] };
const DIFF = ['diff-tree', '-r', '-z', '--raw', '--numstat'];
/** With `--stdin`, git heads the answer for each pair of trees with that pair. */
const HEADING = /^[0-9a-f]{40} [0-9a-f]{40}\n/;

/** Returns the differences by their headings. Output that has no heading is under the empty one. */
function parseDifferences(stdout: string): Map<string, Difference> {
  let current: Difference = { edits: [], counts: [] };
  const all = new Map([['', current]]);
  const output = fields(`${stdout}\0`);
  for (let field of output) {
    for (let heading; (heading = HEADING.exec(field)?.[0]); field = field.slice(heading.length))
      all.set(heading, (current = { edits: [], counts: [] }));
    if (field.startsWith(':')) {
      const [fromMode = '', toMode = '', fromId = '', toId = '', status] = field.slice(1).split(' ');
      current.edits.push({
        path: output.next().value ?? '',
        from: status === 'A' ? null : { mode: fromMode, id: fromId },
        to: status === 'D' ? null : { mode: toMode, id: toId },
      });
    } else if (field) current.counts.push(field.split('\t', 2));
  }
  return all;
}

/** Lists a change without reading its files, and so without counting their lines. */
export async function uncountedEdits(store: Store, { base, result }: Change): Promise<Edit[]> {
  if (base === result) return [];
  return parseEdits((await store.git(['diff-tree', '-r', '-z', base, result])).stdout);
}

/** Reads the raw output of a diff with `-z`. */
export function parseEdits(stdout: string): Edit[] {
  return parseDifferences(stdout).get('')?.edits ?? [];
}

/** Changes that are listed at the same time share a process, which took a Stop of 100 runs from 1 s to 0.8 s. */
function comparer(store: Store): (change: Change) => Promise<Difference> {
  const waiting: string[] = [];
  const compareWaiting = batched(async () => {
    const input = waiting.splice(0).join('');
    return parseDifferences((await store.git([...DIFF, '--stdin'], { input })).stdout);
  });
  // A change is listed for its report, and again at each step of its landing.
  const known = remembered<Difference>(256);
  return ({ base, result }) => {
    const heading = `${base} ${result}\n`;
    return known(heading, async () => {
      waiting.push(heading);
      const shared = await compareWaiting().catch((error: unknown) => logSwallowed('listing changes together', error));
      // A change with a lost object is asked for alone, so that the object is restored or only that change fails.
      return (
        shared?.get(heading) ?? parseDifferences((await store.git([...DIFF, base, result])).stdout).get('') ?? NONE
      );
    });
  };
}

const comparers = new WeakMap<Store, ReturnType<typeof comparer>>();

export async function differenceOf(store: Store, change: Change): Promise<Difference> {
  if (change.base === change.result) return NONE;
  const compare = comparers.get(store) ?? comparer(store);
  comparers.set(store, compare);
  return compare(change);
}
