import { z } from 'zod';
import { describeIssues, ProblemError } from '../../../src-shared/problem';

/** At the top of a template, these fields are the container's. A pod has `resources` too, but people mean these. */
const CONTAINER_FIELDS = new Set([
  'args',
  'command',
  'env',
  'envFrom',
  'image',
  'imagePullPolicy',
  'lifecycle',
  'ports',
  'resources',
  'volumeDevices',
  'volumeMounts',
  'workingDir',
]);

/** Only a container's `securityContext` has these fields. */
const CONTAINER_SECURITY = new Set([
  'allowPrivilegeEscalation',
  'capabilities',
  'privileged',
  'procMount',
  'readOnlyRootFilesystem',
]);

const fields = z.record(z.string(), z.unknown());
const strings = z.record(z.string(), z.string());

/** These schemas check only the fields that Muster reads. The cluster checks the others. */
const containerSchema = z.looseObject({
  name: z.string().optional(),
  securityContext: fields.optional(),
  volumeMounts: z.array(z.looseObject({ mountPath: z.string().optional() })).default([]),
});

const specSchema = z.looseObject({
  securityContext: fields.optional(),
  containers: z
    .array(fields)
    .max(1, 'a run has one container, so put the others in initContainers, with restartPolicy Always')
    .default([]),
  volumes: z
    .array(
      z.looseObject({
        name: z.string().optional(),
        projected: z.looseObject({ sources: z.array(fields).optional() }).optional(),
      }),
    )
    .default([]),
});

const outerSchema = z.looseObject({
  metadata: z.strictObject({ labels: strings.optional(), annotations: strings.optional() }).default({}),
  spec: fields.default({}),
});

export interface Template {
  metadata: z.infer<typeof outerSchema>['metadata'];
  spec: Record<string, unknown>;
  volumes: z.infer<typeof specSchema>['volumes'];
  container: z.infer<typeof containerSchema>;
}

export function templateProblem(fault: string): ProblemError {
  return new ProblemError(
    `The pod template is not valid: ${fault}. Correct "pod" in this machine's settings.`,
    'machines',
  );
}

/** Sorts a template's fields into the pod's and the container's, in whichever of the accepted shapes they came. */
export function readTemplate(pod: Record<string, unknown>): Template {
  const { metadata, spec: inner, ...top } = checked(outerSchema, pod);
  const [ofContainer, ofPod] = split(top, CONTAINER_FIELDS);
  const [misplaced, innerOfPod] = split(inner, CONTAINER_FIELDS);
  const { containers, volumes, securityContext, ...spec } = checked(specSchema, joined(ofPod, innerOfPod));
  const container = checked(containerSchema, joined(ofContainer, misplaced, containers[0] ?? {}));
  if (securityContext) {
    const [containerSecurity, podSecurity] = split(securityContext, CONTAINER_SECURITY);
    spec.securityContext = podSecurity;
    container.securityContext = joined(containerSecurity, container.securityContext ?? {});
  }
  return { metadata, spec, volumes, container };
}

function checked<Schema extends z.ZodType>(schema: Schema, value: unknown): z.infer<Schema> {
  const result = schema.safeParse(value);
  if (!result.success) throw templateProblem(describeIssues(result.error));
  return result.data;
}

type Fields = Record<string, unknown>;

function split(all: Fields, names: Set<string>): [named: Fields, others: Fields] {
  const entries = Object.entries(all);
  return [
    Object.fromEntries(entries.filter(([name]) => names.has(name))),
    Object.fromEntries(entries.filter(([name]) => !names.has(name))),
  ];
}

function joined(...parts: Fields[]): Fields {
  const entries = parts.flatMap((part) => Object.entries(part));
  const twice = entries.find(([name], index) => entries.findIndex(([other]) => other === name) < index);
  if (twice) throw templateProblem(`it gives ${twice[0]} in two places`);
  return Object.fromEntries(entries);
}
