import type { Attachment } from '../../../../src-shared/attachments';
import type { RunSpec } from '../../../../src-shared/log/runs';
import { ProblemError } from '../../../../src-shared/problem';
import { changesFiles } from '../../../../src-shared/settings/toolsets';
import { abortable } from '../../../common/abortable';
import type { RunFolder } from '../../../tools/run-folder';
import { MainAccess } from '../../conversation/main-agent/main-access';
import { asksForWeb, awaitServers, offerSearch } from '../../prompts/integrations';
import type { Parent, Team } from '../../team';
import { judgeAttempts } from '../attempts';
import { requireDelegation } from '../briefing';
import { idsOf } from '../delivery';
import { requireRoom } from '../refusals';
import { folderOf } from '../work/run-workspace';
import { planRuns } from './plan';
import { saveTaskImages } from './task-images';
import type { Task } from './tasks';

/** Checks a batch of tasks and queues it, all or none. It resolves once the snapshot that they share has been taken. */
export async function delegate(
  team: Team,
  parent: Parent,
  tasks: readonly Task[],
  signal: AbortSignal,
): Promise<string[]> {
  if (parent.id === null) await awaitServers(team, signal);
  requireDelegation(team);
  const count = tasks.reduce(
    (sum, { forEach, attempts = 1 }) => sum + (forEach?.length || attempts + Number(attempts > 1)),
    0,
  );
  requireRoom(team, parent.id, count);
  let images: Map<string, Attachment> | undefined;
  if (tasks.some((task) => task.images?.length)) {
    images = await saveTaskImages(
      team.journal,
      { id: parent.id, folder: () => toolFolderOf(team, parent, signal) },
      tasks,
      signal,
    );
    // Another call may have taken the room while the images were read.
    requireRoom(team, parent.id, count);
  }
  let specs = planRuns(team, parent, tasks, images).map((spec) => withNoteIfBlind(team, spec));

  // A subagent has a terminal to pass on only if the question was answered for it.
  if (parent.id === null && specs.some(({ tools }) => tools.includes('terminal'))) {
    if (!(await team.approvals.subagentTerminal(signal))) specs = specs.map(withoutTerminal);
    requireRoom(team, parent.id, count);
  }
  signal.throwIfAborted();

  if (asksForWeb(tasks, specs)) offerSearch(team);
  const writes = specs.some(({ tools, after }) => changesFiles(tools) && after.length === 0);
  const snapshot = writes ? folderOf(team, parent.id).then((folder) => folder.snapshot()) : undefined;
  // Each run reports a failed snapshot as its own reason.
  const taken = Promise.allSettled([snapshot]);
  team.scheduler.submit(specs, { snapshot, branch: snapshot && team.project().head() });
  const attempts = specs.filter(({ group }) => group?.kind === 'attempts');
  for (const rivals of Map.groupBy(attempts, ({ group }) => group?.id).values()) {
    judgeAttempts(team, parent, idsOf(rivals));
  }
  await abortable(taken, signal);
  return idsOf(specs);
}

function withoutTerminal(spec: RunSpec): RunSpec {
  if (!spec.tools.includes('terminal')) return spec;
  const note =
    'It has no terminal, because the user has not allowed subagents one in this project (Settings → Project).';
  return { ...spec, tools: spec.tools.filter((tool) => tool !== 'terminal'), notes: [...spec.notes, note] };
}

function withNoteIfBlind(team: Team, spec: RunSpec): RunSpec {
  if (!spec.attachments || team.services.models.describe(spec.model).images) return spec;
  return { ...spec, notes: [...spec.notes, `It could not see its images, because ${spec.model} takes none.`] };
}

async function toolFolderOf(team: Team, parent: Parent, signal: AbortSignal): Promise<RunFolder> {
  if (parent.id === null) return new MainAccess(team).during(signal).folder();
  const workspace = team.workspaces.get(parent.id);
  if (!workspace || !parent.toolNames().includes('read_file')) {
    throw new ProblemError('you cannot name a file, because you cannot read files.');
  }
  return workspace.forTools();
}
