import type { UsageUpdate } from '@agentclientprotocol/sdk/unstable';
import { z } from 'zod';
import type { Usage } from '../../../../src-shared/log/messages';

const count = z.number().nonnegative();
export const reportedSchema = z
  .object({ totalTokens: count, outputTokens: count, cachedReadTokens: count.nullish() })
  .nullish()
  .catch(null);
type Reported = z.infer<typeof reportedSchema>;

/**
 * Counts what an outside agent spends. Agents report their tokens and cost only when a turn ends, which is too late for
 * a budget. So each step is charged the size of its context, and the turn's last reply is charged the rest.
 */
export class Meter {
  context: { used: number; size: number } | null = null;
  #isCharged = true;
  #charged = 0;
  /** The session's cost so far, as the agent reports it and as it has been charged. */
  #cost: number | null = null;
  #chargedCost: number;

  constructor(chargedCost = 0) {
    this.#chargedCost = chargedCost;
  }

  take({ used, size, cost }: UsageUpdate): void {
    if (used > 0 && used !== this.context?.used) this.#isCharged = false;
    if (used >= 0 && size > 0) this.context = { used, size };
    if (cost?.currency === 'USD' && cost.amount >= 0) this.#cost = cost.amount;
  }

  /** Call this once for each of the model's requests. */
  step(): Usage {
    // One token is kept back, so that a last reply of unknown cost is never empty, and makes the sum's cost unknown.
    const inputTokens = Math.max(0, this.#uncharged() - (this.#charged === 0 ? 1 : 0));
    this.#isCharged = true;
    this.#charged += inputTokens;
    return { inputTokens, outputTokens: 0, costUsd: inputTokens > 0 ? 0 : null };
  }

  endOfTurn(reported: Reported): Usage {
    const outputTokens = reported?.outputTokens ?? 0;
    const rest = reported ? reported.totalTokens - outputTokens - this.#charged : this.#uncharged();
    const inputTokens = Math.max(rest, this.#charged > 0 && outputTokens === 0 ? 1 : 0);
    // A cost below what has been charged means that the agent has begun to count again.
    const costUsd = this.#cost === null || this.#cost < this.#chargedCost ? this.#cost : this.#cost - this.#chargedCost;
    this.#chargedCost = this.#cost ?? this.#chargedCost;
    [this.#cost, this.#charged, this.#isCharged] = [null, 0, true];
    const cachedTokens = reported?.cachedReadTokens;
    return { inputTokens, outputTokens, costUsd, ...(cachedTokens ? { cachedTokens } : {}) };
  }

  #uncharged(): number {
    return this.#isCharged ? 0 : (this.context?.used ?? 0);
  }
}
