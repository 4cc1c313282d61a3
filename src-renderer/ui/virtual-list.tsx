import { useVirtualizer } from '@tanstack/react-virtual';
import { type ReactNode, useCallback, useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from 'react';
import { useHeldAt, useSavedPlace } from './reading/use-kept-place';
import { markRevealed, useReveal } from './reveal-store';
import { useFollowEnd } from './use-follow-end';

interface Props<Item> {
  label: string;
  items: readonly Item[];
  /** This function must keep its identity between renders. */
  keyOf: (item: Item) => string | number;
  rowHeight: number;
  children: (item: Item) => ReactNode;
  /** When this is set, the list starts at its end and stays there. A new value takes the list back to the end. */
  follow?: string | number;
  /** The index of an item to bring into view, or -1. */
  seek?: number;
  className?: string;
}

export function VirtualList<Item>(props: Props<Item>): ReactNode {
  const { label, items, keyOf, rowHeight, children, follow, seek = -1, className = '' } = props;
  const [saved, save] = useSavedPlace(label);
  const [place] = useState(saved?.follow === follow ? saved : undefined);
  const held = useRef(place !== undefined);
  useLayoutEffect(() => {
    if (follow !== place?.follow || seek >= 0) held.current = false;
  }, [follow, place, seek]);

  const { scroller, content, release, isFollowing } = useFollowEnd(follow !== undefined, follow, held);
  // oxlint-disable-next-line react/incompatible-library -- the virtualizer never leaves this component, which is not memoized
  const virtualizer = useVirtualizer({
    count: items.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => keyOf(items[index] as Item), [items, keyOf]),
    estimateSize: (index) => place?.sizes?.get(keyOf(items[index] as Item)) ?? rowHeight,
    initialOffset: follow === undefined || place ? 0 : items.length * rowHeight,
    overscan: 10,
    paddingStart: 8,
    paddingEnd: 12,
  });
  // The virtualizer makes up for rows above the reader that change their height. A held place does that by itself.
  virtualizer.shouldAdjustScrollPositionOnItemSizeChange = held.current ? () => false : undefined;

  useHeldAt(scroller, held, () => {
    const row = virtualizer.measurementsCache[items.findIndex((item) => keyOf(item) === place?.key)];
    return place && row && row.start + place.offset;
  });
  const leave = useEffectEvent((box: Element) => {
    if (held.current) return;
    const row = virtualizer.getVirtualItemForOffset(box.scrollTop);
    const item = row && items[row.index];
    if (!row || !item || isFollowing()) return save();
    const sizes = new Map(virtualizer.measurementsCache.map(({ key, size }) => [key, size]));
    save({ key: keyOf(item), offset: box.scrollTop - row.start, sizes, follow });
  });
  useLayoutEffect(() => {
    const box = scroller.current;
    return box ? () => leave(box) : undefined;
  }, [scroller]);

  useEffect(() => {
    if (seek >= 0) virtualizer.scrollToIndex(seek, { align: 'start' });
  }, [seek, virtualizer]);

  const reveal = useReveal((state) => (state.reveal?.list === label ? state.reveal : null));
  const sought = reveal?.pending ? items.findIndex((item) => keyOf(item) === reveal.key) : -1;
  useEffect(() => {
    if (sought < 0) return;
    held.current = false;
    release();
    virtualizer.scrollToIndex(sought, { align: 'start' });
    markRevealed();
  }, [sought, release, virtualizer]);

  return (
    <div
      ref={scroller}
      role="region"
      aria-label={label}
      tabIndex={0}
      className="min-h-0 flex-1 overflow-y-auto [overflow-anchor:none]"
    >
      <div ref={content} className={`relative ${className}`} style={{ height: virtualizer.getTotalSize() }}>
        {virtualizer.getVirtualItems().map(({ key, index, start }) => (
          <div
            key={key}
            ref={virtualizer.measureElement}
            data-index={index}
            aria-current={key === reveal?.key || undefined}
            className="absolute inset-x-0 rounded-lg aria-[current]:bg-accent-wash"
            style={{ top: start }}
          >
            {children(items[index] as Item)}
          </div>
        ))}
      </div>
    </div>
  );
}
