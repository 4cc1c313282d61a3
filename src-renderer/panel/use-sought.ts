import { type RefObject, useEffect, useRef } from 'react';
import { type PanelTab, usePanel } from './panel-store';

/** Scrolls to the element, and hands it the focus, when the panel is asked to show `id` under this tab. */
export function useSought(tab: PanelTab, id: string): RefObject<HTMLElement | null> {
  const element = useRef<HTMLElement>(null);
  const sought = usePanel((state) => state.tab === tab && state.sought === id);
  useEffect(() => {
    if (!sought) return;
    element.current?.scrollIntoView({ block: 'nearest' });
    element.current?.focus({ preventScroll: true });
    usePanel.setState({ sought: null });
  }, [sought]);
  return element;
}
