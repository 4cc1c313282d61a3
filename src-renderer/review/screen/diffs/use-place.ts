import type { CodeViewHandle } from '@pierre/diffs/react';
import { type RefObject, useEffect, useEffectEvent, useLayoutEffect, useRef } from 'react';
import { isTyping } from '../keys';
import { useReview } from '../review-store';
import type { ShownFile } from '../shown';
import { useBodies } from './bodies';
import { HEADER_HEIGHT } from './file-header';
import type { Note } from './items';
import { LIBRARY_SIDE } from './lines';

export type View = RefObject<CodeViewHandle<Note, undefined> | null>;

interface Uses {
  view: View;
  scroller: RefObject<HTMLDivElement | null>;
  files: readonly ShownFile[];
  isListed: boolean;
  unfold: (file: ShownFile) => void;
}

const SCROLLING_KEYS = /^( |Page|Home|End)/;

/** Keeps the current file and the scroll in step. Returns what to call when the diffs scroll. */
export function usePlace({ view, scroller, files, isListed, unfold }: Uses): () => void {
  const sought = useReview((state) => state.sought);
  const bodies = useBodies((state) => state.bodies);
  // The last files cannot scroll to the top, so only scrolling of the user's own changes the current file.
  const isUserScrolling = useRef(false);

  const seek = useEffectEvent(() => {
    if (!sought || !isListed) return;
    const { fileId, path, side = 'new', line, isLast } = sought;
    const file = isLast ? files.at(-1) : files.find((each) => each.id === fileId || each.path === path);
    isUserScrolling.current = false;
    if (!file) {
      view.current?.scrollTo({ type: 'position', position: 0 });
      return useReview.setState({ sought: null });
    }
    const loaded = bodies.get(file.key);
    if (path !== undefined) unfold(file);
    view.current?.scrollTo({ type: 'item', id: file.id, align: 'start' });
    if (line && loaded?.diff)
      view.current?.scrollTo({
        type: 'line',
        id: file.id,
        lineNumber: line,
        side: LIBRARY_SIDE[side],
        align: 'center',
      });
    // A file that has yet to load has no height, so it is sought again when it has.
    useReview.setState({ fileId: file.id, ...(loaded && { sought: null }) });
  });
  useLayoutEffect(() => seek(), [sought, isListed, bodies]);

  useEffect(() => {
    const listening = new AbortController();
    const note = (event: Event): void => {
      // Typing in Find scrolls to the matches.
      isUserScrolling.current = !(event instanceof KeyboardEvent) || SCROLLING_KEYS.test(event.key) || isTyping(event);
      if (event.type === 'pointerdown') isUserScrolling.current = event.target === scroller.current;
    };
    for (const type of ['wheel', 'touchmove', 'pointerdown', 'keydown'])
      document.addEventListener(type, note, { signal: listening.signal, passive: true, capture: true });
    return () => listening.abort();
  }, [scroller]);

  // The page is measured, and only after it is drawn, because the library's own positions lag behind files that load.
  function follow(): void {
    const edge = (scroller.current?.getBoundingClientRect().top ?? 0) + HEADER_HEIGHT / 2;
    const drawn = view.current?.getInstance()?.getRenderedItems();
    const fileId = drawn?.find(({ element }) => element.getBoundingClientRect().bottom > edge)?.id;
    if (isUserScrolling.current && fileId && fileId !== useReview.getState().fileId)
      useReview.setState({ fileId, sought: null });
  }
  return () => {
    if (isUserScrolling.current) requestAnimationFrame(() => setTimeout(follow));
  };
}
