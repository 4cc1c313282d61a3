import type { Version } from '../git/differences';
import { LINK } from '../git/trees';
import type { GitPath } from '../paths';

/** `ours` is the folder's side of a merge, and `theirs` is the change's side. */
export type Side = 'ours' | 'theirs';
/** The base's, the folder's and the change's version of a path, where they have one. */
export type Stages = (Version | undefined)[];

/** Matches Muster's conflict markers. Their labels tell them from any markers that a project's own files hold. */
export const MARKER = /(<{7}|>{7}) muster-(folder|change)-[0-9a-f]{8}/;
/** Where a file and a folder want one name, git moves the file to a name that ends in its side's label. */
export const SET_ASIDE = /~muster-(folder|change|spare)-[0-9a-f]{8}$/;
/** Matches the change's copy of a file that cannot hold markers. Unlike a file set aside, it need not be removed. */
export const SPARE = /~muster-spare-[0-9a-f]{8}$/;

/** `path` is where the merged tree has the file. `by` is the side that did what `kind` names, such as deleting. */
export type Conflict = { path: GitPath } & (
  | { kind: 'lines' | 'both-added' }
  | { kind: 'binary' | 'link'; isNew: boolean; theirs: Version }
  | { kind: 'executable'; by: Side }
  | { kind: 'deleted'; by: Side; isModeOnly: boolean }
  | { kind: 'renamed-deleted'; by: Side; from: GitPath }
  | { kind: 'both-renamed'; from: GitPath; theirs: GitPath }
  | { kind: 'file-folder' | 'file-link'; by: Side; setAside: GitPath[] }
  | { kind: 'folder-renamed'; by: Side; added: GitPath; folder: GitPath; renamed: GitPath }
  | { kind: 'lock-file'; lost: string[]; hasMarkers: boolean }
);

/** One of the messages of `git merge-tree -z`. Its type is meant for programs, and does not change. */
export interface MergeMessage {
  type: string;
  paths: GitPath[];
}

export function pathsOf(conflicts: readonly Conflict[]): GitPath[] {
  const paths = conflicts.flatMap((each) => (each.kind === 'both-renamed' ? [each.path, each.theirs] : each.path));
  return [...new Set(paths)];
}

function ofTwoVersions(path: GitPath, isNew: boolean, ours: Version, theirs: Version, isBinary: boolean): Conflict {
  if (ours.mode === LINK) return { kind: 'link', path, isNew, theirs };
  if (ours.id === theirs.id) return { kind: 'executable', path, by: ours.mode > theirs.mode ? 'ours' : 'theirs' };
  return isBinary ? { kind: 'binary', path, isNew, theirs } : { kind: isNew ? 'both-added' : 'lines', path };
}

/** Works out the kind of conflict for each path that git could not merge. */
export function classify(stages: ReadonlyMap<GitPath, Stages>, messages: readonly MergeMessage[]): Conflict[] {
  const about = (type: string): Map<GitPath, GitPath[]> =>
    new Map(
      messages
        .filter((message) => message.type === `CONFLICT (${type})`)
        .flatMap(({ paths }) => paths.map((path) => [path, paths] as const)),
    );
  const [binary, bothRenamed] = [about('binary'), about('rename/rename')];
  const [renamedDeleted, distinct] = [about('rename/delete'), about('distinct modes')];
  const conflicts: Conflict[] = [];
  for (const [path, entries] of Map.groupBy(stages, ([name]) => name.replace(SET_ASIDE, ''))) {
    const setAside = entries.map(([name]) => name).filter((name) => name !== path);
    const [base, ours, theirs] = [0, 1, 2].map((stage) => entries.map(([, each]) => each[stage]).find(Boolean));
    const [from, oursName, theirsName] = bothRenamed.get(path) ?? [];
    if (from && theirsName && path === oursName)
      conflicts.push({ kind: 'both-renamed', path, from, theirs: theirsName });
    const oldName = renamedDeleted.get(path)?.[1];
    if (setAside.length > 0) {
      const isOurs = distinct.has(path) ? ours?.mode !== LINK : setAside[0]?.startsWith(`${path}~muster-folder`);
      const kind = distinct.has(path) ? 'file-link' : 'file-folder';
      conflicts.push({ kind, path, by: isOurs ? 'ours' : 'theirs', setAside });
    } else if (ours && theirs) conflicts.push(ofTwoVersions(path, !base, ours, theirs, binary.has(path)));
    else if (from) continue;
    else if (oldName) conflicts.push({ kind: 'renamed-deleted', path, by: ours ? 'ours' : 'theirs', from: oldName });
    else {
      const isModeOnly = (ours ?? theirs)?.id === base?.id;
      conflicts.push({ kind: 'deleted', path, by: ours ? 'theirs' : 'ours', isModeOnly });
    }
  }
  return conflicts;
}
