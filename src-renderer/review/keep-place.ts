import type { MouseEvent } from 'react';

/** Moves the focus from a button that is about to be removed to its card, to keep the keyboard user's place. */
export function keepPlace({ currentTarget }: MouseEvent): void {
  currentTarget.closest<HTMLElement>('[tabindex="-1"]')?.focus({ preventScroll: true });
}
