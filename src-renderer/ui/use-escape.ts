import { type RefObject, useEffect, useEffectEvent, useRef } from 'react';

const handlers = new Map<Element, () => boolean>();

/**
 * Lets a part of a dialog, such as a form, take Escape before the dialog closes. Give the returned ref to the part's
 * element, which must be there for as long as the component is. The handler returns whether it took the key.
 */
export function useEscape<Part extends Element>(handler: (part: Part) => boolean): RefObject<Part | null> {
  const ref = useRef<Part>(null);
  const handle = useEffectEvent(handler);
  useEffect(() => {
    const part = ref.current;
    if (!part) return undefined;
    handlers.set(part, () => handle(part));
    return () => void handlers.delete(part);
  }, []);
  return ref;
}

/** Offers Escape to the dialog's parts: first to those that hold the focus, and otherwise to the latest first. */
export function offerEscape(dialog: Element): boolean {
  const parts = [...handlers.keys()].filter((part) => dialog.contains(part)).toReversed();
  const focused = parts.filter((part) => part.contains(document.activeElement));
  return [...new Set([...focused, ...parts])].some((part) => handlers.get(part)?.());
}
