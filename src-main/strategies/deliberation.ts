import type { Attachment } from '../../src-shared/attachments';
import type { Strategy } from '../../src-shared/events';
import { PHASES } from '../../src-shared/phases';
import type { Run } from '../../src-shared/runs';
import { cutMiddle } from '../../src-shared/text';
import { missingRoles, rolesOf } from '../orchestrator/deliberations';
import { findAgent } from '../orchestrator/find-agent';
import { specOf } from '../orchestrator/plan';
import { requireRoom } from '../orchestrator/refusals';
import type { Team } from '../orchestrator/team';

export interface Deliberation {
  team: Team;
  id: string;
  strategy: Exclude<Strategy, 'chat'>;
  question: string;
  /** Of the conversation so far. */
  brief: string;
  /** Those that came with the user's message. Every role is shown them. */
  images: Attachment[];
  signal: AbortSignal;
}

interface Part {
  phase: string;
  round?: number;
  instruction: string;
}

/** Has these agents play a part side by side, each with all that has been said before it, and returns their ended runs. */
export async function play(deliberation: Deliberation, names: readonly string[], part: Part): Promise<Run[]> {
  const { team, id, question, brief, images, strategy, signal } = deliberation;
  const { phase, round = 0, instruction } = part;
  signal.throwIfAborted();
  requireRoom(team, null, names.length);
  const roleModels = strategy === 'debate' ? team.services.settings.current().debate.models : {};
  const task = {
    goal: goalOf(instruction, question),
    context: [brief, recordOf(deliberation), gapsOf(deliberation)].filter(Boolean).join('\n\n'),
  };
  const specs = names.map((name) => ({
    ...specOf(team, team.main, task, findAgent(team, name, ['read', 'web']), roleModels[name]),
    batchId: id,
    ...(images.length > 0 && { attachments: images }),
    role: { deliberationId: id, name, phase, round },
  }));
  team.scheduler.submit(specs);
  await team.scheduler.ended(specs.map((spec) => spec.id));
  signal.throwIfAborted();
  return specs.map((spec) => team.journal.run(spec.id));
}

export function goalOf(instruction: string, question: string): string {
  return `${instruction.trim()}\n\nThe question:\n${question}`;
}

/** What the roles and the user have said, in order. Each part gets an equal share of the room. */
export function recordOf({ team, id }: Pick<Deliberation, 'team' | 'id'>): string {
  const { journal } = team;
  const said = rolesOf(journal, id)
    .filter(({ role, summary }) => summary && role?.phase !== PHASES.answer && role?.phase !== PHASES.choice)
    .map((run) => ({ at: run.queuedAt, title: titleOf(run), text: run.summary }));
  const points = journal
    .all('point_added')
    .filter(({ deliberationId }) => deliberationId === id)
    .map(({ at, text }) => ({ at, title: 'A point from the user', text }));
  const parts = [...said, ...points].toSorted((a, b) => a.at - b.at);
  const share = Math.floor((team.main.reportLimit() * 1.5) / parts.length);
  return parts.map(({ title, text }) => `## ${title}\n\n${cutMiddle(text, share)}`).join('\n\n');
}

function titleOf({ role, state }: Run): string {
  return `${role?.name}: ${role?.phase}${role?.round ? ` ${role.round}` : ''}${state === 'completed' ? '' : ' (unfinished)'}`;
}

function gapsOf({ team, id }: Deliberation): string {
  const gaps = missingRoles(team.journal, id)
    .filter(({ runId }) => team.journal.run(runId).role?.phase !== PHASES.answer)
    .map(({ role, reason }) => `- ${role}: ${reason}`);
  return gaps.length ? `## Missing parts\n\n${gaps.join('\n')}` : '';
}
