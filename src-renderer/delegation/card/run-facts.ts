import { describeQueue } from '../../../src-shared/log/merge-queue';
import { isActive, isVerifying, type Run, type RunState, WAIT_WORDS } from '../../../src-shared/log/runs';
import { oneLine } from '../../../src-shared/text';
import { RETURNED } from '../../review/landing-view';

/** A running run shows as waiting for a command's turn, a machine or its subagents, and as landing in the merge queue. */
export type ShownState = RunState | 'waiting' | 'landing';

export const STATE_WORDS: Record<ShownState, string> = {
  running: 'Running',
  waiting: 'Waiting',
  landing: 'Landing',
  queued: 'Queued',
  completed: 'Completed',
  failed: 'Failed',
  timed_out: 'Timed out',
  aborted: 'Aborted',
};

const CHARACTERS_PER_TOKEN = 4;

export function shownState(run: Run): ShownState {
  if (run.state === 'running' && (run.queue || isVerifying(run))) return 'landing';
  return run.waiting || run.machineWait || run.delegating?.length ? 'waiting' : run.state;
}

/** Returns how long the run has worked, in milliseconds. Its own and its commands' time in a queue does not count. */
export function workedFor(run: Run, now: number): number {
  const until = run.waiting?.since ?? now;
  const ms = run.spans.reduce((sum, { start, end }) => sum + Math.max(0, (end ?? until) - start), 0);
  return ms - (run.waitedMs ?? 0);
}

/** Whether the run has been stopped, and will end as soon as its files are saved. */
export function isSaving(run: Run): boolean {
  return run.stopped !== undefined && isActive(run);
}

/** Returns one line that says what the run is doing, or how it ended. */
export function statusLine(run: Run): string {
  if (isSaving(run)) return 'Stopped. Saving its work…';
  if (run.retry) return `Retrying: ${run.retry.reason}`;
  if (run.machineWait) return run.machineWait;
  if (run.waiting) return `${WAIT_WORDS[run.waiting.cause]}: ${run.waiting.command}`;
  const inQueue = describeQueue(run);
  if (inQueue) return inQueue;
  const returned = run.returnedFor && RETURNED[run.returnedFor];
  if (run.state === 'running') return [returned, run.activity ?? 'Thinking…'].filter(Boolean).join(': ');
  if (returned) return returned;
  return oneLine(
    run.activity ?? run.reason ?? (run.state === 'completed' && !run.outputSchema ? firstLine(run.summary) : ''),
    160,
  );
}

function firstLine(markdown: string): string {
  const lines = markdown.slice(0, 1000).split('\n');
  return (lines.find((line) => /\p{L}/u.test(line) && !/^(#|```)/.test(line)) ?? markdown).replaceAll(/\*\*|`/g, '');
}

export function countByState(runs: readonly Run[]): { state: ShownState; count: number }[] {
  return (Object.keys(STATE_WORDS) as ShownState[])
    .map((state) => ({ state, count: runs.filter((run) => shownState(run) === state).length }))
    .filter(({ count }) => count > 0);
}

export function describeCounts(runs: readonly Run[]): string {
  const saving = runs.filter(isSaving).length;
  const others = countByState(runs.filter((run) => !isSaving(run))).map(
    ({ state, count }) => `${count} ${STATE_WORDS[state].toLowerCase()}`,
  );
  return [...(saving > 0 ? [`${saving} saving`] : []), ...others].join(' · ');
}

/** Estimates how many tokens the subagents read and wrote that the main agent never had to hold. */
export function tokensKeptOut(runs: readonly Run[]): number {
  const characters = runs.reduce((sum, run) => sum + Math.max(0, run.transcriptChars - run.summary.length), 0);
  return Math.round(characters / CHARACTERS_PER_TOKEN);
}

export function canResume(run: Run): boolean {
  return run.state === 'failed' || run.state === 'timed_out' || run.state === 'aborted';
}
