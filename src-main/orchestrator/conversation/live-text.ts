import type { Delta } from '../../../src-shared/log/events';

/** Of a flood of terminal output, someone who is watching needs only this many last characters. */
const TERMINAL_TAIL = 8000;
const KINDS = ['thinking', 'text', 'terminal'] as const;

/** The same object is kept while its text only grows, so a new object tells a reader to start again. */
interface Growing {
  text: string;
}

/** Holds text that is still streaming in, until the event that replaces it is logged. */
export class LiveText {
  readonly #texts = new Map<string, Growing>();
  readonly #listeners = new Set<(runId: string | null) => void>();

  add(runId: string | null, kind: Delta['kind'], text: string): void {
    const key = `${runId}:${kind}`;
    const growing = this.#texts.get(key) ?? { text: '' };
    growing.text += text;
    const flooded = kind === 'terminal' && growing.text.length > TERMINAL_TAIL * 2;
    this.#texts.set(key, flooded ? { text: growing.text.slice(-TERMINAL_TAIL) } : growing);
    for (const listener of this.#listeners) listener(runId);
  }

  clear(runId: string | null): void {
    for (const kind of KINDS) this.#texts.delete(`${runId}:${kind}`);
    for (const listener of this.#listeners) listener(runId);
  }

  listen(listener: (runId: string | null) => void): Disposable {
    this.#listeners.add(listener);
    return { [Symbol.dispose]: () => void this.#listeners.delete(listener) };
  }

  /** Makes a function that returns what has changed since its last call. It clears a run that is no longer read. */
  reader(): (runIds: Iterable<string | null>) => Delta[] {
    let seen = new Map<Growing, Delta>();
    return (runIds) => {
      const now = new Map<Growing, Delta>();
      const added: Delta[] = [];
      for (const runId of runIds) {
        for (const kind of KINDS) {
          const growing = this.#texts.get(`${runId}:${kind}`);
          if (!growing) continue;
          const offset = seen.get(growing)?.offset ?? 0;
          now.set(growing, { runId, kind, offset: growing.text.length, text: '' });
          if (offset < growing.text.length) added.push({ runId, kind, offset, text: growing.text.slice(offset) });
        }
      }
      const gone = [...seen].filter(([growing]) => !now.has(growing)).map(([, delta]) => ({ ...delta, offset: 0 }));
      seen = now;
      return [...gone, ...added];
    };
  }
}
