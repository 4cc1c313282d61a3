import type { EventOf } from '../../../src-shared/log/events';
import { PHASES } from '../../../src-shared/log/phases';
import type { Run } from '../../../src-shared/log/runs';
import { cutMiddle } from '../../../src-shared/text';
import type { Journal } from './journal';

export function openDeliberations(journal: Journal): EventOf<'deliberation_started'>[] {
  const open = new Map<string, EventOf<'deliberation_started'>>();
  for (const event of journal.events) {
    if (event.type === 'deliberation_started') open.set(event.deliberationId, event);
    if (event.type === 'deliberation_ended') open.delete(event.deliberationId);
  }
  return [...open.values()];
}

export function rolesOf(journal: Journal, deliberationId: string): Run[] {
  return journal.runsWhere(({ role }) => role?.deliberationId === deliberationId);
}

function councilHasSat(journal: Journal, deliberationId: string): boolean {
  return rolesOf(journal, deliberationId).some(({ role }) => role?.phase === PHASES.council);
}

/**
 * Returns the roles that the answer lacks. If a role has been run again, its latest run counts. A failed choice of
 * members does not count as missing when a default council took its place.
 */
export function missingRoles(journal: Journal, deliberationId: string): EventOf<'deliberation_ended'>['missing'] {
  const latest = new Map(rolesOf(journal, deliberationId).map((run) => [JSON.stringify(run.role), run]));
  const sat = councilHasSat(journal, deliberationId);
  return [...latest.values()]
    .filter(({ state, role }) => state !== 'completed' && !(sat && role?.phase === PHASES.choice))
    .map(({ id, agent, state, reason }) => ({ role: agent.name, runId: id, reason: reason ?? state }));
}

/** Returns what the roles and the user have said, in order. Each contribution gets an equal share of the room. */
export function recordOf(journal: Journal, id: string, room: number): string {
  const said = rolesOf(journal, id)
    .filter(({ role, summary }) => summary && role?.phase !== PHASES.answer && role?.phase !== PHASES.choice)
    .map((run) => ({ at: run.queuedAt, title: titleOf(run), text: run.summary }));
  const points = journal
    .all('point_added')
    .filter(({ deliberationId }) => deliberationId === id)
    .map(({ at, text }) => ({ at, title: 'A point from the user', text }));
  const parts = [...said, ...points].toSorted((a, b) => a.at - b.at);
  const share = Math.floor(room / parts.length);
  return parts.map(({ title, text }) => `## ${title}\n\n${cutMiddle(text, share)}`).join('\n\n');
}

function titleOf({ role, state }: Run): string {
  return `${role?.name}: ${role?.phase}${role?.round ? ` ${role.round}` : ''}${state === 'completed' ? '' : ' (unfinished)'}`;
}
