import { type RefObject, useEffect, useState } from 'react';
import { hasSelectionIn, isAtEnd } from './signs';

/** Whether the user has selected text in the element, or has scrolled back in it or in a box inside it. */
export function useIsReading(element: RefObject<Element | null>, enabled: boolean): boolean {
  const [reading, setReading] = useState(false);
  useEffect(() => {
    const root = element.current;
    if (!enabled || !root) return undefined;
    const tops = new WeakMap<Element, number>();
    const scrolledBack = new Set<Element>();
    const update = (): void => setReading(hasSelectionIn(root) || [...scrolledBack].some((box) => box.isConnected));
    const onScroll = ({ target: box }: Event): void => {
      if (!(box instanceof Element)) return;
      if (isAtEnd(box)) scrolledBack.delete(box);
      else if (box.scrollTop < (tops.get(box) ?? 0)) scrolledBack.add(box);
      tops.set(box, box.scrollTop);
      update();
    };
    const listening = new AbortController();
    root.addEventListener('scroll', onScroll, { capture: true, passive: true, signal: listening.signal });
    document.addEventListener('selectionchange', update, { signal: listening.signal });
    return () => {
      listening.abort();
      setReading(false);
    };
  }, [element, enabled]);
  return reading;
}
