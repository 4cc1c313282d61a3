import { type ChatItem, placeOfReply } from './chat-items';

export type ChatRow =
  | Exclude<ChatItem, { kind: 'reply' }>
  | (Extract<ChatItem, { kind: 'reply' }> & { key: string })
  | { kind: 'live'; key: string }
  | { kind: 'progress' }
  | { kind: 'changes'; turnId: string; replaced: boolean };

const PROGRESS: ChatRow = { kind: 'progress' };

export function rowKey(row: ChatRow): string | number {
  if (row.kind === 'changes') return row.turnId;
  if (row.kind === 'reply' || row.kind === 'live') return row.key;
  return 'seq' in row ? row.seq : row.kind;
}

/** Returns the chat's items, with a row for the arriving reply and one with Undo after each turn that changed files. */
export function chatRows(
  items: readonly ChatItem[],
  changedTurns: readonly string[],
  replyAfter: number | null,
): ChatRow[] {
  const withLive = withReplyKeys(items, replyAfter);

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

/** A row keeps its identity for as long as its item does, so that it is not drawn again. */
const keyed = new WeakMap<ChatItem, ChatRow>();

/**
 * Keys each reply by the reply before it. The arriving reply thus has the key that it will have once it is logged, and
 * keeps its elements, and with them the reader's place, selection and open fold.
 */
function withReplyKeys(items: readonly ChatItem[], replyAfter: number | null): ChatRow[] {
  let key = `reply-from-${items[0]?.seq}`;
  const rows = items.map((item): ChatRow => {
    if (item.kind !== 'reply') return item;
    const row = keyed.get(item) ?? { ...item, key };
    keyed.set(item, row);
    key = `reply-after-${item.seq}`;
    return row;
  });
  return replyAfter === null ? rows : rows.toSpliced(placeOfReply(items, replyAfter), 0, { kind: 'live', key });
}
