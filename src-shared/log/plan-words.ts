import { describePlaces } from '../settings/project-machines';
import { plural } from '../text';
import { delegated, type Plan } from './fold-plan';
import type { Limits, PlanTask } from './plans';
import { countRuns } from './tasks';

export const PLAN_STATES: Record<Plan['state'], string> = {
  waiting: 'Waits for approval',
  revised: 'Replaced by a later plan',
  declined: 'Declined',
  approved: 'Approved',
};

export function describeSeconds(seconds: number): string {
  return seconds % 60 === 0 ? plural(seconds / 60, 'minute') : plural(seconds, 'second');
}

/** Returns the limits that apply to these tasks, by name. */
export function describeLimits(limits: Limits, tasks: readonly PlanTask[]): Record<string, string> {
  const { maxConcurrent, maxSteps, timeoutSeconds, maxRunsPerTurn, verifyCommand, lands, dir, branch } = limits;
  const place = branch ? `${dir}, on ${branch}` : dir;
  const nowhere = 'None, because the mode is Read Only';
  const runs = countRuns(delegated(tasks));
  if (runs === 0) return { Changes: lands === 'nowhere' ? nowhere : `Made by the main agent in ${place}` };

  const each = [plural(maxSteps, 'step'), describeSeconds(timeoutSeconds)];
  const atOnce = limits.places
    ? `, and ${describePlaces(limits.places)}`
    : `, ${Math.min(runs, maxConcurrent)} at a time`;
  const when = lands === 'by-itself' ? 'by themselves' : 'after your review';
  return {
    Subagents: `${runs} of at most ${maxRunsPerTurn} in a turn${atOnce}`,
    'Each one': `At most ${[...each, ...budgets(limits.runBudgetTokens, limits.runBudgetUsd)].join(', ')}`,
    Budget: budgets(limits.budgetTokens, limits.budgetUsd).join(', ') || 'None is set for all of them together',
    Verify: verifyCommand ?? 'No command is set',
    Changes: lands === 'nowhere' ? nowhere : `Land ${when} in ${place}`,
  };
}

function budgets(tokens: number | null, usd: number | null): string[] {
  return [...(tokens === null ? [] : [plural(tokens, 'token')]), ...(usd === null ? [] : [`$${usd}`])];
}
