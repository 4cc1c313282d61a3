import type { Conversation } from '../orchestrator/conversation/conversation';
import { STOPPED_BY_USER } from '../orchestrator/runs/scheduler';

/** Runs commands that the user can stop by themselves, without stopping the rest of the conversation's work. */
export class Stoppable {
  readonly #underWay = new Map<string, AbortController>();

  /** A conversation has one at a time, because a page that was reloaded has forgotten its earlier one. */
  async run<Value>(conversation: Conversation, act: (signal: AbortSignal) => Promise<Value>): Promise<Value> {
    const { id } = conversation.info();
    this.stop(id);
    const own = new AbortController();
    this.#underWay.set(id, own);
    try {
      return await conversation.command((stop) => act(AbortSignal.any([stop, own.signal])));
    } finally {
      if (this.#underWay.get(id) === own) this.#underWay.delete(id);
    }
  }

  stop(conversationId: string): void {
    this.#underWay.get(conversationId)?.abort(STOPPED_BY_USER);
  }
}
