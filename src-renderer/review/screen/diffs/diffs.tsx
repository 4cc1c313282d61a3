import {
  areSelectionsEqual,
  type DiffLineAnnotation,
  type FileDiffMetadata,
  type LineAnnotation,
  type SelectedLineRange,
} from '@pierre/diffs';
import { CodeView, WorkerPoolContext } from '@pierre/diffs/react';
import { type ReactNode, useEffect, useMemo, useRef, useState } from 'react';
import { useEscape } from '../../../ui/use-escape';
import { startComment } from '../../comments/drafts';
import { LineNote } from '../../comments/note';
import { useLinePlaces } from '../../comments/use-line-places';
import { LINE_HEIGHT, pool } from '../../diff-look';
import { HunkCheckbox } from '../../partial/checkboxes';
import { toggleFile, toggleFiles, toggleHunk } from '../../partial/selection-store';
import { DIFFS_ID, focusDiffs, pauseKeys, SCREEN_ID, useKeys } from '../keys';
import { useLayout } from '../layout-store';
import { goToFile } from '../review-store';
import type { LinePlace, ShownChange, ShownFile } from '../shown';
import { useViewed } from '../viewed';
import { loadBodies, useBodies, useLoading } from './bodies';
import { FileHeader } from './file-header';
import { FileTop } from './file-top';
import { hasSelectableHunks, type Item, itemMaker, type Note } from './items';
import { type DiffLine, endsOf, hunksOf, hunkStarts, LIBRARY_SIDE, linesOf, rangeOf } from './lines';
import { MORE_LINES, OPTIONS, STYLE, touchUp } from './options';
import { currentFile, useCursor } from './use-cursor';
import { usePlace, type View } from './use-place';

const NO_PLACES: readonly LinePlace[] = [];

interface Props {
  change: ShownChange;
  files: readonly ShownFile[];
  isListed: boolean;
  /** Whether parts of the change can be chosen to land. */
  isSelectable: boolean;
  onPastEnd: (by: 1 | -1) => void;
  /** This goes above the first file. */
  children: ReactNode;
}

/** Draws all of a change's files in one scroll. Only the lines in view are in the page. */
export function Diffs({ change, files, isListed, isSelectable, onPastEnd, children }: Props): ReactNode {
  const view: View = useRef(null);
  const scroller = useRef<HTMLDivElement>(null);
  const isSplit = useLayout((layout) => layout.isSplit);
  const viewed = useViewed((state) => state.viewed);
  const bodies = useBodies((state) => state.bodies);
  const places = useLinePlaces(change, files);
  const selecting = isSelectable ? change.run : null;
  const byId = useMemo(() => new Map(files.map((file) => [file.id, file])), [files]);
  const [isFinding, setIsFinding] = useState(false);
  useLoading(files, isFinding);

  // A viewed file is folded. The user's own choice holds until the mark changes.
  const [folds, setFolds] = useState<ReadonlyMap<string, { isFolded: boolean; wasViewed: boolean }>>(new Map());
  const fold = ({ key }: ShownFile, isFolded: boolean): void =>
    setFolds(new Map(folds).set(key, { isFolded, wasViewed: viewed.has(key) }));
  const [makeItem] = useState(itemMaker);
  const items = useMemo(() => {
    const placesOf = Map.groupBy(places, ({ fileId }) => fileId);
    return files.map((file) => {
      const [chosen, isViewed] = [folds.get(file.key), viewed.has(file.key)];
      const isFolded = chosen?.wasViewed === isViewed ? chosen.isFolded : isViewed;
      const own = placesOf.get(file.id) ?? NO_PLACES;
      return makeItem({ file, loaded: bodies.get(file.key), isFolded, isSelectable, places: own });
    });
  }, [files, bodies, viewed, folds, places, isSelectable, makeItem]);

  const isFolded = ({ id }: ShownFile): boolean => view.current?.getItem(id)?.collapsed === true;
  const diffOf = ({ key }: ShownFile): FileDiffMetadata | undefined => bodies.get(key)?.diff;
  function linesIn(file: ShownFile): DiffLine[] {
    const diff = diffOf(file);
    return diff && !isFolded(file) ? linesOf(diff) : [];
  }
  function scrollTo(
    { id }: ShownFile,
    { side, line }: Pick<DiffLine, 'side' | 'line'>,
    align: 'nearest' | 'center',
  ): void {
    const offset = align === 'nearest' ? 3 * LINE_HEIGHT : 0;
    view.current?.scrollTo({ type: 'line', id, lineNumber: line, side: LIBRARY_SIDE[side], align, offset });
  }
  const afterExpanding = useRef<{ id: string; act: () => void }>(null);
  const onScroll = usePlace({ view, scroller, files, isListed, unfold: (file) => isFolded(file) && fold(file, false) });
  const { selection, select } = useCursor({
    files,
    linesIn,
    onPastEnd,
    firstInView(file) {
      const viewer = view.current?.getInstance();
      const anchor = viewer?.getScrollAnchor(viewer.getScrollTop());
      if (anchor?.type !== 'line' || anchor.id !== file.id) return 0;
      const side = anchor.side === 'deletions' ? 'old' : 'new';
      return Math.max(
        0,
        linesIn(file).findIndex((line) => (line[side] ?? 0) >= anchor.lineNumber),
      );
    },
    scrollTo,
  });

  /** Shows more lines around the selected hunk, or else around all of a file's hunks. */
  function expand(file: ShownFile, count: number): void {
    if (bodies.get(file.key)?.body?.kind === 'long') return void loadBodies([file], true);
    const drawn = view.current
      ?.getInstance()
      ?.getRenderedItems()
      .find(({ id }) => id === file.id);
    if (drawn?.type !== 'diff') return;
    const selected = selectedLine(file);
    const hunks = selected && count < Infinity ? [selected.hunk] : drawn.item.fileDiff.hunks.keys();
    for (const hunk of hunks) {
      drawn.instance.expandHunk(hunk, 'down', count);
      drawn.instance.expandHunk(hunk + 1, 'up', count);
    }
    // The new lines push the selected one down, but only once the whole file has arrived.
    if (selected) afterExpanding.current = { id: file.id, act: () => scrollTo(file, selected, 'center') };
  }

  function selectedLine(file: ShownFile): DiffLine | undefined {
    const lines = linesIn(file);
    return selection?.id === file.id ? lines[endsOf(lines, selection.range)[1]] : undefined;
  }

  /** Returns the selected lines, or else the current file's first changed line. */
  function chosenIn(file: ShownFile): SelectedLineRange | undefined {
    if (selection?.id === file.id) return selection.range;
    const [first] = hunkStarts(linesIn(file));
    return first && { start: first.line, end: first.line, side: LIBRARY_SIDE[first.side] };
  }

  function comment(file: ShownFile, range: SelectedLineRange | undefined): void {
    const lines = range
      ? rangeOf(linesIn(file), range)
      : ({ side: file.to ? 'new' : 'old', start: 0, end: 0 } as const);
    if (isFolded(file)) fold(file, false);
    pauseKeys();
    startComment({ file, ...lines }, change);
  }

  function onCurrent(act: (file: ShownFile) => unknown): void {
    const file = currentFile(files);
    if (file) act(file);
  }
  useKeys({
    fold: () => onCurrent((file) => fold(file, !isFolded(file))),
    context: () => onCurrent((file) => expand(file, MORE_LINES)),
    wholeFile: () => onCurrent((file) => expand(file, Infinity)),
    find: () => view.current?.openSearch({ scope: 'all' }),
    comment: () =>
      onCurrent((file) => {
        const line = selectedLine(file) ?? hunkStarts(linesIn(file))[0];
        // The box can take the focus only once its line is in the page.
        if (line) scrollTo(file, line, 'center');
        else goToFile(file.id);
        comment(file, chosenIn(file));
      }),
    selectFile: () => onCurrent((file) => selecting && toggleFile(selecting, file)),
    selectAll: () => selecting && toggleFiles(selecting, files),
    selectHunk: () =>
      onCurrent((file) => {
        const [diff, range, lines] = [diffOf(file), chosenIn(file), linesIn(file)];
        if (!selecting) return;
        if (!diff || !hasSelectableHunks(file, bodies.get(file.key))) return toggleFile(selecting, file);
        const hunk = range && hunksOf(diff)[lines[endsOf(lines, range)[1]]?.hunk ?? -1];
        if (hunk) toggleHunk(selecting, file, hunk, hunksOf(diff));
      }),
  });

  const pane = useEscape<HTMLDivElement>(() => {
    if (!view.current?.isSearchOpen()) return false;
    view.current.closeSearch();
    return true;
  });
  useEffect(() => {
    scroller.current?.setAttribute('id', DIFFS_ID);
    scroller.current?.setAttribute('tabindex', '0');
    // The last change's diffs had the focus, or the screen has just opened.
    if (document.activeElement === document.body || document.activeElement?.id === SCREEN_ID) focusDiffs();
  }, []);

  const latest = useRef({ comment, selection, select });
  useEffect(() => void (latest.current = { comment, selection, select }));
  const commentedOn = useRef<SelectedLineRange>(undefined);
  const options = useMemo(
    (): typeof OPTIONS => ({
      ...OPTIONS,
      diffStyle: isSplit ? 'split' : 'unified',
      onSearchStateChange: (search) => setIsFinding(search !== undefined),
      onPostRender(node, _instance, phase, context) {
        if (context.type !== 'diff' || phase === 'unmount') return;
        touchUp(node, context.item, context.instance);
        const waiting = afterExpanding.current;
        if (waiting?.id !== context.item.id || context.item.fileDiff.isPartial) return;
        afterExpanding.current = null;
        requestAnimationFrame(waiting.act);
      },
      onGutterUtilityClick(range, { item }) {
        const file = byId.get(item.id);
        commentedOn.current = range;
        if (file) latest.current.comment(file, range);
      },
      // The + stays at the selected lines, so those that it selected are let go when the pointer moves on.
      onLineEnter({ event }) {
        if (!commentedOn.current || event.buttons !== 0) return;
        if (areSelectionsEqual(latest.current.selection?.range, commentedOn.current)) latest.current.select(null);
        commentedOn.current = undefined;
      },
      onItemCollapsedChange(_item, { id }) {
        const key = byId.get(id)?.key ?? '';
        setFolds((old) => new Map(old).set(key, { isFolded: false, wasViewed: useViewed.getState().viewed.has(key) }));
      },
    }),
    [isSplit, byId],
  );

  function renderHeader(item: Item): ReactNode {
    const file = byId.get(item.id);
    if (!file) return null;
    const hasMore = bodies.get(file.key)?.hasMore && !item.collapsed;
    return (
      <FileHeader
        {...{ change, file, isSelectable }}
        isFirst={file === files[0]}
        isFolded={item.collapsed === true}
        onFold={() => fold(file, !item.collapsed)}
        onShowWhole={hasMore ? () => expand(file, Infinity) : undefined}
      />
    );
  }

  function renderNote(
    { metadata: note, lineNumber }: DiffLineAnnotation<Note> | LineAnnotation<Note>,
    _: unknown,
    { id }: Item,
  ): ReactNode {
    const file = byId.get(id);
    const loaded = file && bodies.get(file.key);
    if (!file || !loaded) return null;
    if (note.hunk !== undefined) {
      const hunks = loaded.diff ? hunksOf(loaded.diff) : [];
      const hunk = hunks[note.hunk];
      // The checkbox takes no row of its own. It sits at the end of the line above.
      return (
        <div className="relative">
          <div className="absolute right-2 bottom-0 z-1 flex">
            {selecting && hunk && <HunkCheckbox run={selecting} {...{ file, hunk, hunks }} />}
          </div>
        </div>
      );
    }
    return (
      <div className="font-sans text-sm whitespace-normal text-ink">
        {note.commentId ? (
          <LineNote key={note.commentId} id={note.commentId} isAtTop={lineNumber === 0} />
        ) : (
          <FileTop file={file} loaded={loaded} />
        )}
      </div>
    );
  }

  return (
    <section ref={pane} aria-label="Diffs" className="relative -mt-px flex min-h-0 flex-1 flex-col">
      <WorkerPoolContext value={pool}>
        <CodeView
          ref={view}
          containerRef={scroller}
          items={items}
          options={options}
          selectedLines={selection}
          onSelectedLinesChange={select}
          onScroll={onScroll}
          renderCodeViewHeader={() => children}
          renderCustomHeader={renderHeader}
          renderAnnotation={renderNote}
          style={STYLE}
          className="min-h-0 flex-1 overflow-y-auto outline-none [overflow-anchor:none]"
        />
      </WorkerPoolContext>
    </section>
  );
}
