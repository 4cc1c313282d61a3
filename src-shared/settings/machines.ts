import { z } from 'zod';

/** The name that stands for this computer in a project's list of machines. */
export const LOCAL = 'local';

export const machineNameSchema = z
  .string()
  .regex(/^\w[\w.-]*$/, 'a name has only letters, digits, dots, dashes and underscores');

const count = z.int().positive();

// A misspelt key is an error, because its default could send the code to another cluster.
const sshSchema = z.strictObject({
  kind: z.literal('ssh'),
  /** The destination, as `ssh` takes it: a name from the user's config, or `USER@HOST`. */
  host: z
    .string()
    .trim()
    .regex(/^[^\s-]\S*$/, 'expected a host as ssh takes it, such as box or me@box.example'),
  /** More arguments for `ssh`. */
  args: z.array(z.string()).default([]),
  maxConcurrent: count.default(8),
});
export type SshSettings = z.infer<typeof sshSchema>;

const kubernetesSchema = z.strictObject({
  kind: z.literal('kubernetes'),
  /** With null, the kubeconfig's current context is used. */
  context: z.string().min(1).nullable().default(null),
  namespace: z.string().trim().min(1).default('default'),
  image: z.string().trim().min(1),
  maxConcurrent: count.default(100),
  /** A template of each run's pod, for its resources, volumes and placement. */
  pod: z.record(z.string(), z.unknown()).default({}),
});
export type KubernetesSettings = z.infer<typeof kubernetesSchema>;

export const machineSchema = z.discriminatedUnion('kind', [sshSchema, kubernetesSchema]);
export type MachineSettings = z.infer<typeof machineSchema>;

export const machinesSchema = z
  .record(machineNameSchema, machineSchema)
  .refine((machines) => !Object.hasOwn(machines, LOCAL), `"${LOCAL}" is the name of this computer`)
  .default({});
