import type { Captured, Landing, Run } from '../../src-shared/runs';
import { projectSettings } from '../../src-shared/settings';
import { KeptChangingError } from '../worktrees/kept-changing';
import type { LandOptions } from '../worktrees/worktrees';
import { conflictMessage } from './conflict-message';
import { commandsOf, heldLanding, landedNote, type Return, returnForFix } from './gate';
import { type Checked, checkMerge } from './gate-check';
import { landingId } from './landing-ids';
import type { Team } from './team';
import { regenerateLockFiles } from './verify';
import { folderOf } from './workspace';

const CONFLICT_RETURNS = 2;

export interface LandRequest {
  signal: AbortSignal;
  /** Skips the verify command and any hold. */
  anyway?: boolean;
  side?: 'user' | 'subagent';
  /** Verifies the runs' work as one, and lands all of it or none. */
  together?: boolean;
  /** Nobody said Land, so it lands only for as long as the mode lands work by itself. */
  unasked?: boolean;
}

export interface Attempted {
  landing: Landing;
  acknowledge?(): Promise<void>;
  /** Set when the work should go back to its author. */
  back?: Return;
}

/** Takes a run's change through its parent's landing queue once, and says how it went. It logs nothing. */
export async function attemptLanding(team: Team, run: Run, change: Captured, request: LandRequest): Promise<Attempted> {
  const { signal, anyway, side } = request;
  const commands = commandsOf(team);
  let seen: Checked = { mayWrite: false };

  const inProject = run.parentId === null || !team.workspaces.has(run.parentId);
  const folder = await folderOf(team, run.parentId);
  const isUnverified = (): boolean => commands !== null && seen.verification?.outcome !== 'passed';
  const options: LandOptions = {
    // The store reads this as it begins to write, which is after the check, so a crash cannot hide a failed one.
    get id() {
      return landingId(isUnverified() ? 'unverified' : 'land', team.info().id, run.id);
    },
    signal,
    side: side && (side === 'user' ? 'ours' : 'theirs'),
    regenerate: regenerator(team, [run], signal),
    check:
      commands && !anyway
        ? async (merged) => {
            seen = await checkMerge(team, [run], merged, request);
            return seen.mayWrite ? merged.result : null;
          }
        : undefined,
  };
  const outcome = await folder.land(change, options).catch(keptChanging);
  if (outcome instanceof KeptChangingError) return { landing: { state: 'pending', note: outcome.message } };
  const { verification, waits } = seen;

  switch (outcome.kind) {
    case 'landed': {
      const unverified = isUnverified() || undefined;
      const overruled = run.landing.verification?.outcome === 'passed' ? undefined : run.landing.verification;
      const landing: Landing = {
        state: 'landed',
        applied: outcome.applied,
        inProject,
        verification: unverified ? (verification ?? overruled) : verification,
        unverified,
        note: landedNote(unverified ? (verification ?? 'skipped') : undefined, inProject ? outcome.paths : []),
      };
      return { landing, acknowledge: () => outcome.acknowledge() };
    }
    case 'conflict': {
      const { paths, rework, detail } = outcome;
      const landing = { state: 'conflict', conflicts: paths, note: rework ? undefined : detail } as const;
      if (!rework || run.returned.conflict >= CONFLICT_RETURNS) return { landing };
      const start = { base: rework.base, tree: rework.result, builtOn: [], conflicts: paths };
      return { landing, back: { cause: 'conflict', start, message: conflictMessage(outcome) } };
    }
    case 'refused':
      if (waits) return { landing: { state: 'pending', verification, note: waits } };
      return { landing: heldLanding(verification), back: returnForFix(run, verification, outcome.merged) };
  }
}

/** Catches the one error of a landing that leaves the work pending, and is no failure. */
export function keptChanging(error: unknown): KeptChangingError {
  if (error instanceof KeptChangingError) return error;
  throw error;
}

/** A package manager runs what the manifests say, so it needs the same leave as a terminal. */
export function regenerator(team: Team, runs: readonly Run[], signal: AbortSignal): LandOptions['regenerate'] {
  const { project, mode } = team.info();
  const mayRun =
    runs.every(({ tools }) => tools.includes('terminal')) ||
    mode === 'hands-off' ||
    projectSettings(team.services.settings.current(), project).subagentTerminal;
  return mayRun ? (tree, paths) => regenerateLockFiles(team, tree, paths, signal) : undefined;
}
