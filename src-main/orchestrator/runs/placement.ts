import { machineTitle } from '../../../src-shared/log/machine-words';
import type { Isolation } from '../../../src-shared/log/runs';
import { messageOf } from '../../../src-shared/problem';
import { LOCAL } from '../../../src-shared/settings/machines';
import { changesFiles } from '../../../src-shared/settings/toolsets';
import type { Models } from '../../models/models';
import type { OutsideAgent } from '../../models/outside/outside-agent';
import type { Machine } from '../../workspaces/machine';
import type { Journal } from '../conversation/journal';
import type { OutsidePermits } from '../outside/outside-permits';
import type { OpenProject } from '../projects/open-project';
import type { ModelChoice } from './model-choice';
import { type Need, Permit } from './permits';
import type { Places } from './places';
import { outlasts } from './work/command-waits';
import type { WorkspaceFactory } from './work/workspace-factory';

export interface PlacementUses {
  journal: Journal;
  project: OpenProject;
  factory: WorkspaceFactory;
  places: Places;
  outsidePermits: OutsidePermits;
  models: Models;
  modelChoice: ModelChoice;
}

/** Chooses the machine for one start of a run, and holds its permit there. */
export class Placement implements Disposable {
  readonly permit: Permit;
  /** This is undefined for a run on this computer. */
  machine: Machine | undefined;
  readonly #uses: PlacementUses;
  readonly #runId: string;
  readonly #signal: AbortSignal;
  /** Why each machine that was tried could not be used. */
  readonly #causes = new Map<string, string>();
  #name: string | undefined;

  constructor(uses: PlacementUses, runId: string, signal: AbortSignal) {
    this.#uses = uses;
    this.#runId = runId;
    this.#signal = signal;
    this.permit = new Permit(
      () => [...this.#needsAnywhere(), ...(this.#name === undefined ? [] : this.#needsOn(this.#name))],
      signal,
      (activity) => uses.journal.append({ type: 'run_activity', runId, activity }),
    );
  }

  /** Waits for a free place on the first machine that has one and can be used. Throws if the last cannot be. */
  async take(): Promise<void> {
    const { journal, factory } = this.#uses;
    const causes = this.#causes;
    for (;;) {
      const listed = this.#listed();
      const untried = listed.filter((name) => !causes.has(name));
      const name = await this.#takeOneOf(factory.machines.worthTrying(untried.length > 0 ? untried : listed));
      if (name !== null && (await this.#settleOn(name))) {
        for (const passed of new Set([...causes.keys(), ...listed.slice(0, listed.indexOf(name))])) {
          const cause = passed !== name && (causes.get(passed) ?? factory.machines.recentFailure(passed));
          if (cause) journal.warn(this.#runId, `${cause} This ran on ${machineTitle(this.machine?.name)}.`, 'machines');
        }
        return;
      }
      this.permit.release();
    }
  }

  /** Whether the project has a machine that this run has not tried. */
  hasOthers(): boolean {
    return this.#listed().some((name) => name !== this.#name && !this.#causes.has(name));
  }

  /** Gives up a machine that answered, and then could not give the run a workspace, and waits for another. */
  async move(cause: string): Promise<void> {
    if (this.machine) this.#noteFailure(this.machine.name, cause);
    this.permit.release();
    await this.take();
  }

  /** Says where the run is, and what confines its programs. That is null if it can start none. */
  async describe(): Promise<{ isolation: Isolation | null; machine?: string }> {
    const { journal, project } = this.#uses;
    const { machine } = this;
    const startsPrograms = journal.run(this.#runId).tools.includes('terminal') || this.#agent() !== null;
    if (!machine) return { isolation: startsPrograms ? await project.isolation() : null };
    const { network } = project.settings().sandbox;
    return { isolation: startsPrograms ? await machine.isolation(network, this.#signal) : null, machine: machine.name };
  }

  [Symbol.dispose](): void {
    this.permit.release();
  }

  async #reach(name: string): Promise<Machine | undefined> {
    const { journal, factory } = this.#uses;
    const reaching = factory.machines.reach(name, this.#signal);
    const over = Promise.allSettled([reaching]).then(() => {});
    if (name === LOCAL || !(await outlasts({ over }))) return reaching;
    journal.append({ type: 'machine_waiting', runId: this.#runId, cause: `Connecting to ${name}` });
    await over;
    journal.append({ type: 'machine_waiting', runId: this.#runId, cause: null });
    return reaching;
  }

  #noteFailure(name: string, cause: string): void {
    if (this.#listed().includes(name)) this.#uses.factory.machines.noteFailure(name, cause);
    this.#causes.set(name, cause);
  }

  /** Says whether the machine answers. Throws if it does not, and no other is left. */
  async #settleOn(name: string): Promise<boolean> {
    try {
      this.machine = await this.#reach(name);
      return true;
    } catch (error) {
      this.#signal.throwIfAborted();
      this.#noteFailure(name, messageOf(error));
      if (!this.hasOthers()) throw error;
      return false;
    }
  }

  /** Returns the machine on which the run has got a place, or null if the project's list changed while it waited. */
  async #takeOneOf(names: readonly string[]): Promise<string | null> {
    const { journal, project } = this.#uses;
    const listed = this.#listed().join();
    const changed = new AbortController();
    using _watch = project.onSettingsChange(() => this.#listed().join() === listed || changed.abort());
    const signal = AbortSignal.any([this.#signal, changed.signal]);
    // A run that has had its turn once does not wait for it again.
    const first = this.#causes.size > 0;
    try {
      this.#name = names.length === 1 ? names[0] : undefined;
      await this.permit.take(first, signal);
      const choices = new Map(names.map((name) => [name, this.#needsOn(name)]));
      return (this.#name ??= await this.permit.takeAny(choices, first, signal));
    } catch (error) {
      if (this.#signal.aborted || !changed.signal.aborted) throw error;
      if (journal.run(this.#runId).activity)
        journal.append({ type: 'run_activity', runId: this.#runId, activity: null });
      return null;
    }
  }

  /** A run that only reads has nothing to do on another machine. */
  #listed(): string[] {
    const { journal, project } = this.#uses;
    const { tools, sealedFiles } = journal.run(this.#runId);
    const works = (changesFiles(tools) || this.#agent() !== null) && !sealedFiles;
    return works ? [...new Set(project.ownSettings().machines)] : [LOCAL];
  }

  #agent(): OutsideAgent | null {
    const { journal, models, modelChoice } = this.#uses;
    const run = journal.run(this.#runId);
    return models.outside(run.state === 'queued' ? modelChoice.next(run) : run.model) ?? null;
  }

  #needsAnywhere(): Need[] {
    const agent = this.#agent();
    return agent ? [this.#uses.outsidePermits.shareOfProvider(agent)] : [];
  }

  #needsOn(name: string): Need[] {
    const { places, outsidePermits } = this.#uses;
    const agent = name === LOCAL && this.#agent();
    return [...(agent ? [outsidePermits.shareOfMemory(agent)] : []), { permits: places.on(name), weight: 1 }];
  }
}
