import { useEffect, useLayoutEffect, useMemo } from 'react';
import { create } from 'zustand';
import { useShallow } from 'zustand/react/shallow';
import type { Lines } from '../../../src-shared/log/comments';
import type { ReviewFile } from '../../../src-shared/review';
import { here, useApp } from '../../app/app-store';
import { act } from '../../app/bridge';
import type { LinePlace, ShownChange } from '../screen/shown';
import { draftsIn, useDrafts } from './drafts';
import { useNotes } from './notes-store';
import { type Note, type Placement, placeNotes, type Range } from './places';

/** Where lines went between two versions of a file. The versions are named by their content, so an answer lasts. */
const useFollowed = create<Record<string, Range | null | undefined>>(() => ({}));

/** The places in the diff that is on screen, by the ids of their notes. */
export const usePlacements = create<Record<string, Placement | undefined>>(() => ({}));

/** Returns the conversation's findings, comments and new drafts. Typing in a draft does not change the result. */
export function useAllNotes(): Note[] {
  const { comments, findings } = useNotes((notes) => notes);
  const openId = useApp((state) => state.openId);
  const drafts = useDrafts(useShallow((all) => draftsIn(all, openId).flatMap(({ on, anchor }) => (on ? anchor : []))));
  return useMemo(
    () => [...findings, ...comments, ...drafts.filter(({ id }) => !comments.some((saved) => saved.id === id))],
    [comments, findings, drafts],
  );
}

/** Returns the lines under which the review is to draw a `LineNote`. */
export function useLinePlaces(change: ShownChange, files: readonly ReviewFile[]): LinePlace[] {
  const notes = useAllNotes();
  const followed = useFollowed();
  const { placements, unknown } = useMemo(() => {
    const moves = new Map<string, { lines: Lines; to: string }>();
    const placed = placeNotes(notes, change, files, (lines, to) => {
      const key = `${lines.blob} ${lines.start} ${lines.end} ${to}`;
      if (followed[key] === undefined) moves.set(key, { lines, to });
      return followed[key];
    });
    return { placements: placed, unknown: moves };
  }, [notes, change, files, followed]);

  useEffect(() => {
    if (unknown.size === 0) return;
    void act('comments.follow', { ...here(), moves: [...unknown.values()] }).then((result) => {
      // A note that cannot be followed shows as outdated, and so is not lost.
      const ranges = result.ok ? result.value : [];
      useFollowed.setState(Object.fromEntries([...unknown.keys()].map((key, index) => [key, ranges[index] ?? null])));
    });
  }, [unknown]);
  useLayoutEffect(() => {
    usePlacements.setState(Object.fromEntries(placements.map((placement) => [placement.id, placement])), true);
  }, [placements]);
  return placements;
}
