import { once } from 'node:events';
import {
  type Check,
  type CheckKind,
  type CheckName,
  checkNames,
  describeCheck,
  kindOf,
  subjectOf,
} from '../../../src-shared/doctor';
import { definedMachine } from '../../../src-shared/settings/project-machines';
import { projectSettings } from '../../../src-shared/settings/settings';
import { plural } from '../../../src-shared/text';
import { abortable } from '../../common/abortable';
import { logSwallowed } from '../../common/diagnostics';
import { awakeTimeout } from '../../common/suspension';
import { backendOf } from '../projects/open-project';
import type { Services } from '../services';
import { Bench } from './bench';
import { checkGit, checkLanding, checkSnapshot, checkWorktree } from './checks/folders';
import { checkMachine, type NamedMachine, undefinedMachine } from './checks/machine';
import { checkModel, checkOutside } from './checks/model';
import { checkOwnProject } from './checks/project';
import { checkStop } from './checks/stop';
import { checkSandbox, checkTemporaryFiles, checkTerminal } from './checks/terminal';
import { usualCures } from './cures';
import { failed, type Finding, findingOf, passed, untried } from './finding';

/** The seconds that each check may take. A cold container, a keychain's prompt and a local model are all slow. */
export const DEADLINES: Record<CheckKind, number> = {
  settings: 10,
  git: 30,
  snapshot: 30,
  worktree: 60,
  terminal: 75,
  sandbox: 60,
  mktemp: 60,
  stop: 60,
  landing: 60,
  keychain: 60,
  agent: 120,
  model: 120,
  machine: 180,
  project: 2000,
};

/** A pod may stay pending for this share of its check's time. */
const PENDING_SHARE = 2 / 3;
/** A check that was cut short gets this long to end by itself, before its git commands are killed. */
const WIND_DOWN_MS = 2000;
/** What cannot be cleared away in this time is left to the next recovery. */
const CLEAR_AWAY_MS = 60_000;

/** The checks that have to pass before another can be tried. */
const NEEDS: Partial<Record<CheckKind, CheckName[]>> = {
  snapshot: ['git'],
  worktree: ['git', 'snapshot'],
  sandbox: ['terminal'],
  mktemp: ['terminal'],
  stop: ['terminal'],
  landing: ['git', 'snapshot', 'worktree'],
  model: ['settings'],
  machine: ['settings', 'git'],
  project: ['settings', 'git'],
};

/** These checks wait for other programs and do not share the scratch project, so they run beside the rest. */
const APART: CheckKind[] = ['keychain', 'agent', 'model', 'machine'];

export type Uses = Pick<
  Services,
  'home' | 'platform' | 'log' | 'settings' | 'models' | 'keys' | 'worktrees' | 'terminals'
>;

interface Options {
  project: string | null;
  /** With this, only this machine is checked, and it need not be in the settings. */
  only?: NamedMachine;
  deadlines: Record<CheckKind, number>;
  signal: AbortSignal;
  onChange(this: void, checks: Check[]): void;
}

/** Runs the checks, and resolves when all that they made is gone. After an abort the rest count as not tried. */
export async function runChecks(uses: Uses, options: Options): Promise<Check[]> {
  const { project, only, deadlines, signal, onChange } = options;
  const { home, platform, models, keys } = uses;
  const { settings, problem } = uses.settings.state();
  const own = projectSettings(settings, project ?? '');
  const backend = backendOf(settings, project ?? '', 'subagent', true);
  const names: CheckName[] = only ? [`machine:${only.name}`] : checkNames(project, settings);
  const checks = new Map<CheckName, Check>(
    names.map((name) => [name, { name, state: 'waiting', detail: describeCheck(name).about }]),
  );
  const note = (name: CheckName, finding: Finding): void => {
    checks.set(name, { name, ...finding });
    onChange([...checks.values()]);
  };

  const abandon = new AbortController();
  let opening: Promise<Bench> | undefined;
  const secretVariables = (): string[] => models.keyVariables();
  const bench = (): Promise<Bench> =>
    (opening ??= Bench.open({ home, platform, secretVariables, settings, project, abandon: abandon.signal }));
  // Work that has outlasted its deadline must not replace its check's result.
  const teller =
    (name: CheckName, stop: AbortSignal) =>
    (detail: string): void => {
      if (!stop.aborted) note(name, { state: 'running', detail });
    };

  const perform: Record<CheckKind, (stop: AbortSignal, name: CheckName) => Promise<Finding>> = {
    settings: async () => (problem ? failed(problem.message, { cures: [] }) : passed('They can be read.')),
    git: (stop) => checkGit(platform, bench, stop),
    snapshot: async (stop) => checkSnapshot(await bench(), stop),
    worktree: async (stop) => checkWorktree(await bench(), stop),
    terminal: async (stop) => checkTerminal(await bench(), stop),
    sandbox: async (stop) => checkSandbox(await bench(), { inForce: uses.terminals, ...own.sandbox }, stop),
    mktemp: async (stop) => checkTemporaryFiles(await bench(), stop),
    stop: async (stop) => checkStop(await bench(), stop),
    landing: async (stop) => checkLanding(await bench(), stop),
    async keychain() {
      if (!keys.check) return untried('This process has no keychain.');
      const { ok, detail } = await keys.check();
      return ok ? passed(detail) : failed(detail, { cures: [] });
    },
    agent: (stop, name) => checkOutside(uses, models.outside(subjectOf(name)), stop),
    model: (stop) => checkModel(models, settings, [...checks.values()], stop),
    async machine(stop, check) {
      const name = subjectOf(check);
      const machine = only?.settings ?? definedMachine(settings, name);
      if (!machine) return undefinedMachine(name);
      const openBench = (abandon: AbortSignal): Promise<Bench> =>
        Bench.open({ home, platform, secretVariables, settings, project: null, abandon });
      const patienceSeconds = deadlines.machine * PENDING_SHARE;
      return checkMachine({ name, settings: machine, openBench, patienceSeconds, tell: teller(check, stop) }, stop);
    },
    project: async (stop, name) =>
      checkOwnProject(uses, { path: project ?? '', bench: await bench(), tell: teller(name, stop) }, stop),
  };

  const begun: Promise<unknown>[] = [];
  /** The checks of outside agents and of machines, each of which settles when all that it started is gone. */
  const started: Promise<unknown>[] = [];
  async function findingFor(name: CheckName): Promise<Finding> {
    const kind = kindOf(name);
    const lacking = NEEDS[kind]?.find((needed) => checks.has(needed) && checks.get(needed)?.state !== 'passed');
    if (signal.aborted) return untried('The checks were stopped.');
    if (lacking) return untried(`It needs ${describeCheck(lacking).title} to pass first.`);
    note(name, { state: 'running', detail: describeCheck(name).about });
    const late = new AbortController();
    using _deadline = awakeTimeout(() => late.abort(), deadlines[kind] * 1000);
    const stop = AbortSignal.any([signal, late.signal]);
    const work = perform[kind](stop, name);
    if (!APART.includes(kind)) begun.push(work);
    if (kind === 'agent' || kind === 'machine') started.push(work);
    try {
      return await abortable(work, stop);
    } catch (error) {
      if (signal.aborted) return untried('The checks were stopped.');
      return late.signal.aborted
        ? failed(`It did not end within ${plural(deadlines[kind], 'second')}.`)
        : findingOf(error);
    }
  }
  async function run(name: CheckName): Promise<void> {
    if (!checks.has(name)) return;
    const finding = await findingFor(name);
    note(
      name,
      finding.state === 'failed' ? { cures: usualCures(kindOf(name), platform, backend), ...finding } : finding,
    );
  }

  await run('settings');
  // Outside agents take much memory, so they start one at a time. The model's check may rest on one of theirs.
  const runProviders = async (): Promise<void> => {
    for (const name of names) if (kindOf(name) === 'agent') await run(name);
    await run('model');
  };
  const apart = [run('keychain'), runProviders()];
  await run('git');
  apart.push(...names.filter((name) => kindOf(name) === 'machine').map(run));
  for (const name of names) if (name !== 'settings' && name !== 'git' && !APART.includes(kindOf(name))) await run(name);
  await clearAway(begun, opening, abandon);
  await Promise.all(apart);
  await abortable(Promise.allSettled(started), AbortSignal.timeout(CLEAR_AWAY_MS)).catch((error: unknown) =>
    logSwallowed("waiting for the doctor's agents and machines", error),
  );
  return [...checks.values()];
}

async function clearAway(
  begun: readonly Promise<unknown>[],
  opening: Promise<Bench> | undefined,
  abandon: AbortController,
): Promise<void> {
  using _windDown = awakeTimeout(() => abandon.abort(), WIND_DOWN_MS);
  const clear = async (): Promise<void> => {
    await Promise.race([Promise.allSettled(begun), once(abandon.signal, 'abort')]);
    // A bench that could not be opened has been reported by every check that needed it.
    await (await opening?.catch(() => undefined))?.[Symbol.asyncDispose]();
    await Promise.allSettled(begun);
  };
  await abortable(clear(), AbortSignal.timeout(CLEAR_AWAY_MS)).catch((error: unknown) =>
    logSwallowed("clearing away the doctor's work", error),
  );
}
