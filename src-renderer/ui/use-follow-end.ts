import { type RefObject, useCallback, useLayoutEffect, useRef } from 'react';

const NEAR_END = 24;

interface Refs {
  scroller: RefObject<HTMLDivElement | null>;
  content: RefObject<HTMLDivElement | null>;
  /** Stops following the end. Call it before scrolling the list from code. */
  release: () => void;
}

/** Keeps a scroller at its end until the user scrolls up. A new `restart` takes it to the end again. */
export function useFollowEnd(enabled: boolean, restart?: unknown): Refs {
  const scroller = useRef<HTMLDivElement>(null);
  const content = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  const release = useCallback(() => void (following.current = false), []);

  useLayoutEffect(() => {
    const box = scroller.current;
    if (!enabled || !box || !content.current) return undefined;
    following.current = true;
    let lastTop = box.scrollTop;

    const onScroll = (): void => {
      if (box.scrollHeight - box.clientHeight - box.scrollTop < NEAR_END) following.current = true;
      else if (box.scrollTop < lastTop) following.current = false;
      lastTop = box.scrollTop;
    };
    // Something that the user unfolds must open downwards, and not push its own heading out of view.
    const onClick = ({ target }: MouseEvent): void => {
      if (target instanceof Element && target.closest('details:not([open]) > summary')) following.current = false;
    };
    const observer = new ResizeObserver(() => {
      if (following.current) box.scrollTop = box.scrollHeight;
      onScroll();
    });

    observer.observe(box);
    observer.observe(content.current);
    box.addEventListener('scroll', onScroll, { passive: true });
    box.addEventListener('click', onClick);
    return () => {
      observer.disconnect();
      box.removeEventListener('scroll', onScroll);
      box.removeEventListener('click', onClick);
    };
  }, [enabled, restart]);

  return { scroller, content, release };
}
