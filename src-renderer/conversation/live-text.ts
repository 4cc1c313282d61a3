import type { Delta } from '../../src-shared/log/events';

export interface LiveText {
  texts: ReadonlyMap<string, string>;
  /** The `seq` of the last event before the main agent's reply began. It is null while no reply is arriving. */
  replyAfter: number | null;
}

export const NO_LIVE_TEXT: LiveText = { texts: new Map(), replyAfter: null };

export function liveKey(runId: string | null, kind: Delta['kind']): string {
  return `${kind}:${runId ?? ''}`;
}

export function applyDeltas(live: LiveText, deltas: readonly Delta[], lastSeq: number): LiveText {
  const texts = new Map(live.texts);
  let { replyAfter } = live;
  for (const { runId, kind, offset, text } of deltas) {
    const key = liveKey(runId, kind);
    const value = (texts.get(key) ?? '').slice(0, offset) + text;
    if (value) texts.set(key, value);
    else texts.delete(key);
    if (runId === null && kind !== 'terminal' && offset === 0) replyAfter = null;
  }
  const replying = texts.has(liveKey(null, 'text')) || texts.has(liveKey(null, 'thinking'));
  return { texts, replyAfter: replying ? (replyAfter ?? lastSeq) : null };
}
