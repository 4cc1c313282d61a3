import type { Run } from '../../../src-shared/log/runs';
import { ProblemError } from '../../../src-shared/problem';
import type { Team } from '../team';

/**
 * The model for a run that is starting. A resumed run gets the one that it would get if it were asked for now, passing
 * over any that is gone, and its card says so if that is a change.
 */
export function modelToStartOn(team: Team, run: Run): string {
  if (!team.journal.eventsOf(run.id).some(({ type }) => type === 'run_resumed')) return run.model;
  const model = currentModel(team, run);
  if (model !== run.model) {
    const why = exists(team, run, run.model) ? 'the choice of model has changed' : 'that model is no longer available';
    team.journal.warn(run.id, `It was resumed on ${model} in place of ${run.model}, because ${why}.`);
  }
  return model;
}

/** Where none is left it is the run's own, whose request will name the fault. */
export function currentModel(team: Team, run: Run): string {
  const { settings, models } = team.services;
  const { delegation, model: usual } = settings.current();
  const parent = run.parentId === null ? null : team.journal.run(run.parentId);
  const inherited = parent ? currentModel(team, parent) : (team.info().model ?? usual ?? models.fallback());
  const pinned = delegation.model === 'inherit' ? null : delegation.model;
  const chosen = run.role ? run.askedModel || pinned : pinned || run.askedModel;
  const fresh = models.resolve(chosen ? [chosen] : run.agent.models, inherited ?? run.model);
  // An older log does not say what was asked for, and a name that resolves to nothing is no reason to change.
  const isSure = run.askedModel !== undefined && fresh.note === null;
  const choices = [isSure ? fresh.model : null, run.model, fresh.model, inherited, usual];
  return choices.find((model) => model && exists(team, run, model)) ?? run.model;
}

function exists({ journal, services }: Team, run: Run, model: string): boolean {
  try {
    services.models.describe(model);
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
