import { create } from 'zustand';
import type { TaskDraft } from './task-draft';

interface Card {
  /** The open editors, by their task's place. */
  drafts: Readonly<Record<number, TaskDraft | undefined>>;
  showsAll: boolean;
}

const UNTOUCHED: Card = { drafts: {}, showsAll: false };

/** The chat unmounts a card that scrolls away, so what the user has typed in it is kept here, by the plan's id. */
const useCards = create<Record<string, Card>>(() => ({}));

export function useCard(planId: string): Card {
  return useCards((cards) => cards[planId] ?? UNTOUCHED);
}

function change(planId: string, changes: (card: Card) => Partial<Card>): void {
  useCards.setState(({ [planId]: card = UNTOUCHED }) => ({ [planId]: { ...card, ...changes(card) } }));
}

/** With no draft, the task's editor is closed. */
export function setDraft(planId: string, place: number, draft?: TaskDraft): void {
  change(planId, ({ drafts }) => ({ drafts: { ...drafts, [place]: draft } }));
}

export function showAllTasks(planId: string): void {
  change(planId, () => ({ showsAll: true }));
}
