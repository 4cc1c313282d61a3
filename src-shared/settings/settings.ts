import { z } from 'zod';
import { LOCAL, machineNameSchema, machinesSchema } from './machines';
import { BUILT_IN, PROVIDER_KINDS } from './models';
import { AGENTS_OWN_MODEL, KNOWN_AGENTS } from './outside-agents';
import { windowsShellSchema } from './shell';
import { isKnownToolName } from './toolsets';

export const modeSchema = z.enum(['read-only', 'work-along', 'run-it-yourself', 'hands-off']);
export type Mode = z.infer<typeof modeSchema>;

export const thinkingSchema = z.enum(['off', 'low', 'medium', 'high']);
export type Thinking = z.infer<typeof thinkingSchema>;

const count = z.int().positive();
const amount = z.number().positive();
/** Timers overflow past 24 days. */
export const secondsSchema = amount.max(2_000_000);
const optionalText = z.string().nullable().default(null);
export const modelRefSchema = z
  .string()
  .overwrite((ref) => (KNOWN_AGENTS.some(({ id }) => id === ref) ? `${ref}/${AGENTS_OWN_MODEL}` : ref))
  .regex(/^[^/]+\/.+$/, 'expected PROVIDER/ID');

export const sandboxPathSchema = z
  .string()
  .regex(/^(~$|~[\\/]|\/|[A-Za-z]:[\\/]|\\\\)/, 'a path must be absolute, or start with ~/');
export const variableNameSchema = z
  .string()
  .regex(/^[A-Za-z_]\w*$/, 'a name has only letters, digits and underscores, and does not start with a digit');

/** What the catalogue cannot know about a model on the user's own server. Prices are in dollars for a million tokens. */
const modelFactsSchema = z.object({
  contextWindow: count.optional(),
  maxTokens: count.optional(),
  reasoning: z.boolean().optional(),
  images: z.boolean().optional(),
  inputPrice: z.number().nonnegative().optional(),
  outputPrice: z.number().nonnegative().optional(),
  cacheReadPrice: z.number().nonnegative().optional(),
  cacheWritePrice: z.number().nonnegative().optional(),
});

export const providerSchema = z
  .object({
    kind: z.enum(PROVIDER_KINDS),
    baseUrl: z.url({ protocol: /^https?$/ }).optional(),
    /** The environment variable that holds this provider's key. */
    apiKeyEnv: z.string().optional(),
    /** How long a reply may stay silent before the request is tried again. */
    silenceSeconds: secondsSchema.optional(),
    /** These headers are sent with each of this provider's requests, and with no other provider's. */
    headers: z.record(z.string(), z.string()).optional(),
    /** The most requests that the provider is sent at once. */
    maxConcurrent: count.optional(),
    models: z.record(z.string(), modelFactsSchema).optional(),
    /** Azure: the name of each model's deployment, by the model's id. */
    deployments: z.record(z.string(), z.string().min(1)).optional(),
    /** Bedrock and Vertex AI: while the key is missing, requests fail and do not use this computer's credentials. */
    keyOnly: z.boolean().optional(),
    /** The next three are for Bedrock. The secret that goes with `accessKeyId` is in the keychain. */
    region: z.string().optional(),
    profile: z.string().optional(),
    accessKeyId: z.string().optional(),
    /** The next three are for Vertex AI. */
    project: z.string().optional(),
    location: z.string().optional(),
    credentialsFile: z.string().optional(),
    /** How long a call of one of Muster's tools may keep an outside agent waiting. */
    callSeconds: secondsSchema.optional(),
    /** The last four are for an outside agent. It keeps its sign-in and its sessions in `stateDirs`. */
    command: z.string().trim().min(1).optional(),
    args: z.array(z.string()).optional(),
    env: z.record(variableNameSchema, z.string()).optional(),
    stateDirs: z.array(sandboxPathSchema).optional(),
  })
  .refine(({ kind, command }) => kind !== 'acp' || command !== undefined, {
    path: ['command'],
    message: 'an outside agent needs one',
  })
  .refine(({ kind, baseUrl }) => kind !== 'openai-compatible' || baseUrl !== undefined, {
    path: ['baseUrl'],
    message: 'an OpenAI-compatible provider needs one',
  });
export type ProviderSettings = z.infer<typeof providerSchema>;

const delegationSchema = z.object({
  enabled: z.boolean().default(true),
  maxConcurrent: count.default(5),
  maxDepth: count.default(1),
  model: z.string().min(1).default('inherit'),
  toolsets: z
    .union([z.literal('inherit'), z.array(z.string().refine(isKnownToolName, 'not a toolset or a tool'))])
    .default('inherit'),
  /** A fan-out of more runs than this waits for the user's approval. */
  askAbove: count.nullable().default(null),
  maxRunsPerTurn: count.default(200),
  maxSteps: count.default(100),
  timeoutSeconds: secondsSchema.default(600),
  budgetTokens: count.nullable().default(null),
  budgetUsd: amount.nullable().default(null),
  runBudgetTokens: count.nullable().default(null),
  runBudgetUsd: amount.nullable().default(null),
});
export type DelegationSettings = z.infer<typeof delegationSchema>;

const whenAlreadyFailingSchema = z.enum(['hold', 'land']);
type WhenAlreadyFailing = z.infer<typeof whenAlreadyFailingSchema>;

const projectSchema = z.object({
  /** Where a key is absent, the general value holds. A null command means that this project has none. */
  landing: z
    .object({
      verifyCommand: z.string().nullable().optional(),
      whenAlreadyFailing: whenAlreadyFailingSchema.optional(),
      /** Where verify runs. Without this, it runs on the first of `machines` that can be reached. */
      verifyOn: machineNameSchema.optional(),
    })
    .prefault({}),
  setupCommand: optionalText,
  /** The machines that the project's code may be sent to. Runs fill their free places in this order. */
  machines: z.array(machineNameSchema).min(1).default([LOCAL]),
  /** Whether other machines also get the ignored files that `.worktreeinclude` lists. */
  sendsIncluded: z.boolean().default(false),
  /** With `plain`, a worktree is never an overlay, so that any program can rename its folders. */
  worktrees: z.enum(['copy-on-write', 'plain']).default('copy-on-write'),
  backend: z.enum(['local', 'docker', 'podman']).default('local'),
  windowsShell: windowsShellSchema.default('auto'),
  image: z.string().min(1).default('node:22'),
  containerPerSubagent: z.boolean().default(false),
  /** Extra arguments for `docker run` or `podman run`. */
  containerArgs: z.array(z.string()).default([]),
  /** What the user lets this project's confined terminals have. A path is absolute, or starts with `~`. */
  sandbox: z
    .object({
      /** Naming a hidden credential, such as `~/.npmrc`, shows it. */
      readable: z.array(sandboxPathSchema).default([]),
      /** Writes here reach the user's own files. */
      writable: z.array(sandboxPathSchema).default([]),
      /** Environment variables that are passed on although they look like credentials. */
      variables: z.array(variableNameSchema).default([]),
    })
    .prefault({}),
  /** Whether subagents get a terminal in the modes that ask first. This is null until the user has answered. */
  subagentTerminal: z.boolean().nullable().default(null),
  /** What the main agent may do here without asking: command prefixes, and `write` for file changes. */
  allowed: z.array(z.string()).default([]),
  /** The user's answer for each server of the project's own files, with a digest of the entry that they were shown. */
  mcpApprovals: z.record(z.string(), z.looseObject({ digest: z.string(), approved: z.boolean() })).default({}),
});
export type ProjectSettings = z.infer<typeof projectSchema>;

export const settingsSchema = z.object({
  providers: z
    .record(z.string().regex(/^[\w.-]+$/), providerSchema)
    .refine((providers) => !Object.hasOwn(providers, BUILT_IN), `"${BUILT_IN}" is the name of the built-in models`)
    .default({}),
  machines: machinesSchema,
  builtin: z
    .object({
      /** GGUF files that the user chose, by absolute path. */
      files: z.array(z.string()).default([]),
      /** These are upper limits. The model and the free memory may allow less. */
      contextWindow: count.min(512).default(32_768),
      sequences: count.max(64).nullable().default(null),
      threads: count.nullable().default(null),
      gpu: z.boolean().default(true),
    })
    .prefault({}),
  model: modelRefSchema.nullable().default(null),
  thinking: thinkingSchema.default('medium'),
  tiers: z.object({ low: optionalText, med: optionalText, high: optionalText }).prefault({}),
  mode: modeSchema.default('work-along'),
  theme: z.enum(['system', 'light', 'dark']).default('system'),
  /** The command that opens a folder in the user's editor. With null, a known editor on the PATH is used. */
  editor: optionalText,
  /** Whether agents, skills, commands and instructions are read from other products' folders in the user's home. */
  otherProducts: z.object({ homeFolders: z.boolean().default(true) }).prefault({}),
  /** A history is compacted at this size, or sooner where the model's context is smaller. */
  context: z.object({ compactAtTokens: count.min(8000).default(160_000) }).prefault({}),
  delegation: delegationSchema.prefault({}),
  landing: z
    .object({ verifyCommand: optionalText, whenAlreadyFailing: whenAlreadyFailingSchema.default('hold') })
    .prefault({}),
  load: z
    .object({
      /** Whether subagents' builds and tests wait until the machine has memory and cores for them. */
      wait: z.boolean().default(true),
      /** The most of them that run at once, whatever the machine has free. */
      maxCommands: count.nullable().default(null),
    })
    .prefault({}),
  sandbox: z.object({ network: z.boolean().default(true) }).prefault({}),
  web: z
    .object({
      /** `auto` takes the first service that is set up. */
      search: z.enum(['auto', 'brave', 'tavily', 'searxng', 'off']).default('auto'),
      /** A SearXNG server, or a gateway that stands in for the service that `search` names. */
      searchUrl: z
        .url({ protocol: /^https?$/ })
        .nullable()
        .default(null),
      /** Lets `web_fetch` reach loopback and private addresses: all of them, or the listed `HOST` or `HOST:PORT`. */
      allowPrivate: z.union([z.boolean(), z.array(z.string())]).default(false),
      timeoutSeconds: secondsSchema.default(30),
    })
    .prefault({}),
  debate: z
    .object({
      maxRounds: count.default(2),
      timeLimitSeconds: secondsSchema.default(300),
      models: z.record(z.string(), z.string()).default({}),
    })
    .prefault({}),
  /** Each entry is checked when it is used, so that a bad one does not make the file unreadable. */
  mcpServers: z.record(z.string(), z.unknown()).default({}),
  /** The key is the project's absolute path. These are kept out of the project, so that a clone can run nothing. */
  projects: z.record(z.string(), projectSchema).default({}),
});
export type Settings = z.infer<typeof settingsSchema>;

export function projectSettings(settings: Settings, project: string): ProjectSettings {
  return settings.projects[project] ?? projectSchema.parse({});
}

export function verifyCommandOf(settings: Settings, project: string): string | null {
  const own = projectSettings(settings, project).landing.verifyCommand;
  return (own === undefined ? settings.landing.verifyCommand : own)?.trim() || null;
}

export function whenAlreadyFailingOf(settings: Settings, project: string): WhenAlreadyFailing {
  return projectSettings(settings, project).landing.whenAlreadyFailing ?? settings.landing.whenAlreadyFailing;
}
