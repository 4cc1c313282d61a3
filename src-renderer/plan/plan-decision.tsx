import { Play } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { type Plan, taskNumbers } from '../../src-shared/log/fold-plan';
import type { Problem } from '../../src-shared/problem';
import { here } from '../app/app-store';
import { call } from '../app/bridge';
import { ProblemNotice } from '../app/problem-notice';
import { focusMessageBox } from '../composer/message-box';
import { Button } from '../ui/button';
import { useCard } from './plan-store';
import { isChanged } from './task-draft';

const MOST_PROBLEMS = 3;

/** The buttons never take the focus by themselves, so a stray Enter cannot approve. */
export function PlanDecision({ plan, problems }: { plan: Plan; problems: readonly Problem[] }): ReactNode {
  const { drafts } = useCard(plan.id);
  const [refusal, setRefusal] = useState<{ problem: Problem; plan: Plan } | null>(null);
  const unsaved = plan.tasks.flatMap((task, place) => (drafts[place] && isChanged(task, drafts[place]) ? [place] : []));
  const shown = problems.length === 0 && refusal?.plan === plan ? [refusal.problem] : problems.slice(0, MOST_PROBLEMS);

  const decide = (command: 'plan.approve' | 'plan.decline') => async (): Promise<void> => {
    setRefusal(null);
    focusMessageBox();
    const decided = await call(command, { ...here(), planId: plan.id });
    if (!decided.ok) setRefusal({ problem: decided.problem, plan });
  };

  return (
    <div className="flex flex-col gap-2 border-t p-3">
      {shown.map((problem) => (
        <ProblemNotice key={problem.message} problem={problem} />
      ))}
      <div className="flex flex-wrap items-center gap-1.5">
        <Button
          variant="primary"
          icon={Play}
          disabled={unsaved.length > 0 || problems.length > 0}
          onClick={decide('plan.approve')}
        >
          Approve and start
        </Button>
        <Button onClick={decide('plan.decline')}>Decline</Button>
        <p className="ml-1.5 text-xs text-muted">
          {unsaved.length > 0
            ? `Save or cancel your edit of ${taskNumbers(unsaved)} first.`
            : 'Or send a message to have it revised.'}
        </p>
      </div>
    </div>
  );
}
