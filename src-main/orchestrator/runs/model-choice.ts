import type { Run } from '../../../src-shared/log/runs';
import { ProblemError } from '../../../src-shared/problem';
import type { Models } from '../../models/models';
import type { Journal } from '../conversation/journal';
import type { OpenProject } from '../projects/open-project';

interface Uses {
  journal: Journal;
  project: OpenProject;
  models: Models;
  /** Returns the model that the user chose for this conversation, if any. */
  chosen(this: void): string | null;
}

/** Decides which model the main agent and each run use now. */
export class ModelChoice {
  readonly #uses: Uses;

  constructor(uses: Uses) {
    this.#uses = uses;
  }

  /** Returns the main agent's model. Throws when no model can be used. */
  forMain(): string {
    const { project, models, chosen } = this.#uses;
    return requireModel(models, chosen() ?? project.settings().model);
  }

  /**
   * Returns the model for a run that is starting. A resumed run gets the model that it would get if it were asked for
   * now, skipping any that is gone. Its card says so if the model has changed.
   */
  toStartOn(run: Run): string {
    const { journal } = this.#uses;
    const model = this.next(run);
    if (model !== run.model) {
      const why = this.#exists(run, run.model)
        ? 'the choice of model has changed'
        : 'that model is no longer available';
      journal.warn(run.id, `It was resumed on ${model} in place of ${run.model}, because ${why}.`);
    }
    return model;
  }

  /** Returns the model that `toStartOn` would, and logs nothing. */
  next(run: Run): string {
    const isResumed = this.#uses.journal.eventsOf(run.id).some(({ type }) => type === 'run_resumed');
    return isResumed ? this.current(run) : run.model;
  }

  /** Returns the model that the run would get now. If none is left it is its own, whose request names the fault. */
  current(run: Run): string {
    const { journal, project, models, chosen } = this.#uses;
    const { delegation, model: usual } = project.settings();
    const parent = run.parentId === null ? null : journal.run(run.parentId);
    const inherited = parent ? this.current(parent) : (chosen() ?? usual ?? models.fallback());
    const pinned = delegation.model === 'inherit' ? null : delegation.model;
    const asked = run.role ? run.askedModel || pinned : pinned || run.askedModel;
    const fresh = models.resolve(asked ? [asked] : run.agent.models, inherited ?? run.model);
    // An older log does not say what was asked for, and a name that resolves to nothing is no reason to change.
    const isSure = run.askedModel !== undefined && fresh.note === null;
    const choices = [isSure ? fresh.model : null, run.model, fresh.model, inherited, usual];
    return choices.find((model) => model && this.#exists(run, model)) ?? run.model;
  }

  #exists(run: Run, model: string): boolean {
    const { journal, models } = this.#uses;
    try {
      models.describe(model);
    } catch (error) {
      if (error instanceof ProblemError) return false;
      throw error;
    }
    let ranOn = '';
    for (const event of journal.eventsOf(run.id)) {
      if (event.type === 'run_queued') ranOn = event.spec.model;
      if (event.type === 'run_started') ranOn = event.model ?? ranOn;
      const code = event.type === 'run_ended' ? event.code : event.type === 'warning' && event.problem.code;
      if (code === 'no_such_model' && ranOn === model) return false;
    }
    return true;
  }
}

/** Returns the chosen model, or else one of a provider that is ready. Throws if it cannot be used, or there is none. */
export function requireModel(models: Models, chosen: string | null): string {
  const model = chosen ?? models.fallback();
  if (model) return models.describe(model).ref;
  const cure = models.providers().some(({ ready }) => ready)
    ? 'No model is chosen. Choose a model'
    : 'No model is set up. Add a key or a server';
  throw new ProblemError(`${cure} in Settings → Models, or set "model" in settings.json.`, 'models');
}
