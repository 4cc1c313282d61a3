import { randomBytes } from 'node:crypto';
import type { KubernetesSettings } from '../../../src-shared/settings/machines';
import { LEASE_SECONDS, POD_ROOT, sessionFolder } from '../remote/host';
import type { PodRequest } from './pods';
import { readTemplate, type Template, templateProblem } from './template';

const MANAGER_LABEL = 'app.kubernetes.io/managed-by';
const OWNER_LABEL = 'muster/owner';
const RUN_LABEL = 'muster/run';
/** Kubernetes gives each pod this label, with the name of its Job. */
export const JOB_LABEL = 'job-name';
const VOLUME = 'muster';

export interface JobPlan {
  name: string;
  container: string;
  manifest: object;
}

/** Returns the query that selects an owner's Jobs or pods. */
export function ownedBy(owner: string): Record<string, string> {
  return { labelSelector: `${MANAGER_LABEL}=muster,${OWNER_LABEL}=${labelValue(owner)}` };
}

/**
 * Returns the script of the pod's first process, which lasts as long as `folder` does. It sleeps in the background,
 * because only `wait` lets a trap run at once. `wait` also reaps the orphans that process 1 inherits.
 */
function keeperScript(folder: string, patienceSeconds: number): string {
  return [
    "trap 'exit 143' TERM",
    'pause() { sleep 1 & wait $!; }',
    `left=${patienceSeconds}`,
    `until [ -d '${folder}' ]; do [ $left -gt 0 ] || exit 1; left=$((left - 1)); pause; done`,
    `while [ -d '${folder}' ]; do pause; done`,
    'exit 0',
  ].join('\n');
}

export function planJob(
  { image, pod }: KubernetesSettings,
  owner: string,
  { sessionId, runId }: Pick<PodRequest, 'sessionId' | 'runId'>,
): JobPlan {
  const template = readTemplate(pod);
  refuseOverrides(template, image);
  const name = `muster-${randomBytes(6).toString('hex')}`;
  const labels = {
    ...template.metadata.labels,
    [MANAGER_LABEL]: 'muster',
    [OWNER_LABEL]: labelValue(owner),
    ...(runId !== null && { [RUN_LABEL]: labelValue(runId) }),
  };
  const container = {
    ...template.container,
    name: template.container.name ?? 'run',
    image,
    command: ['sh', '-c', keeperScript(sessionFolder(POD_ROOT, sessionId), LEASE_SECONDS)],
    volumeMounts: [...template.container.volumeMounts, { name: VOLUME, mountPath: POD_ROOT }],
  };
  const spec = {
    enableServiceLinks: false,
    terminationGracePeriodSeconds: 1,
    ...template.spec,
    restartPolicy: 'Never',
    automountServiceAccountToken: false,
    containers: [container],
    volumes: [...template.volumes, { name: VOLUME, emptyDir: {} }],
  };
  const manifest = {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name, labels },
    spec: {
      backoffLimit: 0,
      activeDeadlineSeconds: LEASE_SECONDS,
      ttlSecondsAfterFinished: 5,
      template: { metadata: { ...template.metadata, labels }, spec },
    },
  };
  return { name, container: container.name, manifest };
}

function refuseOverrides({ metadata, spec, volumes, container }: Template, image: string): void {
  const label = [MANAGER_LABEL, OWNER_LABEL, RUN_LABEL, JOB_LABEL].find((name) => name in (metadata.labels ?? {}));
  const mountsToken = volumes.some(({ projected }) => projected?.sources?.some((source) => source.serviceAccountToken));
  const rules: [isBroken: unknown, fault: string][] = [
    [(container.image ?? image) !== image, 'it sets the image, which is the machine\'s "image"'],
    [container.command ?? container.args, "it sets command or args, but the container runs Muster's own command"],
    [label, `it sets the label ${label}, by which Muster finds its pods`],
    [(spec.restartPolicy ?? 'Never') !== 'Never' || container.restartPolicy, 'restartPolicy can only be Never'],
    [spec.automountServiceAccountToken || mountsToken, 'a run may not have a service-account token'],
    [volumes.some(({ name }) => name === VOLUME), `the volume name "${VOLUME}" is Muster's own`],
    [container.volumeMounts.some(({ mountPath }) => mountPath === POD_ROOT), `${POD_ROOT} is Muster's own folder`],
  ];
  const broken = rules.find(([isBroken]) => isBroken);
  if (broken) throw templateProblem(broken[1]);
}

function labelValue(text: string): string {
  return text
    .replaceAll(/[^\w.-]/g, '-')
    .slice(0, 63)
    .replaceAll(/^[_.-]+|[_.-]+$/g, '');
}
