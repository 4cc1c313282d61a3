import { once } from 'node:events';
import {
  agentOf,
  type Check,
  type CheckKind,
  type CheckName,
  checkNames,
  describeCheck,
  kindOf,
} from '../../../src-shared/doctor';
import { projectSettings } from '../../../src-shared/settings/settings';
import { plural } from '../../../src-shared/text';
import { abortable } from '../../common/abortable';
import { logSwallowed } from '../../common/diagnostics';
import { awakeTimeout } from '../../common/suspension';
import { backendOf } from '../projects/open-project';
import type { Services } from '../services';
import { Bench } from './bench';
import { checkGit, checkLanding, checkSnapshot, checkWorktree } from './checks/folders';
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
  project: 2000,
};

/** A check that was cut short gets this long to end by itself, before its git commands are killed. */
const WIND_DOWN_MS = 2000;
/** What cannot be cleared away in this time is left to the next recovery. */
const CLEAR_AWAY_MS = 60_000;

/** The checks that have to pass before another can be tried. */
const NEEDS: Partial<Record<CheckName, CheckName[]>> = {
  snapshot: ['git'],
  worktree: ['git', 'snapshot'],
  sandbox: ['terminal'],
  mktemp: ['terminal'],
  stop: ['terminal'],
  landing: ['git', 'snapshot', 'worktree'],
  model: ['settings'],
  project: ['settings', 'git'],
};

/** These checks wait for other programs and use no scratch project, so they run beside the rest. */
const APART: CheckKind[] = ['keychain', 'agent', 'model'];

export type Uses = Pick<
  Services,
  'home' | 'platform' | 'log' | 'settings' | 'models' | 'keys' | 'worktrees' | 'terminals'
>;

interface Options {
  project: string | null;
  deadlines: Record<CheckKind, number>;
  signal: AbortSignal;
  onChange(this: void, checks: Check[]): void;
}

/** Runs the checks, and resolves when all that they made is gone. After an abort the rest count as not tried. */
export async function runChecks(uses: Uses, { project, deadlines, signal, onChange }: Options): Promise<Check[]> {
  const { home, platform, models, keys } = uses;
  const { settings, problem } = uses.settings.state();
  const own = projectSettings(settings, project ?? '');
  const backend = backendOf(settings, project ?? '', 'subagent', true);
  const names = checkNames(project, settings.providers);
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
  const tell = (detail: string): void => note('project', { state: 'running', detail });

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
    agent: (stop, name) => checkOutside(uses, models.outside(agentOf(name)), stop),
    model: (stop) => checkModel(models, settings, [...checks.values()], stop),
    project: async (stop) => checkOwnProject(uses, { path: project ?? '', bench: await bench(), tell }, stop),
  };

  const begun: Promise<unknown>[] = [];
  /** The checks of outside agents, each of which settles when its agent is gone. */
  const started: Promise<unknown>[] = [];
  async function findingFor(name: CheckName): Promise<Finding> {
    const kind = kindOf(name);
    const lacking = NEEDS[name]?.find((needed) => checks.get(needed)?.state !== 'passed');
    if (signal.aborted) return untried('The checks were stopped.');
    if (lacking) return untried(`It needs ${describeCheck(lacking).title} to pass first.`);
    note(name, { state: 'running', detail: describeCheck(name).about });
    const late = new AbortController();
    using _deadline = awakeTimeout(() => late.abort(), deadlines[kind] * 1000);
    const stop = AbortSignal.any([signal, late.signal]);
    const work = perform[kind](stop, name);
    if (!APART.includes(kind)) begun.push(work);
    if (kind === 'agent') started.push(work);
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
  for (const name of names) if (name !== 'settings' && !APART.includes(kindOf(name))) await run(name);
  await clearAway(begun, opening, abandon);
  await Promise.all(apart);
  await Promise.allSettled(started);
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
