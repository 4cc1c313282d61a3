import { useMemo, useState } from 'react';
import { oneLine } from '../../../../src-shared/text';
import { useTranscript } from '../../../conversation/conversation-store';
import type { Scope } from '../shown';
import { changesOf, type ListedChange } from './changes-of';
import { inOrder, isOutOfOrder, type Ranks, ranksOf } from './order';

export interface Changes {
  changes: readonly ListedChange[];
  ranks: Ranks;
  /** This is set while some changes are listed in a group that they have left. */
  sortAgain: (() => void) | undefined;
}

/** Returns the start of what the user asked for in each turn, by the turn's id. */
export function useTurns(): ReadonlyMap<string, string> {
  const items = useTranscript((transcript) => transcript.items);
  return useMemo(() => {
    const asked = items.filter((item) => item.kind === 'user').toReversed();
    return new Map(asked.flatMap(({ turnId, text }) => (turnId ? [[turnId, oneLine(text, 200) || 'A message']] : [])));
  }, [items]);
}

export function useChanges(scope: Scope): Changes {
  const runs = useTranscript((transcript) => transcript.runs);
  const record = useTranscript((transcript) => transcript.record);
  const turns = useTurns();
  const listed = useMemo(() => changesOf(scope, { runs, record, turns }), [scope, runs, record, turns]);
  const [kept, keep] = useState<Ranks>();
  const ranks = ranksOf(listed, kept);
  if (ranks !== kept) keep(ranks);
  const changes = useMemo(() => inOrder(listed, ranks), [listed, ranks]);
  return { changes, ranks, sortAgain: isOutOfOrder(listed, ranks) ? () => keep(undefined) : undefined };
}
