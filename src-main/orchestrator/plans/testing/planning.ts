import { call, type drive, harness } from '../../testing/harness';

export const proposes = (tasks: object[], steps?: string[]) =>
  call('propose_plan', { summary: 'This is my approach.', tasks, steps });

/** Acts on a conversation's latest plan, as its card does. */
export function onPlan({ journal, command, finish }: ReturnType<typeof drive>) {
  const latest = () => ({ planId: journal.all('plan_proposed').at(-1).planId });
  return {
    preview: () => command('plan.preview', latest()),
    /** Tasks are numbered from 1, as on the card. */
    edit: (number: number, edit: object) => command('plan.edit', { ...latest(), index: number - 1, edit }),
    approve: () => finish('plan.approve', latest()),
    /** Approves without waiting for the work. */
    begin: () => command('plan.approve', latest()),
    decline: () => finish('plan.decline', latest()),
  };
}

/** The harness, with "Plan first" on. */
export async function planning(...given: Parameters<typeof harness>) {
  const h = await harness(...given);
  await h.command('conversation.update', { planFirst: true });
  return { ...h, plan: onPlan(h) };
}
