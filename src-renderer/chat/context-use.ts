import type { LogEvent } from '../../src-shared/log/events';
import { tokensOf } from '../../src-shared/log/messages';
import { withoutReplaced } from '../../src-shared/log/replaced-turns';

/** How many tokens the main agent's context holds, and the size and model of the context window. */
export interface ContextUse {
  tokens: number;
  window: number;
  model: string;
  /** Set when the count is an outside agent's own. */
  isOutside?: true;
}

/** Returns the context use after `event`. `earlier` holds all the events before it. */
export function foldContext(use: ContextUse | null, event: LogEvent, earlier: readonly LogEvent[]): ContextUse | null {
  if (event.type !== 'turn_started' || !event.replaces) return step(use, event);
  return withoutReplaced([...earlier, event]).reduce(step, null);
}

function step(use: ContextUse | null, event: LogEvent): ContextUse | null {
  if (event.type === 'compacted' && event.runId === null) return use && { ...use, tokens: event.tokens ?? use.tokens };
  if (event.type !== 'reply' || event.runId !== null) return use;
  if (event.outside) {
    const { contextUsed, contextWindow, reply } = event;
    if (contextUsed !== undefined)
      return { tokens: contextUsed, window: contextWindow, model: reply.model, isOutside: true };
    return use?.model === reply.model ? use : null;
  }
  const tokens = tokensOf(event.reply.usage);
  return tokens ? { tokens, window: event.contextWindow, model: event.reply.model } : use;
}
