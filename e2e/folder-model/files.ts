/** A file as the model knows it. Its id stays the same when it is renamed. */
export interface File {
  path: string;
  /** The lines that get edited. They lie far apart, so that edits to two different ones always merge. */
  lines: readonly string[];
  executable: boolean;
  /** Whether only its owner may read it. Git does not record this, so no change carries it. */
  ownerOnly: boolean | 'perhaps';
  /** The name that is written in the file's fixed lines. Git finds two files alike only if they share it. */
  family: string;
}

/** Files by id. */
export type Tree = ReadonlyMap<string, File>;
/** Each changed file's state before and after, by id. The state is undefined where the file does not exist. */
export type Change = ReadonlyMap<string, { from?: File; to?: File }>;
export type Side = 'user' | 'subagent';

export const LINES = 4;

export function newFile(id: string, path: string, author: string): File {
  const lines = Array.from({ length: LINES }, (_, at) => `# ${author} began ${id}.${at}`);
  return { path, lines, executable: false, ownerOnly: false, family: id };
}

/** Every fixed line is a comment, so that `.gitignore` can be a file like any other. */
export function textOf({ lines, family }: File): string {
  const gap = (at: number) => [1, 2, 3, 4].map((row) => `# ${family} never changes at ${at}.${row} in ${family}\n`);
  return lines.map((line, at) => `${gap(at).join('')}${line}\n`).join('');
}

export function modeOf({ executable, ownerOnly }: File): number {
  return (executable ? 0o755 : 0o644) & (ownerOnly ? 0o700 : 0o777);
}

export function isSame(a?: File, b?: File): boolean {
  return a?.path === b?.path && a?.executable === b?.executable && a?.lines.join() === b?.lines.join();
}

export function between(before: Tree, after: Tree): Change {
  const ids = [...new Set([...before.keys(), ...after.keys()])].filter((id) => !isSame(before.get(id), after.get(id)));
  return new Map(ids.map((id) => [id, { from: before.get(id), to: after.get(id) }]));
}

export function reversed(change: Change): Change {
  return new Map([...change].map(([id, { from, to }]) => [id, { from: to, to: from }]));
}

export function pathsOf(...changes: Change[]): string[] {
  const files = changes.flatMap((change) => [...change.values()].flatMap(({ from, to }) => [from, to]));
  return [...new Set(files.flatMap((file) => file?.path ?? []))].toSorted();
}

export interface Merged {
  tree: Tree;
  /** By file id, what the sides disagree on: a line, a deletion against an edit, or the file's path or mode. */
  conflicts: Map<string, 'line' | 'deletion' | 'place'>;
}

/**
 * Merges changes into a tree, three ways, and settles each conflict for `side`. With `restores`, as for an undo or a
 * redo, a file that comes back has the permissions that it had. Without it, a new file is allowed to be private in two
 * cases: the user had deleted that file, or the same changes remove a private file, which may pass for a rename.
 */
export function merge(start: Tree, changes: readonly Change[], side: Side = 'user', restores = false): Merged {
  const tree = new Map(start);
  const conflicts: Merged['conflicts'] = new Map();
  const all = changes.flatMap((change) => [...change]);
  const removesPrivate = all.some(([id, { to }]) => !to && start.get(id)?.ownerOnly);
  for (const [id, { from, to }] of all) {
    const now = tree.get(id);
    const choose = <Value>(base: Value, ours: Value, theirs: Value, kind: 'line' | 'deletion' | 'place'): Value => {
      if (theirs === base || theirs === ours) return ours;
      if (ours === base) return theirs;
      if (conflicts.get(id) !== 'place') conflicts.set(id, kind);
      return side === 'user' ? ours : theirs;
    };
    let file: File | undefined;
    if (from && now && to) {
      file = {
        ...now,
        path: choose(from.path, now.path, to.path, 'place'),
        executable: choose(from.executable, now.executable, to.executable, 'place'),
        lines: now.lines.map((line, at) => choose(from.lines[at], line, to.lines[at], 'line')),
      };
    } else if (isSame(now, from) || isSame(now, to)) file = isSame(now, to) ? now : to;
    // Undo removes an added file even if it has become executable, as every file does on some drives.
    else if (restores && from && now && !to && isSame({ ...now, executable: from.executable }, from)) file = undefined;
    else file = choose(from, now, to, from?.path === (now ?? to)?.path ? 'deletion' : 'place');
    const ifNew = restores ? to?.ownerOnly : (removesPrivate || from) && 'perhaps';
    if (file) tree.set(id, { ...file, ownerOnly: now?.ownerOnly ?? (ifNew || false) });
    else tree.delete(id);
  }
  return { tree, conflicts };
}

/**
 * Returns the ids of the files that are not as these changes expect. A `moved` file has been renamed or deleted. An
 * `edited` file is one that the changes rename, and whose lines have changed. A `tangled` file has been moved, and the
 * changes also add it, rename it or change it twice.
 */
export function disturbed(start: Tree, changes: readonly Change[]): Record<'moved' | 'edited' | 'tangled', string[]> {
  const found = { moved: [] as string[], edited: [] as string[], tangled: [] as string[] };
  let tree = start;
  for (const change of changes) {
    for (const [id, { from, to }] of change) {
      const now = tree.get(id);
      const renames = from && to && from.path !== to.path;
      if (now && !from ? now.path !== to?.path : now?.path !== from?.path)
        found[renames || !from || changes.filter((each) => each.has(id)).length > 1 ? 'tangled' : 'moved'].push(id);
      else if (renames && !isSame(now, from)) found.edited.push(id);
    }
    tree = merge(tree, [change]).tree;
  }
  return found;
}
