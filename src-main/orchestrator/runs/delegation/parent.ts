import type { Run } from '../../../../src-shared/log/runs';
import { ProblemError } from '../../../../src-shared/problem';
import type { RunFolder } from '../../../tools/run-folder';
import type { ModelChoice } from '../model-choice';

/** The main agent or a subagent, as the one who delegates. */
export interface Parent {
  /** Null for the main agent. */
  id: string | null;
  depth: number;
  model(): string;
  toolNames(): string[];
  /** Where it reads the images that it hands on. */
  folder(): Promise<RunFolder>;
  /** The characters that one delivery of reports may take in its context. */
  reportLimit(): number;
  /** Waits without holding a permit or spending its time limit. */
  idle<Value>(waiting: Promise<Value>): Promise<Value>;
}

/** Stands for a subagent that has ended, whose children's attempts can still be judged. */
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
