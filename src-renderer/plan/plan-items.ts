import type { LogEvent } from '../../src-shared/log/events';
import { foldPlan, newPlan, type Plan } from '../../src-shared/log/fold-plan';
import { PLAN_TOOL } from '../../src-shared/log/plans';

export interface PlanItem {
  kind: 'plan';
  seq: number;
  plan: Plan;
}

/** Any item of the chat, as far as plans need to know it. */
type Item = PlanItem | { kind: string; seq: number; name?: string; callId?: string };

export function isPlanItem(item: Item): item is PlanItem {
  return item.kind === 'plan';
}

/** Applies one event to the chat's plans. Returns true if a plan's card shows the event, so that nothing else need. */
export function foldPlanItems(items: Item[], event: LogEvent): boolean {
  if (event.type.startsWith('plan_') || event.type === 'main_ended' || event.type === 'run_ended') {
    for (const [index, item] of items.entries()) {
      if (!isPlanItem(item)) continue;
      const plan = foldPlan(item.plan, event);
      if (plan !== item.plan) items[index] = { ...item, plan };
    }
  }
  if (event.type === 'plan_proposed') items.push({ kind: 'plan', seq: event.seq, plan: newPlan(event) });

  if (event.type === 'run_queued') {
    // Once the chat has gone on, the card may be out of sight, so the runs get a block of their own as well.
    const last = items.findLast(({ kind }) => kind === 'plan' || kind === 'user');
    return last !== undefined && isPlanItem(last) && last.plan.approval?.batchId === event.spec.batchId;
  }
  if (event.type !== 'tool_ended' || event.runId !== null || event.name !== PLAN_TOOL || event.isError) return false;
  const call = items.findLastIndex((item) => 'callId' in item && item.callId === event.callId);
  if (call >= 0) items.splice(call, 1);
  return true;
}
