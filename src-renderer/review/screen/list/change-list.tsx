import { useVirtualizer } from '@tanstack/react-virtual';
import {
  type KeyboardEvent,
  type ReactNode,
  useCallback,
  useEffect,
  useEffectEvent,
  useMemo,
  useRef,
  useState,
} from 'react';
import { FilesCheckbox } from '../../partial/checkboxes';
import type { ListedChange } from '../changes/changes-of';
import { type Group, groupOf, type Ranks } from '../changes/order';
import { focusDiffs } from '../keys';
import { goToChange, goToFile, useReview } from '../review-store';
import type { ShownFile } from '../shown';
import { type TreeRow, treeRows } from './file-tree';
import { ChangeRow, FileRow, FolderRow } from './rows';

type Row = { key: string } & (
  | { kind: 'group'; group: Group; count: number }
  | { kind: 'change'; change: ListedChange }
  | TreeRow<ShownFile>
);

const HEIGHTS: Record<Row['kind'], number> = { group: 30, change: 48, folder: 26, file: 26 };

interface Props {
  changes: readonly ListedChange[];
  ranks: Ranks;
  current: ListedChange | undefined;
  files: readonly ShownFile[];
  /** Whether parts of the current change can be chosen to land. */
  isSelectable: boolean;
}

function rowsOf({ changes, ranks, current }: Pick<Props, 'changes' | 'ranks' | 'current'>, tree: Row[]): Row[] {
  return [...Map.groupBy(changes, ({ id }) => groupOf(ranks.get(id) ?? 0))].flatMap(([group, members]): Row[] => [
    { kind: 'group', key: group, group, count: members.filter(({ kind }) => kind !== 'total').length },
    ...members.flatMap((change): Row[] => [
      { kind: 'change', key: `change ${change.id}`, change },
      ...(change.id === current?.id ? tree : []),
    ]),
  ]);
}

/** Lists the changes, with the current one opened into its files. */
export function ChangeList({ changes, ranks, current, files, isSelectable }: Props): ReactNode {
  const fileId = useReview((state) => state.fileId) ?? files[0]?.id;
  const [closed, setClosed] = useState<ReadonlySet<string>>(new Set());
  const tree = useMemo(
    () =>
      treeRows(files, closed).map((row) => ({
        ...row,
        key: `${row.kind} ${row.kind === 'file' ? row.file.id : row.path}`,
      })),
    [files, closed],
  );
  const rows = useMemo(() => rowsOf({ changes, ranks, current }, tree), [changes, ranks, current, tree]);
  const scroller = useRef<HTMLDivElement>(null);
  // oxlint-disable-next-line react/incompatible-library -- the virtualizer never leaves this component, which is not memoized
  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => rows[index]?.key ?? index, [rows]),
    estimateSize: (index) => HEIGHTS[rows[index]?.kind ?? 'file'],
    overscan: 6,
    paddingEnd: 8,
    scrollPaddingStart: 80,
    scrollPaddingEnd: 80,
  });

  // The arrow keys can rest on any row. Otherwise the active row is the place of the reader.
  const [stepped, setStepped] = useState<string | null>(null);
  const indexOf = (key: string | null): number => rows.findIndex((row) => row.key === key);
  const active = [stepped, `file ${fileId}`, `change ${current?.id}`].map(indexOf).find((index) => index >= 0) ?? -1;
  const reveal = useEffectEvent(() => active >= 0 && virtualizer.scrollToIndex(active));
  useEffect(() => void reveal(), [stepped, fileId, current?.id]);

  function choose(row: Row): void {
    if (row.kind === 'change') goToChange(row.change.id);
    if (row.kind === 'file') goToFile(row.file.id);
    if (row.kind === 'folder') setClosed(closed.symmetricDifference(new Set([row.path])));
  }

  function onKeyDown(event: KeyboardEvent): void {
    const row = rows[active];
    const isStop = ({ kind }: Row): boolean => kind !== 'group';
    const next = {
      ArrowDown: rows.slice(active + 1).find(isStop),
      ArrowUp: rows.slice(0, active).findLast(isStop),
      Home: rows.find(isStop),
      End: rows.at(-1),
    }[event.key];
    const folds = row?.kind === 'folder' && event.key === (row.isOpen ? 'ArrowLeft' : 'ArrowRight');
    if (!/^(Arrow|Home|End|Enter)/.test(event.key)) return setStepped(null);
    event.preventDefault();
    if (next) setStepped(next.key);
    if (next && next.kind !== 'folder') choose(next);
    if (row && (folds || event.key === 'Enter')) choose(row);
  }

  return (
    <div
      ref={scroller}
      role="tree"
      aria-label="Changes and files"
      aria-activedescendant={active >= 0 ? `review-row-${active}` : undefined}
      tabIndex={0}
      onKeyDown={onKeyDown}
      onBlur={() => setStepped(null)}
      className="group/tree min-h-0 flex-1 overflow-y-auto outline-none [overflow-anchor:none]"
    >
      <div className="relative mx-1.5" style={{ height: virtualizer.getTotalSize() }}>
        {virtualizer.getVirtualItems().map(({ key, index, start, size }) => {
          const row = rows[index] as Row;
          const style = { top: start, height: size };
          if (row.kind === 'group') {
            return (
              <div key={key} aria-hidden style={style} className="caption absolute inset-x-0 flex gap-1.5 px-2 pt-2.5">
                {row.group}
                <span className="font-normal tabular-nums">{row.count}</span>
              </div>
            );
          }
          const isCurrent = row.kind === 'change' ? row.change.id === current?.id : row.key === `file ${fileId}`;
          return (
            <div
              key={key}
              id={`review-row-${index}`}
              role="treeitem"
              aria-level={row.kind === 'change' ? 1 : row.depth + 2}
              aria-label={row.kind === 'change' ? undefined : row.kind === 'file' ? row.file.path : row.name}
              aria-selected={isCurrent}
              aria-expanded={row.kind === 'file' ? undefined : row.kind === 'folder' ? row.isOpen : isCurrent}
              data-active={index === active || undefined}
              style={{ ...style, paddingLeft: row.kind === 'change' ? 8 : 10 + Math.min(row.depth, 6) * 12 }}
              onClick={({ target }) => {
                setStepped(null);
                if (!(target instanceof HTMLInputElement)) choose(row);
                focusDiffs();
              }}
              className={`absolute inset-x-0 flex items-center gap-1.5 rounded-md pr-2 -outline-offset-2 outline-accent select-none hover:bg-hover group-focus-visible/tree:data-active:outline-2 ${row.kind === 'change' ? 'aria-selected:bg-hover' : 'aria-selected:bg-accent-wash'}`}
            >
              {row.kind === 'change' && <ChangeRow change={row.change} />}
              {row.kind === 'folder' && isSelectable && current?.run && (
                <FilesCheckbox
                  run={current.run}
                  files={files.filter(({ path }) => path.startsWith(row.path))}
                  name={row.path}
                  hint="this folder to land"
                />
              )}
              {row.kind === 'folder' && <FolderRow name={row.name} isOpen={row.isOpen} />}
              {row.kind === 'file' && current && (
                <FileRow name={row.name} file={row.file} change={current} isSelectable={isSelectable} />
              )}
            </div>
          );
        })}
      </div>
    </div>
  );
}
