import { type ChatItem, placeOfReply } from './chat-items';

export type ChatRow =
  | ChatItem
  | { kind: 'live' }
  | { kind: 'progress' }
  | { kind: 'changes'; turnId: string; replaced: boolean };

const LIVE: ChatRow = { kind: 'live' };
const PROGRESS: ChatRow = { kind: 'progress' };

export function rowKey(row: ChatRow): string | number {
  if (row.kind === 'changes') return row.turnId;
  return 'seq' in row ? row.seq : row.kind;
}

/** Returns the chat's items, with a row for the arriving reply and one with Undo after each turn that changed files. */
export function chatRows(
  items: readonly ChatItem[],
  changedTurns: readonly string[],
  replyAfter: number | null,
): ChatRow[] {
  const withLive: ChatRow[] = [...items];
  if (replyAfter !== null) withLive.splice(placeOfReply(items, replyAfter), 0, LIVE);

  const rows: ChatRow[] = [];
  let turnId: string | null = null;
  const endTurn = (): void => {
    if (turnId !== null && changedTurns.includes(turnId)) rows.push({ kind: 'changes', turnId, replaced: false });
  };
  for (const row of withLive) {
    if (row.kind === 'user' && row.turnId !== turnId) {
      endTurn();
      turnId = row.turnId;
      // Replacing a turn leaves its file changes in place, so the replaced turn keeps its Undo.
      for (const gone of row.replaced)
        if (changedTurns.includes(gone)) rows.push({ kind: 'changes', turnId: gone, replaced: true });
    }
    // A delegation that was accepted shows as its batch, so its tool call gets no row.
    if (row.kind !== 'tool' || row.name !== 'subagent' || (row.result?.isError && !row.delegated)) rows.push(row);
  }
  rows.push(PROGRESS);
  endTurn();
  return rows;
}
