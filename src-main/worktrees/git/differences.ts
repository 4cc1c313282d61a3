import type { Change } from '../../../src-shared/log/runs';
import type { GitPath } from '../paths';
import type { Store } from '../store/store';
import { fields } from './git';
import { remembered } from './remembered';

export interface Version {
  mode: string;
  id: string;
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

/** What happens to one path. Null is "no file here". */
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

async function compare(store: Store, { base, result }: Change): Promise<Difference> {
  const output = fields((await store.git(['diff-tree', '-r', '-z', '--raw', '--numstat', base, result])).stdout);
  const difference: Difference = { edits: [], counts: [] };
  for (const field of output) {
    if (!field.startsWith(':')) {
      difference.counts.push(field.split('\t', 2));
      continue;
    }
    const [fromMode = '', toMode = '', fromId = '', toId = '', status] = field.slice(1).split(' ');
    difference.edits.push({
      path: output.next().value ?? '',
      from: status === 'A' ? null : { mode: fromMode, id: fromId },
      to: status === 'D' ? null : { mode: toMode, id: toId },
    });
  }
  return difference;
}

/** A change is listed for its report, and again at each step of its landing. */
const knownDifferences = remembered<Difference>(256);

export async function differenceOf(store: Store, change: Change): Promise<Difference> {
  if (change.base === change.result) return { edits: [], counts: [] };
  return knownDifferences(`${store.dir} ${change.base} ${change.result}`, () => compare(store, change));
}
