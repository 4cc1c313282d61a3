import type { Run } from '../../../../src-shared/log/runs';
import { ProblemError } from '../../../../src-shared/problem';
import type { RunFolder } from '../../../tools/run-folder';
import type { ModelChoice } from '../model-choice';

/** An agent that delegates: the main agent or a subagent. */
export interface Parent {
  /** The id is null for the main agent. */
  id: string | null;
  depth: number;
  model(): string;
  toolNames(): string[];
  /** Returns the folder from which the images that the parent hands on are read. */
  folder(): Promise<RunFolder>;
  /** Returns how many characters one delivery of reports may take in the parent's context. */
  reportLimit(): number;
  /** Waits without holding a permit or spending the parent's time limit. */
  idle<Value>(waiting: Promise<Value>): Promise<Value>;
}

/** Stands in for a subagent that has ended, so that its children's attempts can still be judged. */
export function endedParent(run: Run, modelChoice: ModelChoice, main: Parent): Parent {
  return {
    id: run.id,
    depth: run.depth,
    model: () => modelChoice.current(run),
    toolNames: () => run.tools,
    folder: () => Promise.reject(new ProblemError(`Run ${run.id} has ended, and has no folder.`)),
    reportLimit: () => main.reportLimit(),
    idle: (waiting) => waiting,
  };
}
