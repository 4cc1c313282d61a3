import { z } from 'zod';
import { agentSchema } from '../agents';
import { attachmentSchema } from '../attachments';
import type { Code } from '../problem';
import { changeSchema, type FileChange, fileChangeSchema } from './changes';
import type { Usage } from './messages';
import type { Recorded } from './record';

export { type Change, changeSchema, type FileChange } from './changes';

export const endStateSchema = z.enum(['completed', 'failed', 'aborted', 'timed_out']);
export type RunState = 'queued' | 'running' | z.infer<typeof endStateSchema>;

/** What confines a terminal. */
export const isolationSchema = z.object({
  kind: z.enum(['sandbox', 'container', 'shared-container', 'none']),
  network: z.boolean(),
  /** A sentence on what is in force, or on why nothing is and how to get it. */
  detail: z.string(),
});
export type Isolation = z.infer<typeof isolationSchema>;

export const capturedSchema = changeSchema.extend({
  files: z.array(fileChangeSchema),
  /** Output that the project's ignore rules left out. */
  ignored: z.array(z.string()),
  /** Ignored files of the user's, such as `.env`, that the run changed or wrote its own of. They never land. */
  notLanded: z.array(z.string()).optional(),
  /** A tree of the small ignored files that the run generated, which it gets back when it is resumed. */
  generated: z.string().optional(),
  /** The rest of what it generated or installed, which a resumed run lacks. */
  unsaved: z.array(z.string()).optional(),
  /** Runs whose work was in `base` before it had landed. */
  builtOn: z.array(z.string()),
  /** The files in which it takes back work that the user has not committed. */
  takesBack: z.array(z.string()).optional(),
  /** That could not be checked, so `takesBack` names the files in which it may. */
  isUnchecked: z.boolean().optional(),
  /** The branch that the project was on when `base` was taken. */
  branch: z.string().optional(),
});
export type Captured = z.infer<typeof capturedSchema>;

export const verificationSchema = z.object({
  command: z.string(),
  /** Only `failed` is the change's fault. `already_failing` means that it fails without the change too. */
  outcome: z.enum(['passed', 'failed', 'already_failing', 'could_not_run']),
  /** Why it could not run. With `failed`, it tells a broken set-up or a hang from failing tests. */
  cause: z
    .enum(['not_found', 'set_up_failed', 'needs_set_up', 'timed_out', 'sandbox', 'stale', 'withheld', 'error'])
    .optional(),
  /** Sentences on why it did not pass, and on what the user can do. */
  reason: z.string().optional(),
  /** A set-up command that would install what the change depends on. */
  proposedSetup: z.string().optional(),
  /** The user's ignored files that it failed for want of. */
  withheld: z.array(z.string()).optional(),
  output: z.string(),
  /** The tree and the set-up command that it ran with, which tell whether the result still holds. */
  tree: z.string().optional(),
  setup: z.string().nullable().optional(),
});
export type Verification = z.infer<typeof verificationSchema>;

export const landingSchema = z.object({
  state: z.enum(['none', 'pending', 'landed', 'conflict', 'verify_failed', 'discarded', 'undone']),
  /** The files in conflict. */
  conflicts: z.array(z.string()).optional(),
  /** Why it is held, or what the user should do next. */
  note: z.string().optional(),
  /** The user has said Land, and it waits for the work that it built on. */
  approved: z.boolean().optional(),
  /** The work that it built on was discarded or undone. */
  held: z.boolean().optional(),
  verification: verificationSchema.optional(),
  /** It landed although the project's verify command did not pass it. Read it through `isUnverified`. */
  unverified: z.boolean().optional(),
  /** The other runs whose work was verified with it, and the output if that did not pass. */
  together: z.object({ runIds: z.array(z.string()), output: z.string().optional() }).optional(),
  /** Why it lands only when the user lands this one run, in any mode. */
  warning: z.string().optional(),
  /** Its earlier work stands, and its latest was discarded. */
  followUpDiscarded: z.boolean().optional(),
  /** The folder just before and just after it landed. */
  applied: changeSchema.optional(),
  /** Whether it landed in the project, and not in its parent's worktree. Where absent, the parent's state tells. */
  inProject: z.boolean().optional(),
});
export type Landing = z.infer<typeof landingSchema>;

/** All that is fixed when a run is queued, so that editing an agent or a setting does not change it half-way. */
export const runSpecSchema = z.object({
  id: z.string(),
  /** Null for a child of the main agent. */
  parentId: z.string().nullable(),
  turnId: z.string(),
  /** Runs that were asked for together share this, and their reports arrive together. */
  batchId: z.string(),
  /** The task's own `id`. */
  taskId: z.string().nullable(),
  /** Runs made from one task by `forEach` or `attempts`. */
  group: z.object({ id: z.string(), kind: z.enum(['fan-out', 'attempts', 'judge']), label: z.string() }).nullable(),
  /** Its `forEach` item. */
  item: z.string().nullable(),
  /** Its part in a strategy. Rounds count from 1, and are 0 outside a debate's exchanges. */
  role: z.object({ deliberationId: z.string(), name: z.string(), phase: z.string(), round: z.number() }).nullable(),
  depth: z.number(),
  goal: z.string(),
  context: z.string(),
  /** Files that come with its task, such as images. */
  attachments: z.array(attachmentSchema).optional(),
  agent: agentSchema,
  model: z.string(),
  /** The model or tier that its task or its role named, if any. Older logs lack it. */
  askedModel: z.string().nullable().optional(),
  tools: z.array(z.string()),
  /** The skills whose text it starts with. */
  skills: z.array(z.string()).optional(),
  /** Run ids. */
  after: z.array(z.string()),
  maxSteps: z.number(),
  timeoutSeconds: z.number(),
  outputSchema: z.record(z.string(), z.unknown()).nullable(),
  /** The only files that a sealed run can read. Null for any other run. */
  sealedFiles: z.array(z.string()).nullable(),
  /** Where it got less than was asked for, such as another model or no terminal. */
  notes: z.array(z.string()),
});
export type RunSpec = z.infer<typeof runSpecSchema>;

/** What the app saw a run do, whatever its summary says. */
export interface Evidence {
  toolCalls: number;
  /**
   * The exit code is null for a command that timed out, was stopped or goes on as a job. `failedInPipe` is the exit code
   * of a program that failed before the end of a pipe, which the command's own exit code does not show.
   */
  commands: { command: string; exitCode: number | null; failedInPipe?: number; job?: number }[];
  fetched: string[];
  /** Paths that its file tools wrote, known before its changes are captured. */
  written: string[];
}

/** A subagent, as folded from its events. */
export interface Run extends RunSpec {
  state: RunState;
  /** Set for every ended state but `completed`. */
  reason: string | null;
  code?: Code;
  /** Whether it was told to stop, by itself or together with others. While it is active, it is saving its work. */
  stopped?: 'alone' | 'together';
  summary: string;
  queuedAt: number;
  /** One for each time that it ran. The last has no end while it runs. */
  spans: { start: number; end: number | null }[];
  usage: Usage;
  steps: number;
  /** Characters of its own conversation, none of which its parent had to hold. */
  transcriptChars: number;
  /** Null for a run with no terminal. */
  isolation: Isolation | null;
  /** What it is doing now, such as "npm test" or "landing". */
  activity: string | null;
  /** Whether its latest activity is the verify command. */
  verifying?: boolean;
  retry: { attempt: number; reason: string; until: number } | null;
  evidence: Evidence;
  change: Captured | null;
  /** Of `change`, which is only its latest work. */
  landing: Landing;
  /** Its entries in the record that stand, oldest first. A run that was given more to do can have several. */
  landed: Recorded[];
  /** What Redo goes back to, from when all of its work is undone until it has other work. */
  beforeUndo?: Pick<Run, 'change' | 'landing'>;
  /** Set while it works on a landing that went back to it. */
  returnedFor?: 'conflict' | 'verify';
  /** The runs below it, at any depth, whose work waits to land and so is no part of its own. */
  unlandedBelow?: Pick<Run, 'id' | 'goal' | 'landing'>[];
  /** Those of its notes that hold only until its work is next saved. */
  leftoverNotes?: string[];
  /** How often a landing has gone back to it. */
  returned: { conflict: number; verify: number };
  /** Its place among attempts: 1 is the best. Null when it was not ranked. */
  rank: number | null;
  /** Whether its parent has its latest report. */
  delivered: boolean;
  /** Hidden from the panel by "Clear finished". */
  cleared: boolean;
}

export function isVerifying({ activity, verifying = false }: Run): boolean {
  return activity !== null && verifying;
}

/** Whether a result came from these commands. Older logs do not name the set-up command. */
export function ranWith(
  { command, setup }: Verification,
  commands: { command: string; setup: string | null } | null,
): boolean {
  return command === commands?.command && (setup === undefined || setup === commands.setup);
}

/** Older logs have no `unverified`, and show it only by a landing whose verification did not pass. */
export function isUnverified({ state, unverified, verification }: Landing): boolean {
  return state === 'landed' && (unverified ?? (verification !== undefined && verification.outcome !== 'passed'));
}

/** All that there is to say about a landing, beside its state. */
export function noteOf({ warning, note }: Landing): string | undefined {
  return [warning, note].filter(Boolean).join(' ') || undefined;
}

/** Whether it is held because verify could not tell good work from bad, which is no fault of its author's. */
export function isUnjudged({ state, verification }: Landing): boolean {
  return state === 'verify_failed' && verification !== undefined && verification.outcome !== 'failed';
}

/** Whether it is finished work that verify holds, and that other work could make pass. Attempts exclude each other. */
export function mayPassWithOthers({ state, group, landing, rank }: Run): boolean {
  return state === 'completed' && landing.state === 'verify_failed' && (group?.kind !== 'attempts' || rank === 1);
}

export function isActive(run: Run): boolean {
  return run.state === 'queued' || run.state === 'running';
}

/** Whether the run has work that is neither in its parent's folder nor given up. */
export function isUnlanded(run: Run): boolean {
  return ['pending', 'conflict', 'verify_failed'].includes(run.landing.state);
}

/** Whether the run has ended with work that waits for a decision. */
export function awaitsReview(run: Run): boolean {
  return isUnlanded(run) && !isActive(run);
}

/** Whether its work would land in the project now. It goes to its parent's worktree only while the parent is at work. */
export function landsInProject({ parentId }: Run, runs: ReadonlyMap<string, Run>): boolean {
  return parentId === null || runs.get(parentId)?.state !== 'running';
}

/** What the folder has of a run that has landed, and otherwise its latest work. A file that landed twice is listed twice. */
export function filesOfRun({ landing, landed, change }: Run): (FileChange & { entryId?: string })[] {
  if (landing.state !== 'landed') return change?.files ?? [];
  const inProject = landed.filter((entry) => entry.inProject);
  return (inProject.length > 0 ? inProject : landed).flatMap(({ id, files }) =>
    files.map((file) => ({ ...file, entryId: id })),
  );
}

export function landedInProject(run: Run): Recorded[] {
  return run.landed.filter(({ inProject }) => inProject);
}

export function isGivenUp(run: Run): boolean {
  return run.landing.state === 'discarded' || run.landing.state === 'undone';
}
