import { create } from 'zustand';
import type { CommitChange } from '../../src-shared/commits';
import type { Problem } from '../../src-shared/problem';
import { call } from '../app/bridge';

const DRAFTS_AT_ONCE = 3;

/** The model's drafts by `draftKey`, and why drafting stopped, if it did. */
export const useDrafts = create<{ texts: Record<string, string>; problem: Problem | null }>(() => ({
  texts: {},
  problem: null,
}));

/** A draft is of the work that it was asked for, so a change that has grown gets a new one. */
export function draftKey({ pieces }: CommitChange): string {
  return pieces.map(({ id, paths, isUndo = false }) => `${id} ${paths.length} ${isUndo}`).join();
}

let waiting: { conversationId: string; change: CommitChange }[] = [];
let asked = new Set<string>();

async function draftNext(): Promise<void> {
  const next = asked.size < DRAFTS_AT_ONCE && !useDrafts.getState().problem && waiting.shift();
  if (!next) return;
  const { conversationId, change } = next;
  const [key, own] = [draftKey(change), asked];
  own.add(key);
  const drafting = call('commit.draft', {
    conversationId,
    pieces: change.pieces,
    paths: change.files.map(({ path }) => path),
  });
  void draftNext();
  const result = await drafting;
  own.delete(key);
  if (result.ok) useDrafts.setState(({ texts }) => ({ texts: { ...texts, [key]: result.value } }));
  else if (own === asked) useDrafts.setState({ problem: result.problem });
  void draftNext();
}

/** Asks for the drafts that these changes lack, in place of any that have not been asked for yet. */
export function wantDrafts(conversationId: string, changes: readonly CommitChange[]): void {
  const { texts } = useDrafts.getState();
  waiting = changes
    .filter((change) => texts[draftKey(change)] === undefined && !asked.has(draftKey(change)))
    .map((change) => ({ conversationId, change }));
  void draftNext();
}

/** Asks for no more drafts, and pays no heed to the failure of those under way. */
export function dropDrafting(): void {
  waiting = [];
  asked = new Set();
  useDrafts.setState({ problem: null });
}
