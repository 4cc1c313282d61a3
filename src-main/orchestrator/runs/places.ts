import { LOCAL } from '../../../src-shared/settings/machines';
import { definedMachine } from '../../../src-shared/settings/project-machines';
import type { Settings } from '../../../src-shared/settings/settings';
import { Permits } from './permits';

/** The places for subagents on this computer and on each other machine, for the whole process. */
export class Places {
  readonly #settings: () => Settings;
  readonly #permits = new Map<string, Permits>();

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

  /** Call this when the settings have changed. */
  admit(): void {
    for (const permits of this.#permits.values()) permits.admit();
  }
}
