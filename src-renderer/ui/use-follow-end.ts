import { type RefObject, useCallback, useLayoutEffect, useRef } from 'react';
import { hasSelectionIn, isAtEnd } from './reading/signs';

interface Follow {
  scroller: RefObject<HTMLDivElement | null>;
  content: RefObject<HTMLDivElement | null>;
  /** Stops following the end. Call it before scrolling the list from code. */
  release: () => void;
  isFollowing: () => boolean;
}

/**
 * Keeps a scroller at its end until the user scrolls up or selects text in it. A new `restart` takes it to the end
 * again. Nothing is followed while `isHeld` says that the scroller is kept at another place.
 */
export function useFollowEnd(enabled: boolean, restart?: unknown, isHeld?: RefObject<boolean>): Follow {
  const scroller = useRef<HTMLDivElement>(null);
  const content = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  const release = useCallback(() => void (following.current = false), []);
  const isFollowing = useCallback(() => enabled && following.current, [enabled]);

  useLayoutEffect(() => {
    const box = scroller.current;
    if (!enabled || !box || !content.current) return undefined;
    following.current = !isHeld?.current;
    let lastTop = box.scrollTop;
    let selected = false;

    const onScroll = (): void => {
      if (selected || isHeld?.current) following.current = false;
      else if (isAtEnd(box)) following.current = true;
      else if (box.scrollTop < lastTop) following.current = false;
      lastTop = box.scrollTop;
    };
    const onSelect = (): void => {
      if (selected === hasSelectionIn(box)) return;
      selected = !selected;
      onScroll();
    };
    // Something that the user unfolds must open downwards, and not push its own heading out of view.
    const onClick = ({ target }: MouseEvent): void => {
      if (target instanceof Element && target.closest('details:not([open]) > summary, [data-unfolds]'))
        following.current = false;
    };
    const observer = new ResizeObserver(() => {
      if (following.current) box.scrollTop = box.scrollHeight;
      onScroll();
    });

    const listening = new AbortController();
    const { signal } = listening;
    observer.observe(box);
    observer.observe(content.current);
    box.addEventListener('scroll', onScroll, { passive: true, signal });
    box.addEventListener('click', onClick, { signal });
    document.addEventListener('selectionchange', onSelect, { signal });
    return () => {
      observer.disconnect();
      listening.abort();
    };
  }, [enabled, restart, isHeld]);

  return { scroller, content, release, isFollowing };
}
