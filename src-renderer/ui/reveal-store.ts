import { create } from 'zustand';

interface Reveal {
  /** The label of a virtual list, and the key of its row. */
  list: string;
  key: string | number;
  /** Whether the list has yet to scroll to the row. The row stays marked afterwards. */
  pending: boolean;
}

export const useReveal = create<{ reveal: Reveal | null }>(() => ({ reveal: null }));

/** Asks a virtual list to scroll to a row and mark it. The list need not be on screen yet. */
export function revealRow(list: string, key: string | number): void {
  useReveal.setState({ reveal: { list, key, pending: true } });
}

export function markRevealed(): void {
  useReveal.setState(({ reveal }) => ({ reveal: reveal && { ...reveal, pending: false } }));
}

export function clearReveal(): void {
  useReveal.setState({ reveal: null });
}
