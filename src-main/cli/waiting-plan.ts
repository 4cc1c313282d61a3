import type { EventOf } from '../../src-shared/log/events';
import { delegated } from '../../src-shared/log/fold-plan';
import { countRuns } from '../../src-shared/log/tasks';
import { oneLine, plural } from '../../src-shared/text';

/** Says why a turn has ended with a plan, which nobody can approve on the command line, and how to go on. */
export function describeWaitingPlan({ summary, tasks, askAbove }: EventOf<'plan_proposed'>): string {
  const runs = plural(countRuns(delegated(tasks)), 'subagent');
  const why =
    askAbove === undefined
      ? 'This conversation needs its plan approved.'
      : `More than ${askAbove} subagents at one time need your approval, and this would start ${runs}.`;
  const cure = askAbove === undefined ? '' : ', or raise delegation.askAbove in the settings';
  return [
    `muster: ${why} Nothing of it was started. Approve it in Muster's window${cure}.`,
    ...(summary ? [summary] : []),
    ...tasks.map(({ goal }, place) => `  ${place + 1}. ${oneLine(goal, 100)}`),
  ].join('\n');
}
