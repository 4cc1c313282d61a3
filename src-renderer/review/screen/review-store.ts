import { create } from 'zustand';
import type { Scope, Side } from './shown';

/** Where to take the reader. A run's change has the run's id. */
export interface Sought {
  changeId?: string;
  path?: string;
  side?: Side;
  line?: number;
}

interface ReviewStore {
  /** This is null while the review is closed. */
  scope: Scope | null;
  sought: Sought | null;
}

export const useReview = create<ReviewStore>(() => ({ scope: null, sought: null }));

export function openReview(scope: Scope, sought: Sought | null = null): void {
  useReview.setState({ scope, sought });
}

export function closeReview(): void {
  useReview.setState({ scope: null, sought: null });
}
