interface Placed {
  id: string;
  path: string;
}

export type TreeRow<File> = { depth: number; name: string } & (
  | { kind: 'folder'; path: string; isOpen: boolean }
  | { kind: 'file'; file: File }
);

/** Sorts files as a tree lists them, with each folder's folders before its files. */
export function byTreeOrder(a: Placed, b: Placed): number {
  const [first, second] = [a.path.split('/'), b.path.split('/')];
  const at = first.findIndex((name, index) => name !== second[index] || index === second.length - 1);
  const level = at < 0 ? first.length - 1 : at;
  const isFile = (names: string[]): number => Number(level === names.length - 1);
  const [one = '', other = ''] = [first[level], second[level]];
  const compare = (x: string, y: string): number => (x < y ? -1 : Number(x > y));
  return isFile(first) - isFile(second) || compare(one.toLowerCase(), other.toLowerCase()) || compare(one, other);
}

/** Returns the rows of files that are in tree order. A folder that holds only one folder shares its row. */
export function treeRows<File extends Placed>(files: readonly File[], closed: ReadonlySet<string>): TreeRow<File>[] {
  const folderOf = ({ path }: File, prefix: string): string =>
    path.slice(0, Math.max(prefix.length, path.indexOf('/', prefix.length) + 1));

  function rowsBelow(prefix: string, inside: readonly File[], depth: number): TreeRow<File>[] {
    return [...Map.groupBy(inside, (file) => folderOf(file, prefix))].flatMap(([start, group]): TreeRow<File>[] => {
      if (start === prefix)
        return group.map((file) => ({ kind: 'file', file, depth, name: file.path.slice(prefix.length) }));
      let path = start;
      for (;;) {
        const [only = path, ...others] = new Set(group.map((file) => folderOf(file, path)));
        if (others.length > 0 || only === path) break;
        path = only;
      }
      const isOpen = !closed.has(path);
      const row = { kind: 'folder', path, isOpen, depth, name: path.slice(prefix.length, -1) } as const;
      return [row, ...(isOpen ? rowsBelow(path, group, depth + 1) : [])];
    });
  }
  return rowsBelow('', files, 0);
}
