import { foldPlan, newPlan, type Plan } from '../../../src-shared/log/fold-plan';
import { countRuns, type Task } from '../../../src-shared/log/tasks';
import { ProblemError } from '../../../src-shared/problem';
import { newId } from '../../storage/ids';
import type { ToolResult } from '../../tools/tool';
import type { Journal } from '../conversation/journal';
import type { OpenProject } from '../projects/open-project';
import type { Integrations } from '../prompts/integrations';
import type { Assigner } from '../runs/delegation/assigner';
import type { Parent } from '../runs/delegation/parent';
import { saveTaskImages } from '../runs/delegation/task-images';
import { requireRoom } from '../runs/refusals';
import { fanOutOf } from './fan-out';
import { shownText, stillWaitsText } from './plan-notices';
import { planTasksOf } from './plan-tasks';

export interface Proposal {
  summary?: string;
  tasks?: readonly Task[];
  /** What the main agent will do itself. */
  steps?: readonly string[];
  askAbove?: number;
}

interface Uses {
  journal: Journal;
  project: OpenProject;
  assigner: Assigner;
  integrations: Integrations;
  isPlanFirst(): boolean;
}

/**
 * Knows which plan waits and whether an approval holds, and decides what must be shown as a plan. Nothing is at work
 * while a plan waits: it is only in the log, so it outlasts Stop, a quit and a crash.
 */
export class Plans {
  readonly #uses: Uses;
  /** How many of the journal's events are folded into the next two fields. */
  #folded = 0;
  #latest: Plan | null = null;
  #isApproved = false;
  /** The calls of `subagent` in one step make one plan, so they share one result. */
  #shown: { step: number; result: Promise<ToolResult> } | undefined;

  constructor(uses: Uses) {
    this.#uses = uses;
  }

  get waiting(): Plan | null {
    this.#catchUp();
    return this.#latest?.state === 'waiting' ? this.#latest : null;
  }

  /** Whether the main agent has yet to get a plan approved, and so may only read. */
  get onlyReads(): boolean {
    this.#catchUp();
    return this.#uses.isPlanFirst() && !this.#isApproved;
  }

  /** Returns the plan that waits, and throws if this is not its id. */
  require(planId: string): Plan {
    const { waiting } = this;
    if (waiting?.id === planId) return waiting;
    if (this.#latest?.id === planId) throw new ProblemError(`That plan has already been ${this.#latest.state}.`);
    throw new ProblemError(`That plan no longer waits. ${waiting ? 'See the later one.' : 'Ask for a new one.'}`);
  }

  /** Shows a plan to the user. It throws what the model must correct, so that only a plan that can start is shown. */
  async propose(main: Parent, proposal: Proposal, signal: AbortSignal): Promise<ToolResult> {
    const { journal, project, assigner, integrations } = this.#uses;
    const { summary = '', tasks = [], steps = [], askAbove } = proposal;
    if (tasks.length > 0) {
      project.requireDelegation();
      requireRoom(journal, project, null, countRuns(tasks));
      await integrations.awaitServers(signal);
      assigner.specsOf(main, tasks, await saveTaskImages(journal, main, tasks, signal));
    }
    signal.throwIfAborted();
    journal.append({ type: 'plan_proposed', planId: newId(), summary, tasks: planTasksOf(tasks, steps), askAbove });
    return { text: shownText(askAbove), endsAnswer: true };
  }

  /**
   * Returns null if the parent's present calls of `subagent` may start. Otherwise their tasks are shown as a plan, and
   * this returns the calls' result. A subagent cannot ask the user, so its calls are refused instead.
   */
  holdBack(parent: Parent, signal: AbortSignal): Promise<ToolResult> | null {
    const { journal, project } = this.#uses;
    const { askAbove } = project.settings().delegation;
    // While a plan waits, new tasks revise it. If they started, approving the plan would do the same work again.
    const mustShow = parent.id === null && (this.onlyReads || this.waiting !== null);
    if (askAbove === null && !mustShow) return null;

    const { step, tasks, atWork, isWhole } = fanOutOf(journal, parent.id);
    if (this.#shown?.step === step) return this.#shown.result;
    const isLarge = askAbove !== null && countRuns(tasks) + atWork > askAbove;
    if (!isLarge && !mustShow) return null;
    if (parent.id !== null) {
      const limit = `More than ${askAbove} subagents at one time need the user's approval (askAbove)`;
      journal.warn(parent.id, `${limit}, which a subagent cannot ask for, so it was refused them.`, 'delegation');
      throw new ProblemError(
        `Nothing was started. ${limit}, and you cannot ask. Start fewer, or do the work yourself.`,
      );
    }
    if (!isWhole)
      throw new ProblemError(
        'Nothing was started, because another call has wrong arguments. Send all tasks in one call.',
      );
    const proposal = { tasks, ...(isLarge && !this.onlyReads && { askAbove }) };
    this.#shown = { step, result: this.propose(parent, proposal, signal) };
    return this.#shown.result;
  }

  /** Call this before a turn is logged. A message that comes while the approved work goes on is part of that work. */
  beforeTurn(isAtWork: boolean): void {
    const { journal } = this.#uses;
    const { waiting } = this;
    if (this.#isApproved && !isAtWork) journal.append({ type: 'plan_closed' });
    if (waiting) journal.append({ type: 'message', runId: null, origin: 'notice', text: stillWaitsText(waiting) });
  }

  #catchUp(): void {
    const { journal } = this.#uses;
    for (const event of journal.events.slice(this.#folded)) {
      if (event.type === 'plan_approved' || event.type === 'plan_closed')
        this.#isApproved = event.type === 'plan_approved';
      if (event.type === 'plan_proposed') this.#latest = newPlan(event);
      else if (this.#latest) this.#latest = foldPlan(this.#latest, event);
      if (event.type === 'turn_started' && event.replaces && this.#latest) {
        const replaced = journal.all('turn_started').find(({ turnId }) => turnId === event.replaces);
        if (replaced && replaced.seq < this.#latest.seq) this.#latest = null;
      }
    }
    this.#folded = journal.events.length;
  }
}
