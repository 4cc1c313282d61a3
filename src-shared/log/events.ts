import { z } from 'zod';
import { attachmentSchema } from '../attachments';
import { CODES, FIXES } from '../problem';
import { branchEvents } from './branches';
import { changeSchema } from './changes';
import { commentEvents } from './comments';
import { commitEvents } from './commits';
import { event } from './event';
import { replySchema, usageSchema } from './messages';
import { outsideEvents } from './outside';
import { planEvents } from './plans';
import { pullRequestEvents } from './pull-requests';
import { entrySchema } from './record';
import {
  capturedSchema,
  endStateSchema,
  isolationSchema,
  landingSchema,
  runSpecSchema,
  ticketSchema,
  waitCauseSchema,
} from './runs';
import { tryoutEvents } from './tryouts';

export const strategySchema = z.enum(['chat', 'collaborate', 'debate', 'council']);
export type Strategy = z.infer<typeof strategySchema>;

/** What the app recorded about a tool call, beside the text that the model gets. */
const toolDetailSchema = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('command'),
    command: z.string(),
    exitCode: z.number().nullable(),
    failedInPipe: z.number().optional(),
    /** The background job as which the command goes on, if it does. */
    job: z.number().optional(),
    /** Whether an outside agent ran the command to its end, and did not say with which exit code. */
    isUnreported: z.boolean().optional(),
  }),
  z.object({ kind: z.literal('write'), path: z.string() }),
  z.object({ kind: z.literal('fetch'), url: z.string() }),
]);
export type ToolDetail = z.infer<typeof toolDetailSchema>;

const approvalSchema = z.object({
  id: z.string(),
  kind: z.enum(['change', 'command', 'leave-sandbox', 'mcp', 'subagent-terminal']),
  /** The path, command or tool in question. */
  subject: z.string(),
  /** For a terminal for subagents, why it may have no sandbox, if that is why the user is asked. */
  reason: z.string().optional(),
  /** For a change, the text that is removed and the text that replaces it. */
  preview: z.object({ before: z.string(), after: z.string() }).optional(),
  /** What "always" would allow: a command prefix, a tool's name or `write`. With null, only "once" is offered. */
  scope: z.string().nullable(),
});
export type Approval = z.infer<typeof approvalSchema>;

export const answerSchema = z.enum(['once', 'conversation', 'project', 'no']);
export type Answer = z.infer<typeof answerSchema>;

/** A file on its way to becoming an attachment. `data` is base64. */
export const uploadSchema = z.object({ name: z.string().min(1).max(500), data: z.string() });
export type Upload = z.infer<typeof uploadSchema>;

/** What a worktree is made from. */
const startSchema = z.object({
  /** The tree that the run's change is measured against. */
  base: z.string(),
  /** The tree that is checked out, which is `base` plus the run's earlier work. */
  tree: z.string(),
  builtOn: z.array(z.string()),
  /** The files of `tree` that are in conflict. */
  conflicts: z.array(z.string()),
  /** The branch that the project was on when `base` was taken. */
  branch: z.string().optional(),
  /** The commit that the project was on, which shows what in `base` was uncommitted. */
  head: z.string().optional(),
  /** `base` without what the set-up command wrote. */
  beforeSetUp: z.string().optional(),
});
export type Start = z.infer<typeof startSchema>;

const code = z.enum(CODES).optional();
const problemSchema = z.object({ message: z.string(), fix: z.enum(FIXES).optional(), code });
/** Null stands for the main agent. */
const anyRun = z.string().nullable();
const subagent = z.string();
/** The runs whose reports a message holds. The same event records their delivery, so no report arrives twice. */
const delivers = z.array(z.string()).optional();

export const eventBodySchema = z.discriminatedUnion('type', [
  /** `replaces` takes that turn, and all after it, out of the main agent's history. */
  event('turn_started', {
    turnId: z.string(),
    strategy: strategySchema,
    replaces: z.string().optional(),
    /** The members of a council, where the user chose them. */
    agents: z.array(z.string()).optional(),
    /** The name of the MCP client that is in the main agent's place, through `muster mcp`. */
    caller: z.string().optional(),
  }),
  /** The main agent sets to work, for a message of the user's, for reports, or on `/compact`. */
  event('main_started', { compacting: z.boolean().optional() }),
  event('main_ended', { outcome: z.enum(['answered', 'failed', 'stopped']), problem: problemSchema.optional() }),
  /** Text for a model to read. A `notice` waits for the next step, and any other origin starts a step. */
  event('message', {
    runId: anyRun,
    origin: z.enum(['user', 'parent', 'reports', 'app', 'notice']),
    text: z.string(),
    /** For a `/command` or for comments on lines, the prompt that the model reads in place of `text`. */
    expansion: z.string().optional(),
    /** Marks the notices that the program looks for again. */
    topic: z.enum(['handed_over', 'instructions', 'jobs_gone', 'built_in_task', 'steered', 'committed']).optional(),
    attachments: z.array(attachmentSchema).optional(),
    /** The ids of the comments on lines that this message sends. */
    comments: z.array(z.string()).optional(),
    delivers,
  }),
  /** `saw` is the `seq` of the last event in the request. Messages after it came while the model was writing. */
  event('reply', {
    runId: anyRun,
    reply: replySchema,
    saw: z.number(),
    contextWindow: z.number(),
    /** Marks an outside agent's reply. The results of its calls may come after later replies. */
    outside: z.boolean().optional(),
    /** How many tokens an outside agent says that its context holds, which `usage` does not tell. */
    contextUsed: z.number().optional(),
  }),
  /** A model call was paid for, but nothing of its reply is kept. */
  event('charged', { runId: anyRun, usage: usageSchema }),
  event('retrying', { runId: anyRun, attempt: z.number(), reason: z.string(), until: z.number() }),
  event('tool_started', { runId: anyRun, callId: z.string(), name: z.string(), subject: z.string() }),
  event('tool_ended', {
    runId: anyRun,
    callId: z.string(),
    name: z.string(),
    text: z.string(),
    isError: z.boolean(),
    detail: toolDetailSchema.optional(),
    /** Why the call ended early, where that is no failure of its own. Read this through `cutShortBy`. */
    code,
    /** Whether recovery wrote this result, because Muster closed during the call. */
    interrupted: z.boolean().optional(),
    /** The limit for which the call was refused, as the user reads it. */
    overLimit: z.string().optional(),
    /** The id of the whole output, if `text` was cut. */
    outputId: z.string().optional(),
    /** The images in the result. */
    attachments: z.array(attachmentSchema).optional(),
    delivers,
  }),
  /** A command has been waiting for its turn on the machine from the time `since`. A very short wait is not logged. */
  event('command_waiting', { runId: subagent, command: z.string(), cause: waitCauseSchema, since: z.number() }),
  /** That wait is over, because the command starts or was stopped. */
  event('command_waited', { runId: subagent, ms: z.number() }),
  /** The run waits for another machine, as for a pod or a connection. With a `cause` of null, that wait is over. */
  event('machine_waiting', { runId: subagent, cause: z.string().nullable() }),
  /** The files of the run's work that cannot be fetched from its machine just now. A long list is cut short. */
  event('files_refused', { runId: subagent, paths: z.array(z.string()) }),
  /** A background job ended by itself. */
  event('job_ended', {
    runId: anyRun,
    job: z.number(),
    exitCode: z.number().nullable(),
    failedInPipe: z.number().optional(),
  }),
  /** From here on the model reads `summary` in place of the events up to `upTo`. With `shed` there is no summary. */
  event('compacted', {
    runId: anyRun,
    summary: z.string(),
    upTo: z.number(),
    /** Whether the summary covers the first message too. Without this, it begins at the second. */
    coversFirst: z.boolean().optional(),
    /** The events whose images the model no longer sees. With `outputId`, their text is moved to that output too. */
    shed: z.array(z.object({ seq: z.number(), outputId: z.string().optional() })).optional(),
    usage: usageSchema,
    /** About how much of the context is in use afterwards. */
    tokens: z.number().optional(),
  }),
  /** Only the user sees a warning. A warning with `unreadable` stands in for an event that cannot be read. */
  event('warning', {
    runId: anyRun,
    problem: problemSchema,
    unreadable: z.boolean().optional(),
    /** Only older logs have this field. They have no `leftovers` event to say that a run's worktree was kept. */
    keptWorktree: z.boolean().optional(),
  }),
  event('approval_asked', { approval: approvalSchema }),
  /** With `code`, the question closed before the user answered it, and `answer` is `no`. */
  event('approval_answered', { approvalId: z.string(), answer: answerSchema, code }),
  event('run_queued', { runId: subagent, spec: runSpecSchema }),
  /** `report` is false when the run resumes only to get its work landed. Its parent then gets only a notice. */
  event('run_resumed', { runId: subagent, report: z.boolean() }),
  event('run_started', {
    runId: subagent,
    isolation: isolationSchema.nullable(),
    /** This is set when the run goes on with another model than it had. */
    model: z.string().optional(),
    /** The machine that has the run's workspace, unless that is this computer. */
    machine: z.string().optional(),
  }),
  /** These runs do no more work, and end once their files are saved. `target` is the run that the Stop named. */
  event('runs_stopped', { runIds: z.array(z.string()), target: z.string().optional() }),
  event('run_activity', {
    runId: subagent,
    activity: z.string().nullable(),
    verifying: z.boolean().optional(),
    convoy: z.array(z.string()).optional(),
    queue: ticketSchema.optional(),
  }),
  /** Records which worktree a run holds, so that the run's files can be saved after a crash. */
  event('worktree_taken', { runId: subagent, worktreeId: z.string(), start: startSchema }),
  /** Saves the merge that a landing sent back, as far as it is resolved. It can be resumed, but never landed. */
  event('rework_saved', { runId: subagent, start: startSchema }),
  /** Records what a run has left beside its change. The notes replace those of the run's previous such event. */
  event('leftovers', {
    runId: subagent,
    /** The files of the run's own `.git`, with its stash and branches, and the user's commit that it began from. */
    repository: z.object({ tree: z.string(), head: z.string().optional() }).optional(),
    /** A worktree that is kept because it could not be captured, or that has now been released. */
    worktree: z.object({ id: z.string(), state: z.enum(['unsaved', 'too_large', 'released']) }).optional(),
    /** The user has dropped the run's change and its `.git`, to free their space. */
    isDropped: z.boolean().optional(),
    /** The run's `.git` holds work that is in no change, such as a stash or a side branch. */
    hasLeftWork: z.boolean().optional(),
    notes: z.array(z.string()),
  }),
  event('run_captured', { runId: subagent, change: capturedSchema }),
  event('run_ended', {
    runId: subagent,
    state: endStateSchema,
    reason: z.string().nullable(),
    code,
    summary: z.string(),
    /** How much of its time limit the run has used. */
    clockMs: z.number().optional(),
    /** After a crash, when the run was last seen at work. */
    lastSeenAt: z.number().optional(),
  }),
  /** `change` replaces the run's own change, when an undo merges work that landed in parts into one change. */
  event('landing_changed', { runId: subagent, landing: landingSchema, change: capturedSchema.optional() }),
  /** Records one all-or-nothing write to a folder. Whatever Muster says a folder holds is read from these events. */
  event('applied', { entries: z.array(entrySchema) }),
  event('landing_returned', { runId: subagent, cause: z.enum(['conflict', 'verify']) }),
  /** `ranking` holds run ids, best first. */
  event('attempts_ranked', { groupId: z.string(), ranking: z.array(z.string()) }),
  event('runs_cleared', { runIds: z.array(z.string()) }),
  /** One tool call of the main agent changed the project. This event follows that call's entry. */
  event('project_edited', {
    turnId: z.string(),
    change: changeSchema,
    paths: z.array(z.string()),
    /** Those of `paths` that the call removed. */
    deleted: z.array(z.string()).optional(),
  }),
  /** Nothing of the turn is left in the project. */
  event('turn_undone', { turnId: z.string() }),
  /** This event comes again, with the same id, when a role is retried. */
  event('deliberation_started', {
    deliberationId: z.string(),
    strategy: strategySchema,
    question: z.string(),
    /** The members of a council, where they were named. */
    agents: z.array(z.string()).optional(),
  }),
  /** The user's own point, for a debate's next round. */
  event('point_added', { deliberationId: z.string(), text: z.string() }),
  /** `missing` makes the answer partial. `note` says why the deliberation ended early. */
  event('deliberation_ended', {
    deliberationId: z.string(),
    answer: z.string(),
    missing: z.array(z.object({ role: z.string(), runId: z.string(), reason: z.string() })),
    /** This is also set when no role is missing, but a phase never began. */
    partial: z.boolean().optional(),
    note: z.string().nullable(),
    code,
  }),
  ...branchEvents,
  ...commentEvents,
  ...commitEvents,
  ...outsideEvents,
  ...planEvents,
  ...pullRequestEvents,
  ...tryoutEvents,
]);

export type EventBody = z.infer<typeof eventBodySchema>;
/** `seq` rises through the whole log. `at` is in milliseconds since 1970. */
export type LogEvent = EventBody & { seq: number; at: number };
export type EventOf<Type extends EventBody['type']> = Extract<LogEvent, { type: Type }>;

/** Text that is still arriving, and is not logged. The new value is `old.slice(0, offset) + text`. */
export interface Delta {
  runId: string | null;
  kind: 'text' | 'thinking' | 'terminal';
  offset: number;
  text: string;
}

/** Returns an event as the window and `--json` get it, without the model library's own copy of a reply. */
export function publicEvent(event: LogEvent): LogEvent {
  return event.type === 'reply' ? { ...event, reply: { ...event.reply, native: undefined } } : event;
}
