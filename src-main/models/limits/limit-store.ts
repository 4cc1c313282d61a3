import { abortable } from '../../common/abortable';
import { accountOf, type Provider } from '../providers/providers';
import type { ModelLimits, ServerLimits } from './model-limits';
import { ReadCounts } from './read-counts';
import { askServer } from './server-limits';

interface Entry {
  asked: ServerLimits;
  askAgainAt: number;
  asking: Promise<void> | null;
  learnt: ModelLimits;
  learntAt: number;
  counts: ReadCounts;
  tokenRatio?: number;
}

/** A server may be restarted with another context. */
const ASK_AGAIN_MS = 60_000;
/** Learnt limits expire, because users add credit and raise plans, and finding a limit again costs one refusal. */
const FORGET_AFTER_MS = 600_000;

/** Keeps each model's limits for as long as they can be trusted. */
export class LimitStore {
  readonly #entries = new Map<string, Entry>();

  of(provider: Provider, id: string): ModelLimits {
    const entry = this.#entry(provider, id);
    if (Date.now() > entry.learntAt + FORGET_AFTER_MS) entry.learnt = {};
    return { ...entry.asked, ...entry.learnt, tokenRatio: entry.tokenRatio };
  }

  /** Asks a self-hosted server for its limits, unless it was asked lately. Simultaneous callers share one question. */
  async ask(provider: Provider, id: string, signal: AbortSignal, { afresh = false } = {}): Promise<void> {
    if (provider.kind !== 'openai-compatible' || signal.aborted) return;
    const entry = this.#entry(provider, id);
    if (!afresh && Date.now() < entry.askAgainAt) return;
    entry.asking ??= askServer(provider, id).then((asked) => {
      entry.asking = null;
      this.#keep(entry, asked);
    });
    await abortable(entry.asking, signal).catch(() => null);
  }

  learn(provider: Provider, id: string, lesson: ModelLimits): void {
    const entry = this.#entry(provider, id);
    Object.assign(entry.learnt, lesson);
    entry.learntAt = Date.now();
  }

  counts(provider: Provider, id: string): ReadCounts {
    return this.#entry(provider, id).counts;
  }

  calibrate(provider: Provider, id: string, tokenRatio: number): void {
    this.#entry(provider, id).tokenRatio = tokenRatio;
  }

  /** Forgets a model's limits after a failure, because the user is likely to apply the cure before the next request. */
  doubt(provider: Provider, id: string): void {
    const entry = this.#entry(provider, id);
    entry.askAgainAt = 0;
    entry.learnt = {};
  }

  /** A server that is down is asked again at once, and one that was too busy to answer keeps its sizes. */
  #keep(entry: Entry, asked: ServerLimits | null): void {
    if (!asked) return;
    if (asked.server || !entry.asked.server) entry.asked = asked;
    entry.askAgainAt = Date.now() + (entry.asked.server ? ASK_AGAIN_MS : FORGET_AFTER_MS);
    if (asked.contextWindow) delete entry.learnt.contextWindow;
  }

  #entry(provider: Provider, id: string): Entry {
    const key = `${accountOf(provider)} ${id}`;
    const entry = this.#entries.get(key) ?? {
      asked: {},
      askAgainAt: 0,
      asking: null,
      learnt: {},
      learntAt: 0,
      counts: new ReadCounts(),
    };
    this.#entries.set(key, entry);
    return entry;
  }
}
