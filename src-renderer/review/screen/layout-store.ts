import { create } from 'zustand';
import { persist } from 'zustand/middleware';

interface LayoutStore {
  isSplit: boolean;
  showsList: boolean;
  /** Whether a change's summary and evidence show above its files. */
  showsDetails: boolean;
}

/** How the user likes to read, which outlasts a restart. */
export const useLayout = create<LayoutStore>()(
  persist((): LayoutStore => ({ isSplit: false, showsList: true, showsDetails: true }), { name: 'review-layout' }),
);

export function toggleLayout(choice: keyof LayoutStore): void {
  useLayout.setState((layout) => ({ [choice]: !layout[choice] }));
}
