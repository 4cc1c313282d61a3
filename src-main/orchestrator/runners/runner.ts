import type { Run } from '../../../src-shared/log/runs';
import type { Transcript } from '../../loop/run';
import type { Workspace } from '../../workspaces/workspace';
import type { Budget } from '../runs/budgets';
import type { RunWorkspace } from '../runs/work/run-workspace';

/** Whoever does a run's work. Scheduling, budgets, reports and landing know a runner only by this. */
export interface Runner {
  /** Resolves to the run's summary. It throws what ended the run otherwise, which after an abort is the signal's reason. */
  run(job: Job): Promise<string>;
}

/** One stretch of a run's work. A run that is resumed, or whose landing comes back, gets a new job. */
export interface Job {
  spec: Run;
  /** Its worktree and terminal are made on first use. */
  workspace: Workspace & Pick<RunWorkspace, 'dir' | 'warningAfter'>;
  transcript: Transcript;
  signal: AbortSignal;
  budget: Pick<Budget, 'check' | 'holdToBudgets' | 'pauseFor'>;
  /** Waits without holding a permit or spending the run's time limit. */
  idle<Value>(this: void, waiting: Promise<Value>): Promise<Value>;
}
