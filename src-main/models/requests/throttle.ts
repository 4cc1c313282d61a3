/** Leave for one request to be sent. Disposing of it lets the next one in. */
export interface Admission extends Disposable {
  /** Settles once the request cannot be waiting behind another of ours in the server's own queue. */
  started: Promise<void>;
  /** The reply has begun to arrive. */
  begun: () => void;
  /** The provider answered, so it is not refusing everything. */
  served(): void;
  /**
   * The provider refused for its rate limit. Returns when it may be asked again, or null to give up, which is after
   * `patience` refusals in a row during which nothing was served.
   */
  refused(retryAfterMs: number | null, patience?: number): number | null;
  /** The server had no room for it beside the others, so fewer are sent at once. False if there were no others. */
  crowded(): boolean;
}

/** What is known beforehand of how many requests can be served at once. */
export interface Capacity {
  model: string;
  ofProvider?: number;
  ofModel?: number;
  /** The server queues in silence, so a request is sent only when the replies to all earlier ones have begun. */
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
  /** The most requests for its model that were in flight during its life, itself included. */
  mostAtOnce: number;
  start(): void;
}

/** With doubling waits, this many span more than the minute by which most limits are counted. */
const USUAL_PATIENCE = 7;
const FORGET_AFTER_MS = 120_000;
/** By default llama.cpp and LM Studio serve four requests at once, and this is half of that. */
const AFTER_CROWDING = 2;

/** Adds up to a quarter, so that processes that were refused together do not come back together. */
export function jitter(ms: number): number {
  return Math.round(ms * (1 + Math.random() / 4));
}

/**
 * One model's limit. It has none until the provider refuses a request. Then all wait out one cool-down, and the limit
 * falls to what the provider was still serving. It is raised by the clock, not by the count of replies, so that
 * probing a hard limit costs a small share of the time however short the replies are.
 */
class Lane {
  readonly flights = new Set<Flight>();
  /** Refusals in a row during which nothing was served. */
  refusalsInARow = 0;
  #limit = Infinity;
  /** Crowding fails every request in flight, so this limit is not probed. It lasts until the model has been idle. */
  #ceiling = Infinity;
  #lastEnded = 0;
  #coolUntil = 0;
  #raiseAt = 0;
  /** Cool-downs in the recent past. */
  #rounds = 0;

  constructor(private readonly unitMs: number) {}

  get coolUntil(): number {
    return this.#coolUntil;
  }

  /** Infinity means that it waits for a request in flight, and not for the clock. */
  opensAt({ ofModel = Infinity, oneByOne }: Capacity, now: number): number {
    const { size } = this.flights;
    if (now > this.#coolUntil + FORGET_AFTER_MS) this.forget();
    if (size === 0 && now > this.#lastEnded + FORGET_AFTER_MS) this.#ceiling = Infinity;
    if (size >= Math.min(ofModel, this.#ceiling)) return Infinity;
    if (oneByOne && this.flights.values().some(({ hasBegun }) => !hasBegun)) return Infinity;
    return Math.max(this.#coolUntil, size >= this.#limit ? this.#raiseAt : 0);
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
    if (now >= this.#coolUntil) this.#rounds++;
    const wait = retryAfterMs ?? this.unitMs * Math.min(30, 2 ** Math.max(0, this.refusalsInARow - 1));
    this.#coolUntil = Math.max(this.#coolUntil, now + jitter(Math.max(wait, this.unitMs / 10)));
    this.#raiseAt = this.#coolUntil + this.unitMs * Math.min(60, 2 ** this.#rounds);
    return this.#coolUntil;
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
 * One provider's queue. Providers count their limits by model, so a model that must wait is passed by the others.
 * p-limit cannot serve here, because it admits strictly in order and cannot take a waiter out of its line.
 */
export class Throttle {
  #waiting: Waiter[] = [];
  readonly #lanes = new Map<string, Lane>();
  /** Oldest first. */
  readonly #flights = new Set<Flight>();
  #timer: NodeJS.Timeout | undefined;

  /** Every wait is a multiple of `unitMs`. */
  constructor(private readonly unitMs: number) {}

  /** Urgent requests go first, then the lowest ticket. Null on an abort, or when the model serves nobody. */
  enter(
    urgent: boolean,
    ticket: number,
    signal: AbortSignal,
    capacity: Capacity = { model: '' },
  ): Promise<Admission | null> {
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

  /** When the model's latest cool-down ends. */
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
