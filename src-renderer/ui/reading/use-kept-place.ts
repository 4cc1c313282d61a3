import { type RefCallback, type RefObject, useLayoutEffect, useRef, useState } from 'react';
import { here } from '../../app/app-store';
import { isAtEnd } from './signs';

/** Where a reader is in a list: a row, and how far below its top. Rows above it may change their height meanwhile. */
interface Place {
  key: string | number;
  offset: number;
  /** For a virtual list, the heights of its rows, and what it was following. */
  sizes?: ReadonlyMap<unknown, number>;
  follow?: unknown;
}

/** Holds the place in each list that has left the screen, by conversation and list. */
const places = new Map<string, Place | undefined>();

/** Returns the place at which the open conversation's list was left, and a function that saves the next. */
export function useSavedPlace(list: string): [Place | undefined, (place?: Place) => void] {
  const [{ id, saved }] = useState(() => {
    const id = `${here().conversationId}:${list}`;
    return { id, saved: places.get(id) };
  });
  return [saved, (place) => void places.set(id, place)];
}

/**
 * Holds a scroller at a place until anything else scrolls it. Rows take a while to reach their full height after a
 * list has come back, so scrolling there once is not enough. `heldRef` is true while the place is held.
 */
export function useHeldAt(
  scrollerRef: RefObject<Element | null>,
  heldRef: RefObject<boolean>,
  topOf: () => number | undefined,
): void {
  const lastTop = useRef<number>(undefined);

  useLayoutEffect(() => {
    const box = scrollerRef.current;
    if (!box || !heldRef.current) return undefined;
    const letGoIfMoved = (): void => {
      const moved = box.scrollTop - (lastTop.current ?? box.scrollTop);
      // A list that has become shorter moves its scroller by itself.
      if (moved > 1 || (moved < -1 && !isAtEnd(box))) heldRef.current = false;
    };
    letGoIfMoved();
    const top = heldRef.current ? topOf() : undefined;
    if (top !== undefined) box.scrollTop = top;
    lastTop.current = box.scrollTop;
    box.addEventListener('scroll', letGoIfMoved, { capture: true, passive: true });
    return () => box.removeEventListener('scroll', letGoIfMoved, { capture: true });
  });
}

/** Returns a ref for a plain scroller, which comes back to where it was left. */
export function useKeptScroll(list: string): RefCallback<HTMLElement> {
  const [saved, save] = useSavedPlace(list);
  const [ref] = useState(() => (box: HTMLElement | null) => {
    if (!box) return undefined;
    const rows = (): HTMLElement[] => [...box.querySelectorAll<HTMLElement>('article, section')];
    const row = saved && rows()[Number(saved.key)];
    if (row) box.scrollTop += topIn(box, row) + saved.offset;
    return () => {
      const key = rows().findLastIndex((each) => topIn(box, each) <= 0);
      const first = rows()[key];
      save(first ? { key, offset: -topIn(box, first) } : undefined);
    };
  });
  return ref;
}

function topIn(box: Element, row: Element): number {
  return row.getBoundingClientRect().top - box.getBoundingClientRect().top;
}
