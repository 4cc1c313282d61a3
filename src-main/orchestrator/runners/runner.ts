import type { Run } from '../../../src-shared/log/runs';
import type { Transcript } from '../../loop/run';
import type { Workspace } from '../../workspaces/workspace';
import type { Budget } from '../runs/budgets';
import type { RunWorkspace } from '../runs/work/run-workspace';

/** A runner does a run's work. Scheduling, budgets, reports and landing know a runner only through this interface. */
export interface Runner {
  /** Resolves to the run's summary, or throws what ended the run. After an abort that is the signal's reason. */
  run(job: Job): Promise<string>;
}

/** A job is one stretch of a run's work. A run gets a new job when it is resumed, or when its landing is sent back. */
export interface Job {
  spec: Run;
  /** The workspace's worktree and terminal are made on first use. */
  workspace: Workspace & Pick<RunWorkspace, 'dir' | 'warningAfter' | 'waits'>;
  transcript: Transcript;
  signal: AbortSignal;
  budget: Pick<Budget, 'check' | 'holdToBudgets' | 'pauseFor'>;
  /** Waits without holding a permit or spending the run's time limit. */
  idle<Value>(this: void, waiting: Promise<Value>): Promise<Value>;
}
