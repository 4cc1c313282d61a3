import type { Attachment } from '../../src-shared/attachments';
import type { Strategy } from '../../src-shared/log/events';
import { PHASES } from '../../src-shared/log/phases';
import type { Run } from '../../src-shared/log/runs';
import { missingRoles, recordOf, rolesOf } from '../orchestrator/conversation/deliberations';
import type { Journal } from '../orchestrator/conversation/journal';
import type { OpenProject } from '../orchestrator/projects/open-project';
import type { Assigner } from '../orchestrator/runs/delegation/assigner';
import type { Parent } from '../orchestrator/runs/delegation/parent';
import { requireRoom } from '../orchestrator/runs/refusals';
import type { Scheduler } from '../orchestrator/runs/scheduler';
import type { Steering } from '../orchestrator/runs/steering';

/** What a strategy needs of its conversation. */
export interface Uses {
  journal: Journal;
  project: OpenProject;
  scheduler: Scheduler;
  assigner: Assigner;
  steering: Steering;
  main: Parent;
}

export interface Deliberation {
  uses: Uses;
  id: string;
  strategy: Exclude<Strategy, 'chat'>;
  question: string;
  /** A brief of the conversation so far. */
  brief: string;
  /** The images that came with the user's message. Every role is shown them. */
  images: Attachment[];
  /** The unfinished runs that a Retry takes up again. */
  retried: ReadonlySet<string>;
  signal: AbortSignal;
}

interface Part {
  phase: string;
  round?: number;
  instruction: string;
}

/**
 * Runs these agents side by side in one phase, each given all that has been said so far, and returns their ended runs.
 * An agent that has already played this part does not play it again, so a Retry can go through a strategy from its
 * start.
 */
export async function play(deliberation: Deliberation, names: readonly string[], part: Part): Promise<Run[]> {
  const { uses, id, question, brief, images, strategy, retried, signal } = deliberation;
  const { journal, project, scheduler, assigner, steering, main } = uses;
  const { phase, round = 0, instruction } = part;
  signal.throwIfAborted();
  // Each answer is written anew, from all that has been said by then.
  const played = phase === PHASES.answer ? [] : rolesOf(journal, id);
  const runOf = (runs: readonly Run[], name: string): Run[] =>
    runs.filter(({ role }) => role?.name === name && role.phase === phase && role.round === round).slice(-1);
  const earlier = names.flatMap((name) => runOf(played, name));
  const newcomers = names.filter((name) => runOf(played, name).length === 0);
  // A role that the user has completed by resuming it from its card needs no retry.
  const unfinished = earlier.filter((run) => retried.has(run.id) && run.state !== 'completed');
  if (newcomers.length + unfinished.length > 0)
    requireRoom(journal, project, null, newcomers.length + unfinished.length);
  const roleModels = strategy === 'debate' ? project.settings().debate.models : {};
  const task = {
    goal: goalOf(instruction, question),
    context: [brief, recordOf(journal, id, roomOf(main)), gapsOf(journal, id)].filter(Boolean).join('\n\n'),
  };
  const specs = newcomers.map((name) => ({
    ...assigner.specOf(main, task, assigner.findAgent(name, ['read', 'web']), roleModels[name]),
    batchId: id,
    ...(images.length > 0 && { attachments: images }),
    role: { deliberationId: id, name, phase, round },
  }));
  for (const run of unfinished) steering.resumeRun(run.id);
  if (specs.length > 0) scheduler.submit(specs);
  await scheduler.ended([...earlier, ...specs].map((run) => run.id));
  signal.throwIfAborted();
  return names.flatMap((name) => runOf(rolesOf(journal, id), name));
}

export function goalOf(instruction: string, question: string): string {
  return `${instruction.trim()}\n\nThe question:\n${question}`;
}

/** Returns how many characters of what was said fit in a task, or in the main agent's history. */
export function roomOf(main: Parent): number {
  return main.reportLimit() * 1.5;
}

function gapsOf(journal: Journal, id: string): string {
  const gaps = missingRoles(journal, id)
    .filter(({ runId }) => journal.run(runId).role?.phase !== PHASES.answer)
    .map(({ role, reason }) => `- ${role}: ${reason}`);
  return gaps.length ? `## Missing parts\n\n${gaps.join('\n')}` : '';
}
