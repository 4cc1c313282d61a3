import { z } from 'zod';
import { agentSchema } from '../agents';
import { attachmentSchema } from '../attachments';
import type { Code } from '../problem';
import { changeSchema, type FileChange, fileChangeSchema } from './changes';
import { reviewTaskSchema } from './comments';
import type { Usage } from './messages';
import type { Checklist, Outside } from './outside';
import type { Recorded } from './record';
import { selectionSchema } from './selection';

export { type Change, changeSchema, type FileChange } from './changes';

export const endStateSchema = z.enum(['completed', 'failed', 'aborted', 'timed_out']);
export type RunState = 'queued' | 'running' | z.infer<typeof endStateSchema>;

/** What a command in the queue waits for. `limit` is the user's cap on commands. */
export const waitCauseSchema = z.enum(['memory', 'cores', 'limit']);
export type WaitCause = z.infer<typeof waitCauseSchema>;

export const WAIT_WORDS: Record<WaitCause, string> = {
  memory: 'Waiting for memory',
  cores: 'Waiting for a free core',
  limit: 'Waiting for other commands',
};

/** What confines a terminal. */
export const isolationSchema = z.object({
  kind: z.enum(['sandbox', 'container', 'shared-container', 'none']),
  network: z.boolean(),
  /** A sentence that says what confines the terminal, or why nothing does and how to change that. */
  detail: z.string(),
});
export type Isolation = z.infer<typeof isolationSchema>;

export const capturedSchema = changeSchema.extend({
  files: z.array(fileChangeSchema),
  /** Output that the project's ignore rules left out. */
  ignored: z.array(z.string()),
  /** Ignored files of the user's, such as `.env`, that the run changed or wrote its own of. They never land. */
  notLanded: z.array(z.string()).optional(),
  /** A tree of the small ignored files that the run generated. The run gets them back when it is resumed. */
  generated: z.string().optional(),
  /** The other files that the run generated or installed. A resumed run lacks them. */
  unsaved: z.array(z.string()).optional(),
  /** Runs whose work was in `base` before it had landed. */
  builtOn: z.array(z.string()),
  /** The files in which the change takes back work that the user has not committed. */
  takesBack: z.array(z.string()).optional(),
  /** Whether that check could not be made. `takesBack` then names the files in which work may be taken back. */
  isUnchecked: z.boolean().optional(),
  /** The branch that the project was on when `base` was taken. */
  branch: z.string().optional(),
});
export type Captured = z.infer<typeof capturedSchema>;

const verificationSchema = z.object({
  command: z.string(),
  /** Only `failed` is the change's fault. `already_failing` means that the command fails without the change too. */
  outcome: z.enum(['passed', 'failed', 'already_failing', 'could_not_run']),
  /** Why the command could not run. With `failed`, this tells a broken set-up or a hang from failing tests. */
  cause: z
    .enum(['not_found', 'set_up_failed', 'needs_set_up', 'timed_out', 'sandbox', 'stale', 'withheld', 'error'])
    .optional(),
  /** Sentences that say why the command did not pass, and what the user can do. */
  reason: z.string().optional(),
  /** A set-up command that would install what the change depends on. */
  proposedSetup: z.string().optional(),
  /** The user's ignored files whose absence made the command fail. */
  withheld: z.array(z.string()).optional(),
  /** The commands get no further without the change. */
  failsWithout: z.boolean().optional(),
  /** The same files have both passed and failed. `reason` says so, and `output` is that of the failure. */
  flaky: z.boolean().optional(),
  output: z.string(),
  /** The tree and the set-up command that verify ran with, which tell whether the result still holds. */
  tree: z.string().optional(),
  setup: z.string().nullable().optional(),
  /** The machine that verify ran on, unless that was this computer. */
  machine: z.string().optional(),
});
export type Verification = z.infer<typeof verificationSchema>;

/** What became of the files and hunks that the user last chose to land by themselves. */
const selectedSchema = selectionSchema.extend({
  state: z.enum(['landed', 'pending', 'conflict', 'verify_failed']),
  conflicts: z.array(z.string()).optional(),
  note: z.string().optional(),
  verification: verificationSchema.optional(),
});
export type Selected = z.infer<typeof selectedSchema>;

export const landingSchema = z.object({
  state: z.enum(['none', 'pending', 'landed', 'conflict', 'verify_failed', 'discarded', 'undone']),
  /** The files in conflict. */
  conflicts: z.array(z.string()).optional(),
  /** Why the work is held, or what the user should do next. */
  note: z.string().optional(),
  /** The user has chosen Land, and the work waits for the work that it built on. */
  approved: z.boolean().optional(),
  /** The work that this run built on was discarded or undone. */
  held: z.boolean().optional(),
  verification: verificationSchema.optional(),
  /** The work landed although the project's verify command did not pass it. Read this through `isUnverified`. */
  unverified: z.boolean().optional(),
  /** The other runs whose work was verified together with this run's, and the output if that did not pass. */
  together: z.object({ runIds: z.array(z.string()), output: z.string().optional() }).optional(),
  /** Why the work lands only when the user lands this one run, in any mode. */
  warning: z.string().optional(),
  /** The run's earlier work stays landed, and its latest work was discarded. */
  followUpDiscarded: z.boolean().optional(),
  /** The other fields never speak of this part, but of the work that has not landed. */
  selected: selectedSchema.optional(),
  /** The folder's trees just before and just after the landing. */
  applied: changeSchema.optional(),
  /** Whether the work landed in the project, and not in a parent's worktree. If absent, the parent's state tells. */
  inProject: z.boolean().optional(),
});
export type Landing = z.infer<typeof landingSchema>;

/** A place in the merge queue of a parent's worktree, or of the project. A lower ticket has waited longer. */
export const ticketSchema = z.object({ destination: z.string().nullable(), ticket: z.number() });

/** All that is fixed when a run is queued, so that editing an agent or a setting does not change it half-way. */
export const runSpecSchema = z.object({
  id: z.string(),
  /** This is null for a child of the main agent. */
  parentId: z.string().nullable(),
  turnId: z.string(),
  /** Runs that were asked for together share this id, and their reports arrive together. */
  batchId: z.string(),
  /** The task's own `id`. */
  taskId: z.string().nullable(),
  /** The runs that `forEach` or `attempts` made from one task share a group. */
  group: z
    .object({
      id: z.string(),
      kind: z.enum(['fan-out', 'attempts', 'judge']),
      label: z.string(),
      /** Whether these attempts were given models of their own. */
      isMixed: z.boolean().optional(),
    })
    .nullable(),
  /** The run's `forEach` item. */
  item: z.string().nullable(),
  /** The run's part in a strategy. Rounds count from 1, and are 0 outside a debate's exchanges. */
  role: z.object({ deliberationId: z.string(), name: z.string(), phase: z.string(), round: z.number() }).nullable(),
  depth: z.number(),
  goal: z.string(),
  context: z.string(),
  /** The files that come with the run's task, such as images. */
  attachments: z.array(attachmentSchema).optional(),
  agent: agentSchema,
  model: z.string(),
  /** The model or tier that the run's task or role named, if any. Older logs lack this field. */
  askedModel: z.string().nullable().optional(),
  tools: z.array(z.string()),
  /** The skills whose text the run starts with. */
  skills: z.array(z.string()).optional(),
  /** The ids of the runs that this run waits for. */
  after: z.array(z.string()),
  maxSteps: z.number(),
  timeoutSeconds: z.number(),
  outputSchema: z.record(z.string(), z.unknown()).nullable(),
  /** The only files that a sealed run can read. This is null for any other run. */
  sealedFiles: z.array(z.string()).nullable(),
  /** This is set for a run that "Review with an agent" started. It answers to the user, and reports to no agent. */
  reviews: reviewTaskSchema.optional(),
  /** The ways in which the run got less than was asked for, such as another model or no terminal. */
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
  commands: { command: string; exitCode: number | null; failedInPipe?: number; job?: number; isUnreported?: boolean }[];
  fetched: string[];
  /** The paths that the run's file tools wrote, which are known before its changes are captured. */
  written: string[];
}

/** A subagent, as folded from its events. */
export interface Run extends RunSpec {
  state: RunState;
  /** Why the run ended. This is set for every ended state but `completed`. */
  reason: string | null;
  code?: Code;
  /** Whether the run was told to stop, alone or with others. A stopped run that is active is saving its work. */
  stopped?: 'alone' | 'together';
  summary: string;
  queuedAt: number;
  /** There is one span for each time that the run was started. The last has no end while it runs. */
  spans: { start: number; end: number | null; machine?: string }[];
  /** The machine on which the run last worked, unless that was this computer. */
  machine?: string;
  usage: Usage;
  steps: number;
  /** The length of the run's own transcript, none of which its parent had to hold. */
  transcriptChars: number;
  /** This is null for a run that has no terminal, and is no outside agent's. */
  isolation: Isolation | null;
  /** This is set once an outside agent has started on the run. */
  outside?: Outside;
  checklist?: Checklist;
  /** What the run is doing now, such as "npm test" or "landing". */
  activity: string | null;
  /** The ids of the run's open calls that wait for its own subagents. */
  delegating?: string[];
  /** Whether the run's last reply called no tool, and nothing has come for it to read since. */
  hasAnswered?: boolean;
  /** What the user has written to the run, oldest first. */
  steers?: { seq: number; text: string; isRead: boolean }[];
  /** Whether the run's latest activity is the verify command. */
  verifying?: boolean;
  /** All the runs whose work is in that verify, if there are several. */
  convoy?: string[];
  /** This is set while the run waits in the merge queue. `place` counts from 1, among those that wait for one folder. */
  queue?: z.infer<typeof ticketSchema> & { place: number };
  /** This is set while a command of the run's waits for its turn on the machine. */
  waiting?: { command: string; cause: WaitCause; since: number };
  /** This says why the run waits for another machine, while it does. */
  machineWait?: string;
  /** How long the run's earlier commands waited. */
  waitedMs?: number;
  retry: { attempt: number; reason: string; until: number } | null;
  evidence: Evidence;
  change: Captured | null;
  /** The landing of `change`, which is only the run's latest work. */
  landing: Landing;
  /** The run's landings that have not been undone, oldest first. A run that was given more to do can have several. */
  landed: Recorded[];
  /** What Redo goes back to. This is set from when all of the run's work is undone until it has other work. */
  beforeUndo?: Pick<Run, 'change' | 'landing'>;
  /** This is set while the run works on a landing that went back to it. */
  returnedFor?: 'conflict' | 'verify';
  /** The runs below this one, at any depth, whose work waits to land and so is not part of this run's work. */
  unlandedBelow?: Pick<Run, 'id' | 'goal' | 'landing'>[];
  /** Those of `notes` that hold only until the run's work is next saved. */
  leftoverNotes?: string[];
  /** How often a landing has gone back to the run. */
  returned: { conflict: number; verify: number };
  /** The run's place among attempts, where 1 is the best, or null if it was not ranked. */
  rank: number | null;
  /** Whether the parent has the run's latest report. */
  delivered: boolean;
  /** Whether "Clear finished" has hidden the run from the panel. */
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

/** Returns a landing's warning and note as one text. */
export function noteOf({ warning, note }: Landing): string | undefined {
  return [warning, note].filter(Boolean).join(' ') || undefined;
}

/** Whether the work is held because verify could not tell good work from bad, which is not its author's fault. */
export function isUnjudged({ state, verification }: Landing): boolean {
  return state === 'verify_failed' && verification !== undefined && verification.outcome !== 'failed';
}

/** Whether verify holds finished work that might pass with other work. Of rival attempts, only the best counts. */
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

/** Whether the run's work would land in the project now. It goes to the parent's worktree while the parent runs. */
export function landsInProject({ parentId }: Run, runs: ReadonlyMap<string, Run>): boolean {
  return parentId === null || runs.get(parentId)?.state !== 'running';
}

/** Returns the files that a landed run wrote, or else its latest change's. A file that landed twice is listed twice. */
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
