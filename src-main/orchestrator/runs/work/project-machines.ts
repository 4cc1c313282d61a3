import { ProblemError } from '../../../../src-shared/problem';
import { LOCAL } from '../../../../src-shared/settings/machines';
import { definedMachine } from '../../../../src-shared/settings/project-machines';
import type { Machine, Machines } from '../../../workspaces/machine';
import { MachineLost } from '../../../workspaces/remote/session/lost';
import type { OpenProject } from '../../projects/open-project';

/** A question to the user does not wait longer than this for a machine. */
const ASKING_MS = 5000;
/** Each run and each verify would otherwise wait for a time-out of its own before it turned to the next machine. */
const SHUNNED_MS = 120_000;

/** A machine whose settings have been corrected is another object, and so is tried at once. */
const failures = new WeakMap<Machine, { cause: string; at: number }>();

/** The other machines, as one project's settings name them. */
export class ProjectMachines {
  readonly #project: OpenProject;
  readonly #machines: Machines;

  constructor(project: OpenProject, machines: Machines) {
    this.#project = project;
    this.#machines = machines;
  }

  named(name: string): Machine {
    const machine = this.#defined(name);
    if (machine) return machine;
    throw new ProblemError(`This project uses ${name}, but Settings → Machines has no such machine.`, 'machines');
  }

  noteFailure(name: string, cause: string): void {
    const machine = this.#defined(name);
    if (machine) failures.set(machine, { cause, at: performance.now() });
  }

  /** Says why a machine could not be used a moment ago, or returns null. */
  recentFailure(name: string): string | null {
    const machine = this.#defined(name);
    const failure = machine && failures.get(machine);
    return failure && performance.now() - failure.at < SHUNNED_MS ? failure.cause : null;
  }

  /** Leaves out the machines that have just failed, unless all have. */
  worthTrying(names: readonly string[]): string[] {
    const sound = names.filter((name) => this.recentFailure(name) === null);
    return sound.length > 0 ? sound : [...names];
  }

  /** Returns a machine once it has answered, or undefined for this computer. Throws if it cannot be used. */
  async reach(name: string, signal: AbortSignal): Promise<Machine | undefined> {
    const machine = name === LOCAL ? undefined : this.named(name);
    await machine?.isolation(this.#project.settings().sandbox.network, signal);
    return machine;
  }

  /**
   * Does a job on the machine that verify runs on, which is undefined for this computer. If the machine is lost the job is
   * done once more, and if that machine cannot be used it is done on the next.
   */
  async forVerify<Value>(signal: AbortSignal, job: (machine: Machine | undefined) => Promise<Value>): Promise<Value> {
    const { machines, landing } = this.#project.ownSettings();
    const left = landing.verifyOn === undefined ? this.worthTrying(machines) : [landing.verifyOn];
    for (let wasLost = false; ;) {
      const [name = LOCAL] = left;
      try {
        return await job(await this.reach(name, signal));
      } catch (error) {
        if (signal.aborted || !(error instanceof ProblemError) || error.fix !== 'machines') throw error;
        wasLost = error instanceof MachineLost && !wasLost;
        if (wasLost) continue;
        this.noteFailure(name, error.message);
        left.shift();
        if (left.length === 0) throw error;
      }
    }
  }

  /** Says why a subagent's terminal may not be confined, on one of the machines that it may get, or returns null. */
  async whyUnconfined(): Promise<string | null> {
    const { network } = this.#project.settings().sandbox;
    const asked = this.#project.ownSettings().machines.map((name) =>
      name === LOCAL
        ? this.#project.isolation()
        : // No run is placed on a machine that is out of reach. If it is back by then, the run's own tools are checked.
          Promise.try(() => this.named(name).isolation(network, AbortSignal.timeout(ASKING_MS))).catch(() => null),
    );
    return (await Promise.all(asked)).find((isolation) => isolation?.kind === 'none')?.detail ?? null;
  }

  #defined(name: string): Machine | undefined {
    const settings = definedMachine(this.#project.settings(), name);
    return settings && this.#machines.get(name, settings);
  }
}
