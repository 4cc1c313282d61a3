import type { ModelOffer } from '../../../src-shared/settings/models';

const GB = 1e9;

export interface Offer extends Omit<ModelOffer, 'recommended' | 'fits' | 'partialBytes'> {
  /** The model's repository on the hub. */
  repository: string;
}

/** Models that were trained to call tools, smallest first. `memoryBytes` leaves room for the system and the project. */
export const OFFERS: readonly Offer[] = [
  { id: 'qwen3.5-4b', name: 'Qwen3.5 4B', repository: 'unsloth/Qwen3.5-4B-GGUF', bytes: 3 * GB, memoryBytes: 8 * GB },
  { id: 'qwen3.5-9b', name: 'Qwen3.5 9B', repository: 'unsloth/Qwen3.5-9B-GGUF', bytes: 6 * GB, memoryBytes: 16 * GB },
  {
    id: 'qwen3.6-35b-a3b',
    name: 'Qwen3.6 35B-A3B',
    repository: 'unsloth/Qwen3.6-35B-A3B-GGUF',
    bytes: 22 * GB,
    memoryBytes: 48 * GB,
  },
].map((offer) => ({ ...offer, licence: 'Apache 2.0' }));

/** Returns the largest model that the memory holds, or the smallest if it holds none. */
export function recommend(memoryBytes: number): Offer | undefined {
  return OFFERS.findLast((offer) => offer.memoryBytes <= memoryBytes) ?? OFFERS[0];
}
