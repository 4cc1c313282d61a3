import { ProblemError } from '../../../src-shared/problem';
import { type Api, hasStatus } from './api';
import type { JobPlan } from './job';
import { templateProblem } from './template';

/** Makes a Job, or only has the server check it. If a quota has no room for it yet, returns the server's words. */
export async function createJob(api: Api, plan: JobPlan, { isDryRun = false } = {}): Promise<string | null> {
  const query = { fieldValidation: 'Strict', ...(isDryRun && { dryRun: 'All' }) };
  try {
    await api.send({ method: 'POST', path: api.jobs, query, body: plan.manifest });
    return null;
  } catch (error) {
    if (!hasStatus(error, 400, 403, 404, 409, 422)) throw error;
    const { status, reason } = error;
    // The name is random, so the Job that has it was made by an earlier try whose answer was lost.
    if (status === 409 && reason.includes('already exists')) return null;
    if (status === 409 || reason.includes('exceeded quota')) return reason;
    if (status === 404) throw missingNamespace(api.namespace);
    if (status === 403) throw error;
    throw templateProblem(
      reason
        .replace(/^.*?(strict decoding error|is invalid|cannot be handled as a Job): (strict decoding error: )?/, '')
        .replaceAll('spec.template.', '')
        .replace(
          /quantities must match the regular expression.*/,
          'an amount in resources must be written like 500m, 2 or 4Gi',
        ),
    );
  }
}

export function missingNamespace(name: string): ProblemError {
  return new ProblemError(`The cluster has no namespace "${name}". Create it, or choose another.`, 'machines');
}
