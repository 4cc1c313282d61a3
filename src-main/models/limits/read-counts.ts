import type { StepRequest } from '../models';
import { estimateText } from '../requests/read-reply';

/** The server's counts of the tokens that it read. */
export interface Counts {
  read: number;
  /** The highest count of any request, this one included. */
  mostRead: number;
  /** The count of the earlier request that this one extends. */
  earlier?: number;
}

const MOST_KEPT = 500;

/** Remembers what one model's server counted in its latest requests, which are told apart by their size. */
export class ReadCounts {
  readonly #bySize = new Map<number, number>();
  #mostRead = 0;

  record(request: StepRequest, read: number): Counts {
    const last = request.history.findLastIndex(({ role }) => role === 'assistant');
    const answer = request.history[last];
    const known = answer && this.#bySize.get(estimateText({ ...request, history: request.history.slice(0, last) }));
    const earlier = answer?.role === 'assistant' && answer.reply.usage.inputTokens === known ? known : undefined;
    this.#bySize.set(estimateText(request), read);
    if (this.#bySize.size > MOST_KEPT) this.#bySize.delete(this.#bySize.keys().next().value ?? 0);
    this.#mostRead = Math.max(this.#mostRead, read);
    return { read, mostRead: this.#mostRead, earlier };
  }
}
