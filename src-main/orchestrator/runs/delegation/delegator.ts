import type { Attachment } from '../../../../src-shared/attachments';
import type { EventBody } from '../../../../src-shared/log/events';
import type { RunSpec } from '../../../../src-shared/log/runs';
import { countRuns, type Task } from '../../../../src-shared/log/tasks';
import { changesFiles } from '../../../../src-shared/settings/toolsets';
import { listSome } from '../../../../src-shared/text';
import { abortable } from '../../../common/abortable';
import type { Approvals } from '../../conversation/approvals';
import type { Journal } from '../../conversation/journal';
import type { OpenProject } from '../../projects/open-project';
import { asksForWeb, type Integrations } from '../../prompts/integrations';
import type { Contests } from '../contests';
import { idsOf } from '../delivery';
import { requireRoom } from '../refusals';
import type { Scheduler } from '../scheduler';
import type { Workspaces } from '../work/workspaces';
import type { Assigner } from './assigner';
import type { Parent } from './parent';
import { saveTaskImages } from './task-images';

interface Uses {
  journal: Journal;
  project: OpenProject;
  workspaces: Workspaces;
  scheduler: Scheduler;
  assigner: Assigner;
  contests: Contests;
  approvals: Approvals;
  integrations: Integrations;
}

export class Delegator {
  readonly #uses: Uses;

  constructor(uses: Uses) {
    this.#uses = uses;
  }

  /**
   * Checks a batch of tasks and queues it, all or none. It resolves once the snapshot that they share has been taken.
   * `announce` returns events to log in one transaction with the runs, and may throw to start nothing.
   */
  async delegate(
    parent: Parent,
    tasks: readonly Task[],
    signal: AbortSignal,
    announce?: (specs: readonly RunSpec[]) => EventBody[],
  ): Promise<string[]> {
    const { journal, project, workspaces, scheduler, assigner, contests, approvals, integrations } = this.#uses;
    if (parent.id === null) await integrations.awaitServers(signal);
    project.requireDelegation();
    const count = countRuns(tasks);
    requireRoom(journal, project, parent.id, count);
    let images: Map<string, Attachment> | undefined;
    if (tasks.some((task) => task.images?.length)) {
      images = await saveTaskImages(journal, parent, tasks, signal);
      // Another call may have used up the turn's run limit while the images were read.
      requireRoom(journal, project, parent.id, count);
    }
    let specs = assigner.specsOf(parent, tasks, images);

    // Only the main agent's call asks the user, because a subagent can pass on only a terminal that was allowed.
    if (parent.id === null && specs.some(({ tools }) => tools.includes('terminal'))) {
      if (!(await approvals.subagentTerminal(signal))) specs = specs.map(withoutTerminal);
      requireRoom(journal, project, parent.id, count);
    }
    signal.throwIfAborted();
    const announcement = announce?.(specs);

    if (asksForWeb(tasks, specs)) integrations.offerSearch();
    const writes = specs.some(({ tools, after }) => changesFiles(tools) && after.length === 0);
    const snapshot = writes ? workspaces.folderOf(parent.id).then((folder) => folder.snapshot()) : undefined;
    // A failed snapshot does not fail this call, because each run reports it as its own failure.
    const taken = Promise.allSettled([snapshot]);
    scheduler.submit(specs, { snapshot, branch: snapshot && project.folder().head() }, announcement);
    const attempts = specs.filter(({ group }) => group?.kind === 'attempts');
    for (const rivals of Map.groupBy(attempts, ({ group }) => group?.id).values()) {
      contests.judgeAttempts(parent, idsOf(rivals));
    }
    await abortable(taken, signal);
    const locked = snapshot && parent.id === null ? project.folder().locked() : [];
    if (locked.length > 0) {
      journal.warn(
        null,
        `Another program has locked ${listSome(locked)}, so subagents get an older copy, or none. Close it there if they need what it holds now.`,
      );
    }
    return idsOf(specs);
  }
}

function withoutTerminal(spec: RunSpec): RunSpec {
  if (!spec.tools.includes('terminal')) return spec;
  const note =
    'It has no terminal, because the user has not allowed subagents one in this project (Settings → Project).';
  return { ...spec, tools: spec.tools.filter((tool) => tool !== 'terminal'), notes: [...spec.notes, note] };
}
