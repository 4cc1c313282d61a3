import { type Api, hasStatus } from './api';

/** Deletes a Job. The cluster would get to its pod in time, but slowly when there are many, so a known pod is deleted too. */
export async function deleteJob(api: Api, job: string, pod?: string, signal?: AbortSignal): Promise<void> {
  const remove = async (path: string, body: object): Promise<void> => {
    try {
      await api.send({ method: 'DELETE', path, body, signal });
    } catch (error) {
      if (!hasStatus(error, 404)) throw error;
    }
  };
  await Promise.all([
    remove(`${api.jobs}/${job}`, { propagationPolicy: 'Background' }),
    pod && remove(`${api.pods}/${pod}`, { gracePeriodSeconds: 1 }),
  ]);
}
