import { ProblemError } from '../../../src-shared/problem';
import type { KubernetesSettings } from '../../../src-shared/settings/machines';
import { abortable } from '../../common/abortable';
import { Api } from './api';
import { Credentials } from './credentials';
import { deleteJob } from './delete-job';
import { ownedBy, planJob } from './job';
import { JobHost } from './job-host';
import type { Job } from './objects';
import type { Pods } from './pods';
import { SharedAnswer } from './shared-answer';
import { Tracker } from './tracker';
import { checkUsable } from './usable';

const USABLE_MS = 30_000;

/** Nothing is read or loaded until the first call. Disposing of the result deletes the Jobs that it still has. */
export function openPods(settings: KubernetesSettings, owner: string): Pods {
  const credentials = new Credentials(settings.context);
  const api = new Api(credentials, settings.namespace);
  const tracker = new Tracker(api, owner);
  const hosts = new Set<JobHost>();
  const usable = new SharedAnswer(USABLE_MS, () =>
    checkUsable(api, planJob(settings, owner, { sessionId: '0', runId: null })),
  );
  let isClosed = false;

  return {
    async requireUsable(signal) {
      await abortable(usable.get(), signal);
    },

    async start(request) {
      for (;;) {
        const plan = planJob(settings, owner, request);
        // This settles the context before the Job holds on to it.
        await abortable(credentials.get(), request.signal);
        if (isClosed) throw new ProblemError('Muster has stopped using this cluster.', 'machines');
        const host: JobHost = new JobHost(api, tracker, plan, request, () => hosts.delete(host));
        hosts.add(host);
        try {
          await host.start();
          return host;
        } catch (error) {
          // Nothing has run in the pod, so a Job that lapsed while this computer slept is simply made again.
          if (!host.hasLapsed) throw error;
        }
      }
    },

    async clear(earlier) {
      const { items } = await api.send<{ items: Job[] }>({ method: 'GET', path: api.jobs, query: ownedBy(earlier) });
      await Promise.all(items.map(({ metadata }) => deleteJob(api, metadata.name)));
    },

    async [Symbol.asyncDispose]() {
      isClosed = true;
      await Promise.all([...hosts].map((host) => host[Symbol.asyncDispose]()));
      credentials[Symbol.dispose]();
    },
  };
}
