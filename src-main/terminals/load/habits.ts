const MIB = 1024 ** 2;
/** Until a command of its kind has ended, a command is expected to take this much memory and this share of the cores. */
const UNKNOWN_BYTES = 1024 * MIB;
const UNKNOWN_SHARE = 0.25;
const LEAST_BYTES = 256 * MIB;
/** A command is expected to grow this far beyond the most that its kind has been seen to take. */
const GROWTH = 1.25;
/** A command that has been at work for this long is a build or a test, whatever its name. */
const HEAVY_MS = 1500;
const REMEMBERED_KINDS = 500;

interface Habit {
  bytes: number;
  cores: number;
  workedMs: number;
  hasEnded: boolean;
}

const UNSEEN: Habit = { bytes: 0, cores: 1, workedMs: 0, hasEnded: false };

/** Remembers the most that each kind of command has used. The runs of a fan-out mostly run the same few kinds. */
export class Habits {
  readonly #byKind = new Map<string, Habit>();

  note(kind: string, seen: Habit): void {
    const { bytes, cores, workedMs, hasEnded } = this.#of(kind);
    this.#byKind.delete(kind);
    this.#byKind.set(kind, {
      bytes: Math.max(bytes, seen.bytes),
      cores: Math.max(cores, seen.cores),
      workedMs: Math.max(workedMs, seen.workedMs),
      hasEnded: hasEnded || seen.hasEnded,
    });
    const [oldest = ''] = this.#byKind.keys();
    if (this.#byKind.size > REMEMBERED_KINDS) this.#byKind.delete(oldest);
  }

  expectedBytes(kind: string): number {
    const { bytes, hasEnded } = this.#of(kind);
    return Math.max(hasEnded ? LEAST_BYTES : UNKNOWN_BYTES, bytes * GROWTH);
  }

  expectedCores(kind: string, ofCores: number): number {
    const { cores, hasEnded } = this.#of(kind);
    return Math.max(cores, hasEnded ? 0 : ofCores * UNKNOWN_SHARE);
  }

  isHeavy(kind: string): boolean {
    return this.#of(kind).workedMs >= HEAVY_MS;
  }

  #of(kind: string): Habit {
    return this.#byKind.get(kind) ?? UNSEEN;
  }
}
