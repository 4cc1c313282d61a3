/** Permission to send one request. Disposing of the admission lets the next request in. */
export interface Admission extends Disposable {
  /** Settles once the request cannot be waiting behind another of ours in the server's own queue. */
  started: Promise<void>;
  /** Reports that the reply has begun to arrive. */
  begun: () => void;
  /** Reports that the provider answered, and so is not refusing everything. */
  served(): void;
  /**
   * Reports a refusal for the rate limit, and returns the time at which to ask again. Returns null, which means giving
   * up, after `patience` refusals in a row during which nothing was served.
   */
  refused(retryAfterMs: number | null, patience?: number): number | null;
  /** Reports that the server had no room, so that fewer are sent at once. Returns false if the request was alone. */
  crowded(): boolean;
}

/** The limits on simultaneous requests that are known before any refusal. */
export interface Capacity {
  model: string;
  ofProvider?: number;
  ofModel?: number;
  /** Set for a server that queues silently. A request is then sent only when all earlier replies have begun. */
  oneByOne?: boolean;
}

interface Waiter {
  urgent: boolean;
  ticket: number;
  capacity: Capacity;
  lane: Lane;
  admit(admission: Admission | null): void;
}

interface Flight {
  hasBegun: boolean;
  /** The most requests to the same model that were in flight together with this one, itself included. */
  mostAtOnce: number;
  start(): void;
}

/** With doubling waits, this many refusals span more than the minute by which most limits are counted. */
const USUAL_PATIENCE = 7;
const FORGET_AFTER_MS = 120_000;
/** By default llama.cpp and LM Studio serve four requests at once, and this is half of that. */
const AFTER_CROWDING = 2;

/** Adds up to a quarter, so that processes that were refused together do not come back together. */
export function jitter(ms: number): number {
  return Math.round(ms * (1 + Math.random() / 4));
}

/**
 * Limits the simultaneous requests to one model. There is no limit until the provider refuses a request. Then all
 * requests wait out one cool-down, and the limit falls to the number still being served. The limit rises with time, not
 * with the count of replies, so that probing a hard limit takes little time however short the replies are.
 */
class Lane {
  readonly flights = new Set<Flight>();
  /** Counts the refusals in a row during which nothing was served. */
  refusalsInARow = 0;
  coolUntil = 0;
  #limit = Infinity;
  /** Crowding fails every request in flight, so this limit is not probed. It lasts until the model has been idle. */
  #ceiling = Infinity;
  #lastEnded = 0;
  #raiseAt = 0;
  /** Counts the recent cool-downs. */
  #rounds = 0;

  constructor(private readonly unitMs: number) {}

  /** Returns when the next request may go, or Infinity if it must wait for one in flight and not for the clock. */
  opensAt({ ofModel = Infinity, oneByOne }: Capacity, now: number): number {
    const { size } = this.flights;
    if (now > this.coolUntil + FORGET_AFTER_MS) this.forget();
    if (size === 0 && now > this.#lastEnded + FORGET_AFTER_MS) this.#ceiling = Infinity;
    if (size >= Math.min(ofModel, this.#ceiling)) return Infinity;
    if (oneByOne && this.flights.values().some(({ hasBegun }) => !hasBegun)) return Infinity;
    return Math.max(this.coolUntil, size >= this.#limit ? this.#raiseAt : 0);
  }

  add(flight: Flight, now: number): void {
    if (this.flights.size >= this.#limit) {
      this.#limit = Math.ceil(this.flights.size * 1.5);
      this.#raiseAt = now + this.unitMs;
    }
    this.flights.add(flight);
    for (const each of this.flights) each.mostAtOnce = Math.max(each.mostAtOnce, this.flights.size);
  }

  remove(flight: Flight): void {
    this.flights.delete(flight);
    this.#lastEnded = Date.now();
  }

  refuse(retryAfterMs: number | null, patience: number): number | null {
    const now = Date.now();
    const others = this.flights.size - 1;
    if (others > 0) this.#limit = Math.min(this.#limit, others);
    else if (++this.refusalsInARow > patience) {
      this.forget();
      return null;
    }
    if (now >= this.coolUntil) this.#rounds++;
    const wait = retryAfterMs ?? this.unitMs * Math.min(30, 2 ** Math.max(0, this.refusalsInARow - 1));
    this.coolUntil = Math.max(this.coolUntil, now + jitter(Math.max(wait, this.unitMs / 10)));
    this.#raiseAt = this.coolUntil + this.unitMs * Math.min(60, 2 ** this.#rounds);
    return this.coolUntil;
  }

  crowd({ mostAtOnce }: Flight): boolean {
    if (mostAtOnce === 1) return false;
    this.#ceiling = Math.min(this.#ceiling, mostAtOnce - 1, AFTER_CROWDING);
    return true;
  }

  forget(): void {
    this.#limit = Infinity;
    this.#rounds = 0;
    this.refusalsInARow = 0;
  }
}

/**
 * One provider's queue. Providers count their limits by model, so requests to other models pass one that must wait.
 * p-limit cannot serve here, because it admits strictly in order and cannot take a waiter out of its line.
 */
export class Throttle {
  #waiting: Waiter[] = [];
  readonly #lanes = new Map<string, Lane>();
  /** The requests in flight, oldest first. */
  readonly #flights = new Set<Flight>();
  #timer: NodeJS.Timeout | undefined;

  /** Every wait is a multiple of `unitMs`. */
  constructor(private readonly unitMs: number) {}

  /** Admits urgent requests first, then by ticket. Resolves with null on an abort, or if the model serves nobody. */
  enter(urgent: boolean, ticket: number, signal: AbortSignal, capacity: Capacity): Promise<Admission | null> {
    if (signal.aborted) return Promise.resolve(null);
    const lane = this.#lanes.get(capacity.model) ?? new Lane(this.unitMs);
    this.#lanes.set(capacity.model, lane);
    return new Promise((resolve) => {
      const leave = (): void => {
        this.#waiting = this.#waiting.filter((other) => other !== waiter);
        resolve(null);
        this.#admit();
      };
      const admit = (admission: Admission | null): void => {
        signal.removeEventListener('abort', leave);
        resolve(admission);
      };
      const waiter = { urgent, ticket, capacity, lane, admit };
      signal.addEventListener('abort', leave, { once: true });
      this.#waiting.push(waiter);
      this.#waiting.sort((a, b) => Number(b.urgent) - Number(a.urgent) || a.ticket - b.ticket);
      this.#admit();
    });
  }

  /** Returns the time at which the model's latest cool-down ends. */
  coolUntil(model: string): number {
    return this.#lanes.get(model)?.coolUntil ?? 0;
  }

  #admit(): void {
    clearTimeout(this.#timer);
    const now = Date.now();
    let next = Infinity;
    for (const waiter of this.#waiting.splice(0)) {
      const { lane, capacity } = waiter;
      const opensAt = this.#flights.size >= (capacity.ofProvider ?? Infinity) ? Infinity : lane.opensAt(capacity, now);
      if (opensAt <= now) waiter.admit(this.#admissionTo(lane, now));
      else {
        this.#waiting.push(waiter);
        next = Math.min(next, opensAt);
      }
    }
    if (next < Infinity) this.#timer = setTimeout(() => this.#admit(), next - now);
  }

  #admissionTo(lane: Lane, now: number): Admission {
    const { promise: started, resolve: start } = Promise.withResolvers<void>();
    const flight: Flight = { hasBegun: false, mostAtOnce: 1, start };
    const startOldest = (): void => this.#flights.values().next().value?.start();
    lane.add(flight, now);
    this.#flights.add(flight);
    startOldest();
    return {
      started,
      begun: () => {
        flight.hasBegun = true;
        start();
        this.#admit();
      },
      served: () => (lane.refusalsInARow = 0),
      refused: (retryAfterMs, patience = USUAL_PATIENCE) => {
        const until = lane.refuse(retryAfterMs, patience);
        if (until === null) this.#dismiss(lane);
        return until;
      },
      crowded: () => lane.crowd(flight),
      [Symbol.dispose]: () => {
        start();
        lane.remove(flight);
        this.#flights.delete(flight);
        startOldest();
        this.#admit();
      },
    };
  }

  #dismiss(lane: Lane): void {
    for (const waiter of this.#waiting.splice(0)) {
      if (waiter.lane === lane) waiter.admit(null);
      else this.#waiting.push(waiter);
    }
  }
}
