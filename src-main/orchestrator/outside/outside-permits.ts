import { totalmem } from 'node:os';
import type { OutsideAgent } from '../../models/outside/outside-agent';
import { type Need, Permits } from '../runs/permits';

/** The rest of the memory is for the agents' builds and tests, and for the user's own programs. */
const SHARE_OF_MEMORY = 0.5;

function memoryMiB(): number {
  return Math.min(totalmem(), process.constrainedMemory() || Infinity) / 2 ** 20;
}

/** Caps how many outside agents run at once, by their memory and by each provider's `maxConcurrent`. */
export class OutsidePermits {
  readonly #memory: Permits;
  readonly #byProvider = new Map<string, Permits>();
  readonly #capOf: (id: string) => number;

  constructor(capOf: (id: string) => number, totalMiB = memoryMiB) {
    this.#capOf = capOf;
    this.#memory = new Permits(() => totalMiB() * SHARE_OF_MEMORY);
  }

  shareOfProvider({ id, name }: OutsideAgent): Need {
    const own = this.#byProvider.get(id) ?? new Permits(() => this.#capOf(id));
    this.#byProvider.set(id, own);
    return { permits: own, weight: 1, waitsFor: `Waiting for other runs of ${name}` };
  }

  /** Only an agent that runs on this computer needs this. */
  shareOfMemory({ memoryMiB: weight }: OutsideAgent): Need {
    return { permits: this.#memory, weight, waitsFor: 'Waiting for memory' };
  }

  /** Call this when the settings have changed. */
  admit(): void {
    for (const permits of this.#byProvider.values()) permits.admit();
  }
}
