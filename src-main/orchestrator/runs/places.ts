import { LOCAL } from '../../../src-shared/settings/machines';
import { definedMachine } from '../../../src-shared/settings/project-machines';
import type { Settings } from '../../../src-shared/settings/settings';
import { Permits } from './permits';

/** Each run would otherwise wait for a time-out of its own before it turned to the next machine. */
const SHUNNED_MS = 30_000;

/** The places for subagents on this computer and on each other machine, for the whole process. */
export class Places {
  readonly #settings: () => Settings;
  readonly #permits = new Map<string, Permits>();
  readonly #failures = new Map<string, { cause: string; at: number }>();

  constructor(settings: () => Settings) {
    this.#settings = settings;
  }

  on(machine: string): Permits {
    const cap = (): number =>
      machine === LOCAL
        ? this.#settings().delegation.maxConcurrent
        : (definedMachine(this.#settings(), machine)?.maxConcurrent ?? Infinity);
    const permits = this.#permits.get(machine) ?? new Permits(cap);
    this.#permits.set(machine, permits);
    return permits;
  }

  noteFailure(machine: string, cause: string): void {
    this.#failures.set(machine, { cause, at: performance.now() });
  }

  /** Says why a machine could not be used a moment ago, or returns null. */
  recentFailure(machine: string): string | null {
    const failure = this.#failures.get(machine);
    return failure && performance.now() - failure.at < SHUNNED_MS ? failure.cause : null;
  }

  /** Call this when the settings have changed. */
  admit(): void {
    this.#failures.clear();
    for (const permits of this.#permits.values()) permits.admit();
  }
}
