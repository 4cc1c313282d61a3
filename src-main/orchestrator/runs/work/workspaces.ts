import type { Start } from '../../../../src-shared/log/events';
import type { Run } from '../../../../src-shared/log/runs';
import type { Folder } from '../../../worktrees/worktrees';
import type { Journal } from '../../conversation/journal';
import { landsWithoutReview } from '../../policy';
import type { OpenProject } from '../../projects/open-project';
import type { Elsewhere } from './elsewhere';
import { RunWorkspace } from './run-workspace';
import type { WorkspaceFactory } from './workspace-factory';

interface Uses {
  journal: Journal;
  project: OpenProject;
  factory: WorkspaceFactory;
}

/** Holds the workspaces of the runs that are at work. Those are the folders in which their children's work lands. */
export class Workspaces {
  readonly #byRun = new Map<string | null, RunWorkspace>();
  readonly #uses: Uses;

  constructor(uses: Uses) {
    this.#uses = uses;
  }

  /** With no `start` the run gets no worktree, and reads its parent's folder. */
  open(runId: string, start: Promise<Start> | null, signal: AbortSignal, elsewhere?: Elsewhere): RunWorkspace {
    const workspace = new RunWorkspace(
      { ...this.#uses, workspaceOf: (id) => this.#byRun.get(id) },
      runId,
      start,
      signal,
      elsewhere,
    );
    this.#byRun.set(runId, workspace);
    return workspace;
  }

  async close(runId: string): Promise<void> {
    await using _workspace = this.#byRun.get(runId);
    this.#byRun.delete(runId);
  }

  get(runId: string | null): RunWorkspace | undefined {
    return this.#byRun.get(runId);
  }

  /** Returns the folder that a parent works in. For the main agent, and for an ended parent, that is the project's. */
  async folderOf(parentId: string | null): Promise<Folder> {
    return this.#byRun.get(parentId)?.folder() ?? this.#uses.project.folder();
  }

  /** Returns the parent whose worktree a run's work lands in now, or null for the project. */
  destinationOf({ parentId }: Run): string | null {
    return this.#byRun.has(parentId) ? parentId : null;
  }

  /** Whether a run's clean work lands with no review. Once the run's parent has ended, only the user lands it. */
  landsByItself({ parentId }: Run): boolean {
    const { project } = this.#uses;
    return parentId === null ? landsWithoutReview(project.policy(), project.isScratch) : this.#byRun.has(parentId);
  }
}
