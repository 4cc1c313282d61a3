import type { LogEvent } from '../../src-shared/log/events';
import { tokensOf } from '../../src-shared/log/messages';
import { withoutReplaced } from '../../src-shared/log/replaced-turns';

/** How much the main agent holds, and of which model's context. */
export interface ContextUse {
  tokens: number;
  window: number;
  model: string;
}

/** Applies one event, which comes after `earlier`. */
export function foldContext(use: ContextUse | null, event: LogEvent, earlier: readonly LogEvent[]): ContextUse | null {
  if (event.type !== 'turn_started' || !event.replaces) return step(use, event);
  return withoutReplaced([...earlier, event]).reduce(step, null);
}

function step(use: ContextUse | null, event: LogEvent): ContextUse | null {
  if (event.type === 'compacted' && event.runId === null) return use && { ...use, tokens: event.tokens ?? use.tokens };
  if (event.type !== 'reply' || event.runId !== null) return use;
  const tokens = tokensOf(event.reply.usage);
  return tokens ? { tokens, window: event.contextWindow, model: event.reply.model } : use;
}
