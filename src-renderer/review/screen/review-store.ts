import { create } from 'zustand';
import type { Scope, Side } from './shown';

/** Where to take the reader. A run's change has the run's id. With no change, a landed one that has the path is taken. */
export interface Sought {
  changeId?: string;
  path?: string;
  side?: Side;
  line?: number;
}

interface ReviewStore {
  /** This is null while the review is closed. */
  scope: Scope | null;
  /** The change on screen. Null stands for the first. */
  changeId: string | null;
  /** The file that the keys act on. Null stands for the change's first. */
  fileId: string | null;
  /** A place that the diffs have yet to scroll to. */
  sought: (Sought & { fileId?: string; isLast?: boolean }) | null;
  /** Only the files whose paths hold every word of this are shown. */
  filter: string;
}

const CLOSED = { scope: null, changeId: null, fileId: null, sought: null, filter: '' };

export const useReview = create<ReviewStore>(() => CLOSED);

export function openReview(scope: Scope, sought: Sought | null = null): void {
  useReview.setState({ ...CLOSED, scope, changeId: sought?.changeId ?? null, sought });
}

export function closeReview(): void {
  useReview.setState(CLOSED);
}

/** Shows a change from its top, or from its last file. */
export function goToChange(changeId: string, isLast = false): void {
  useReview.setState({ changeId, fileId: null, sought: { isLast } });
}

export function goToFile(fileId: string): void {
  useReview.setState({ fileId, sought: { fileId } });
}
