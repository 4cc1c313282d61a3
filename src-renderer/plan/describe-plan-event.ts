import type { EventOf } from '../../src-shared/log/events';
import { oneLine, plural } from '../../src-shared/text';

type PlanEvent = EventOf<'plan_proposed' | 'plan_edited' | 'plan_approved' | 'plan_declined' | 'plan_closed'>;

/** Returns an event's line in the Log tab. */
export function describePlanEvent(event: PlanEvent): { title: string; body?: string } {
  switch (event.type) {
    case 'plan_proposed': {
      const tasks = event.tasks.map(({ goal }, place) => `${place + 1}. ${goal}`);
      return { title: `Plan of ${plural(tasks.length, 'task')}`, body: [event.summary, ...tasks].join('\n').trim() };
    }
    case 'plan_edited': {
      const { dropped, goal } = event.task;
      const title = `${dropped ? 'Dropped' : 'Edited'} task ${event.index + 1}: ${oneLine(goal, 160)}`;
      return { title, body: JSON.stringify(event.task, null, 2) };
    }
    case 'plan_approved':
      return { title: 'Plan approved' };
    case 'plan_declined':
      return { title: 'Plan declined' };
    case 'plan_closed':
      return { title: 'The approved work is over' };
  }
}
