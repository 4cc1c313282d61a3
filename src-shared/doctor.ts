import { z } from 'zod';
import { command, none } from './commands/command';
import type { Problem } from './problem';
import { machinesNamedBy } from './settings/project-machines';
import { projectSettings, type Settings } from './settings/settings';
import { plural } from './text';

/** The checks, in the order in which they are shown. Scripts read the names in `muster doctor --json`. */
export const CHECKS = {
  settings: { title: 'Settings', about: 'Reads the settings file.' },
  git: { title: 'Git', about: 'Makes a repository, and commits to it.' },
  snapshot: { title: 'Snapshot', about: 'Saves files that have awkward names.' },
  worktree: { title: 'Worktree', about: "Makes a subagent's copy, with its dependencies." },
  terminal: { title: 'Terminal', about: "Runs commands in a subagent's shell." },
  sandbox: { title: 'Sandbox', about: 'Tries to write outside the worktree.' },
  mktemp: { title: 'Temporary files', about: 'Makes a temporary file and a folder.' },
  stop: { title: 'Stop', about: 'Ends a process that does not want to end.' },
  landing: { title: 'Landing and undo', about: 'Lands a change beside an edit of yours, and takes it back.' },
  keychain: { title: 'Keychain', about: 'Encrypts and decrypts a throwaway text.' },
  model: { title: 'Model', about: 'Asks the default model for a few tokens.' },
  project: { title: 'This project', about: 'Runs its set-up and verify commands in a fresh workspace.' },
};
type FixedName = keyof typeof CHECKS;
/** Each outside agent and each machine of the settings has a check of its own. */
export type CheckName = FixedName | `agent:${string}` | `machine:${string}`;
export type CheckKind = FixedName | 'agent' | 'machine';

export function kindOf(name: CheckName): CheckKind {
  return name.split(':')[0] as CheckKind;
}

/** Returns the provider that an outside agent's check is for, or the machine that a machine's check is for. */
export function subjectOf(name: CheckName): string {
  return name.slice(name.indexOf(':') + 1);
}

export function describeCheck(name: CheckName): { title: string; about: string } {
  const kind = kindOf(name);
  if (kind === 'agent')
    return { title: `Agent ${subjectOf(name)}`, about: 'Starts it and opens a session, and sends no prompt.' };
  if (kind === 'machine')
    return { title: `Machine ${subjectOf(name)}`, about: 'Runs a command there, in a sample project.' };
  return CHECKS[kind];
}

/** A machine that the project names has a check even if it is not defined, so that the check can fail. */
export function checkNames(project: string | null, settings: Settings): CheckName[] {
  const { project: _project, model: _model, ...first } = CHECKS;
  const agents = Object.entries(settings.providers).filter(([, { kind }]) => kind === 'acp');
  const named = project === null ? [] : machinesNamedBy(projectSettings(settings, project));
  const machines = [...new Set([...Object.keys(settings.machines), ...named])];
  return [
    ...(Object.keys(first) as FixedName[]),
    ...agents.map(([id]) => `agent:${id}` as const),
    'model',
    ...machines.map((name) => `machine:${name}` as const),
    ...(project === null ? [] : (['project'] as const)),
  ];
}

export const STATE_WORDS = {
  waiting: 'Waiting',
  running: 'Checking',
  passed: 'Passed',
  failed: 'Failed',
  untried: 'Not tried',
};

export interface Check {
  name: CheckName;
  state: keyof typeof STATE_WORDS;
  /** What was found, or what is being done while the check has no result. */
  detail: string;
  /** What the user can do about a failure, one step or choice in each entry. */
  cures?: string[];
  /** The part of Settings in which the cure is made. */
  fix?: Problem['fix'];
  /** The end of what a failed command printed. */
  output?: string;
}

/** One run of the checks, as far as it has come. It holds no secrets, but it may name the user's paths. */
export interface Checkup {
  /** Muster's version and the operating system. */
  system: string;
  /** The project whose backend is used, or null if the folder is in none. */
  project: string | null;
  checks: Check[];
}

export interface FinishedCheckup extends Checkup {
  isStopped: boolean;
  /** The text to share, which also leaves out personal paths and names. */
  report: string;
}

export const doctorCommands = {
  /** Runs the checks, and pushes `doctor` at each change. It first stops a checkup that is still under way. */
  'doctor.run': command<FinishedCheckup>()(z.object({ folder: z.string().nullable() })),
  /** Resolves when nothing of the checkup is left. */
  'doctor.stop': command()(none),
};

export function hasResult({ state }: Check): boolean {
  return state !== 'waiting' && state !== 'running';
}

/** Counts the results, as in "9 passed, 1 failed, 2 not tried". */
export function tally(checks: readonly Check[]): string {
  if (checks.every(({ state }) => state === 'passed')) return `All ${plural(checks.length, 'check')} passed`;
  return (['passed', 'failed', 'untried'] as const)
    .flatMap((wanted) => {
      const count = checks.filter(({ state }) => state === wanted).length;
      return count > 0 ? `${count} ${STATE_WORDS[wanted].toLowerCase()}` : [];
    })
    .join(', ');
}
