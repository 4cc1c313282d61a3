import { Ban, Check, Hand, History, ListChecks } from 'lucide-react';
import { type ReactNode, useMemo } from 'react';
import type { PlanPreview } from '../../src-shared/commands/plans';
import type { Plan } from '../../src-shared/log/fold-plan';
import { describeLimits, PLAN_STATES } from '../../src-shared/log/plan-words';
import type { Terms } from '../../src-shared/log/plans';
import { plural } from '../../src-shared/text';
import { openEntry, useApp } from '../app/app-store';
import { usePushes } from '../app/use-pushes';
import { type Answer, useRequest } from '../app/use-request';
import { ResumeAllButton } from '../delegation/card/run-buttons';
import { Markdown } from '../markdown/markdown';
import { HeldNotices } from '../review/held-notices';
import { useSettings } from '../settings/settings-store';
import { FactList } from '../ui/fact-list';
import { Fold } from '../ui/fold';
import { PlanDecision } from './plan-decision';
import { showAllTasks, useCard } from './plan-store';
import { describeProgress } from './progress-words';
import { useRuns } from './task-progress';
import { TaskRow } from './task-row';

const MOST_ROWS = 12;
const BOX = 'overflow-hidden rounded-xl border bg-raised';
const ICONS = { waiting: Hand, approved: Check, declined: Ban, revised: History };

/** Shows a plan in the chat: for a decision while it waits, and with its progress once it is approved. */
export function PlanCard({ plan }: { plan: Plan }): ReactNode {
  if (plan.state === 'waiting') return <WaitingPlan plan={plan} />;
  if (plan.approval) return <ApprovedPlan plan={plan} approval={plan.approval} />;
  return (
    <Fold id={`plan-${plan.id}`} summary={`Plan: ${PLAN_STATES[plan.state].toLowerCase()}`}>
      <div className={`mb-2 ${BOX}`}>
        <Heading plan={plan} />
        <Tasks plan={plan} />
      </div>
    </Fold>
  );
}

function WaitingPlan({ plan }: { plan: Plan }): ReactNode {
  const { value: preview, problem } = usePreview(plan);
  return (
    <div className="py-2">
      <section aria-label="Plan" className={`${BOX} border-edge shadow-sm`}>
        <Heading plan={plan} />
        {plan.askAbove !== undefined && (
          <p className="border-t px-3 py-2 text-muted">
            Your settings ask before more than {plural(plan.askAbove, 'subagent')} are started at one time.
          </p>
        )}
        <Tasks plan={plan} terms={preview} />
        {preview && (
          <div className="border-t px-3 py-2">
            <Limits plan={plan} terms={preview} />
          </div>
        )}
        <PlanDecision plan={plan} problems={problem ? [problem] : (preview?.problems ?? [])} />
      </section>
    </div>
  );
}

/** Asks again whenever something that decides how the plan would run has changed. */
function usePreview({ id, tasks }: Plan): Answer<PlanPreview> {
  const entry = useApp(openEntry);
  const settings = useSettings(({ file }) => file?.settings);
  const agents = usePushes('agents');
  const version = useMemo(() => JSON.stringify([tasks, settings, entry, agents]), [tasks, settings, entry, agents]);
  return useRequest('plan.preview', entry ? { conversationId: entry.id, planId: id } : null, version);
}

function ApprovedPlan({ plan, approval }: { plan: Plan; approval: NonNullable<Plan['approval']> }): ReactNode {
  const runs = useRuns(useMemo(() => approval.runIds.flat(), [approval]));
  return (
    <div className="py-2">
      <section aria-label="Plan" className={BOX}>
        <Heading plan={plan}>
          <span className="truncate text-xs text-muted tabular-nums">{describeProgress(runs)}</span>
          <ResumeAllButton runs={runs} />
        </Heading>
        <Tasks plan={plan} terms={approval.terms} />
        <div className="border-t px-3 py-0.5">
          <Fold id={`plan-limits-${plan.id}`} summary="Limits at the approval">
            <div className="pb-1.5">
              <Limits plan={plan} terms={approval.terms} />
            </div>
          </Fold>
        </div>
      </section>
      <HeldNotices runs={runs} />
    </div>
  );
}

function Heading({ plan: { state, tasks }, children }: { plan: Plan; children?: ReactNode }): ReactNode {
  const Icon = ICONS[state];
  return (
    <div className="flex h-9 items-center gap-2 bg-sunken px-3">
      <ListChecks className="text-muted" />
      <span className="shrink-0 font-medium">
        Plan of {plural(tasks.filter(({ dropped }) => !dropped).length, 'task')}
      </span>
      <span
        role="status"
        className={`mr-auto flex shrink-0 items-center gap-1 text-xs ${state === 'waiting' ? 'text-warn' : 'text-muted'}`}
      >
        <Icon className="size-3" />
        {PLAN_STATES[state]}
      </span>
      {children}
    </div>
  );
}

function Tasks({ plan, terms }: { plan: Plan; terms?: Terms }): ReactNode {
  const { drafts, showsAll } = useCard(plan.id);
  const shown = showsAll ? plan.tasks : plan.tasks.slice(0, MOST_ROWS);
  return (
    <>
      {plan.summary && (
        <div className="border-t px-3 py-2">
          <Markdown text={plan.summary} />
        </div>
      )}
      <ol aria-label="Tasks">
        {[...shown.entries()].map(([place, task]) => (
          <TaskRow key={place} plan={plan} task={task} place={place} terms={terms} draft={drafts[place]} />
        ))}
      </ol>
      {shown.length < plan.tasks.length && (
        <button
          type="button"
          data-unfolds
          className="h-8 w-full border-t px-3 text-left text-muted hover:bg-hover"
          onClick={() => showAllTasks(plan.id)}
        >
          Show all {plan.tasks.length} tasks
        </button>
      )}
    </>
  );
}

function Limits({ plan, terms }: { plan: Plan; terms: Terms }): ReactNode {
  return (
    <div role="group" aria-label="Limits">
      <FactList facts={describeLimits(terms.limits, plan.tasks)} className="gap-x-4 text-xs" />
    </div>
  );
}
