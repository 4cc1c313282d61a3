import { oneLine } from '../text';
import type { LogEvent } from './events';
import type { RunSpec } from './runs';

type Named = Pick<RunSpec, 'goal' | 'item' | 'role' | 'group'>;

/**
 * Returns the one name by which people know a run, on one line. It is the goal that the run was given. Muster writes
 * the goals of judges and of a strategy's roles itself, so those are named for the part that they play.
 */
export function runName({ goal, item, role, group }: Named, limit = 120): string {
  if (role) return oneLine(`${role.name}: ${role.phase}${role.round > 0 ? ` ${role.round}` : ''}`, limit);
  if (group?.kind === 'judge') return oneLine(`Rank the attempts: ${group.label}`, limit);
  const name = oneLine(goal, limit);
  // Only its item tells a run from the rest of its fan-out, so the item must not be cut off.
  return item === null || name.includes(oneLine(item, limit)) ? name : oneLine(`${item}: ${goal}`, limit);
}

/** Names a run in a sentence that people read. The window shows no ids, so an id would tell them nothing. */
export function quotedName(run: Named, limit = 50): string {
  return `“${runName(run, limit)}”`;
}

/** Whether Muster wrote the run's task. Such a task is for the model alone, and is neither shown nor searched. */
export function hasBuiltInTask({ role, group, reviews }: Pick<RunSpec, 'role' | 'group' | 'reviews'>): boolean {
  return role !== null || reviews !== undefined || group?.kind === 'judge';
}

/** Whether this event is the message that gave a run such a task. Older logs do not mark it with a topic. */
export function givesBuiltInTask(event: LogEvent, run: RunSpec): boolean {
  return (
    event.type === 'message' && event.origin === 'parent' && hasBuiltInTask(run) && event.text.startsWith(run.goal)
  );
}

/** Returns the whole of a run's task as people read it, of which the run's name is the start. */
export function taskText(run: Named): string {
  return hasBuiltInTask(run) ? runName(run, 500) : run.goal;
}

/** Names an attempt by its place in the queue, because rival attempts share one goal. Returns null for other runs. */
export function attemptName(run: RunSpec, runs: Iterable<RunSpec>): string | null {
  if (run.group?.kind !== 'attempts') return null;
  const rivals = [...runs].filter(({ group }) => group?.kind === 'attempts' && group.id === run.group?.id);
  return `Attempt ${rivals.findIndex(({ id }) => id === run.id) + 1}`;
}

/** Returns an attempt's model, if that tells it from its rivals. */
export function ownModelOf({ group, model }: Pick<RunSpec, 'group' | 'model'>): string | null {
  return group?.kind === 'attempts' && group.isMixed ? model : null;
}

/** Returns the run's name, preceded by its number if it is an attempt, and by its model if its rivals have others. */
export function runNameAmong(run: RunSpec, runs: Iterable<RunSpec>, limit?: number): string {
  const attempt = [attemptName(run, runs), ownModelOf(run)].filter(Boolean).join(', ');
  return [attempt, runName(run, limit)].filter(Boolean).join(': ');
}
