import { oneLine } from '../text';
import type { EventOf, LogEvent, ToolDetail } from './events';
import { foldRecord } from './fold-record';
import { landingAsLogged, landingOfCapture } from './landing-states';
import { numberPlaces } from './merge-queue';
import { addUsage, NO_USAGE } from './messages';
import { landingsOf, type Ledger } from './record';
import { type Evidence, isUnlanded, type Run, type RunSpec } from './runs';

/**
 * Applies one event to a conversation's runs, and returns the record after it. The engine, the window and the command
 * line all use this. A run that changes is replaced and never mutated, so the window can compare runs by identity.
 */
export function foldRuns(runs: Map<string, Run>, before: Ledger, event: LogEvent): Ledger {
  const update = (id: string, change: (run: Run) => Partial<Run> | null): void => {
    const run = runs.get(id);
    const changed = run && change(run);
    if (!changed) return;
    // Any other activity ends a wait in the merge queue.
    const next = { ...run, ...(run.queue && 'activity' in changed && { queue: undefined }), ...changed };
    runs.set(id, next);
    if (next.queue !== run.queue) numberPlaces(runs);
  };

  const record = foldRecord(before, event, runs);
  const touched = record === before ? [] : record.filter((entry, at) => entry !== before[at]);
  for (const id of new Set(touched.flatMap(({ runId }) => runId ?? [])))
    update(id, () => ({ landed: landingsOf(record, id) }));

  if (event.type === 'run_queued') runs.set(event.runId, newRun(event.spec, event.at));
  else if (event.type === 'runs_cleared') for (const id of event.runIds) update(id, () => ({ cleared: true }));
  else if (event.type === 'runs_stopped')
    for (const id of event.runIds) update(id, () => ({ stopped: id === event.target ? 'alone' : 'together' }));
  else if (event.type === 'attempts_ranked') event.ranking.forEach((id, i) => update(id, () => ({ rank: i + 1 })));
  else if ('runId' in event && event.runId !== null) update(event.runId, (run) => changeOf(run, event));

  if (event.type === 'run_captured' || event.type === 'landing_changed') tellAncestors(runs, event.runId);
  if ('delivers' in event) for (const id of event.delivers ?? []) update(id, () => ({ delivered: true }));
  return record;
}

function tellAncestors(runs: Map<string, Run>, id: string): void {
  const run = runs.get(id);
  if (!run) return;
  const own = isUnlanded(run) ? [{ id, goal: run.goal, landing: run.landing }] : [];
  for (let above = runs.get(run.parentId ?? ''); above; above = runs.get(above.parentId ?? '')) {
    const others = above.unlandedBelow?.filter((other) => other.id !== id) ?? [];
    runs.set(above.id, { ...above, unlandedBelow: [...others, ...own] });
  }
}

function newRun(spec: RunSpec, queuedAt: number): Run {
  return {
    ...spec,
    state: 'queued',
    reason: null,
    summary: '',
    queuedAt,
    spans: [],
    usage: NO_USAGE,
    steps: 0,
    transcriptChars: 0,
    isolation: null,
    activity: null,
    retry: null,
    evidence: { toolCalls: 0, commands: [], fetched: [], written: [] },
    change: null,
    landing: { state: 'none' },
    landed: [],
    returned: { conflict: 0, verify: 0 },
    rank: null,
    // A role answers to its strategy, which hands its parent one answer in place of the reports.
    delivered: spec.role !== null || spec.reviews !== undefined,
    cleared: false,
  };
}

function changeOf(run: Run, event: LogEvent): Partial<Run> | null {
  switch (event.type) {
    case 'run_resumed':
      return {
        state: 'queued',
        reason: null,
        code: undefined,
        activity: null,
        stopped: undefined,
        cleared: false,
        delivered: run.delivered && (!event.report || run.role !== null || run.reviews !== undefined),
      };
    case 'run_started':
      return {
        state: 'running',
        model: event.model ?? run.model,
        isolation: event.isolation,
        ...(event.model && { outside: undefined, checklist: undefined }),
        machine: event.machine,
        // A run that moves to another machine starts again without having ended.
        spans: [
          ...run.spans.map((span) => ({ ...span, end: span.end ?? event.at })),
          { start: event.at, end: null, ...(event.machine && { machine: event.machine }) },
        ],
      };
    case 'run_activity':
      return {
        activity: event.activity,
        verifying: event.verifying,
        convoy: event.convoy,
        queue: event.queue && { ...event.queue, place: 0 },
      };
    case 'outside_started':
      return { outside: event.outside };
    case 'checklist_changed':
      return { checklist: event.checklist };
    case 'retrying':
      return { retry: { attempt: event.attempt, reason: event.reason, until: event.until } };
    case 'message':
      if (event.origin === 'notice') return null;
      if (event.origin !== 'user') return run.hasAnswered ? { hasAnswered: undefined } : null;
      return {
        hasAnswered: undefined,
        steers: [...(run.steers ?? []), { seq: event.seq, text: event.text, isRead: false }],
      };
    case 'reply':
      return {
        hasAnswered: event.reply.toolCalls.length === 0,
        steers: run.steers?.map((steer) => ({ ...steer, isRead: steer.seq <= event.saw })),
        usage: addUsage(run.usage, event.reply.usage),
        steps: run.steps + 1,
        retry: null,
        transcriptChars: run.transcriptChars + event.reply.text.length + JSON.stringify(event.reply.toolCalls).length,
      };
    case 'charged':
    case 'compacted':
      return { usage: addUsage(run.usage, event.usage) };
    case 'tool_started':
      return {
        activity: activityOf(event),
        ...(waitsForChildren(event) && { delegating: [...(run.delegating ?? []), event.callId] }),
        verifying: undefined,
        evidence: { ...run.evidence, toolCalls: run.evidence.toolCalls + 1 },
      };
    case 'tool_ended':
      return {
        activity: null,
        delegating: run.delegating?.filter((callId) => callId !== event.callId),
        evidence: withDetail(run.evidence, event.detail),
        transcriptChars: run.transcriptChars + event.text.length,
      };
    case 'command_waiting':
      return { waiting: { command: event.command, cause: event.cause, since: event.since } };
    case 'machine_waiting':
      return { machineWait: event.cause ?? undefined };
    case 'command_waited':
      return { waiting: undefined, waitedMs: (run.waitedMs ?? 0) + event.ms };
    case 'job_ended':
      return { evidence: withJobEnded(run.evidence, event) };
    case 'warning':
      return run.notes.includes(event.problem.message) ? null : { notes: [...run.notes, event.problem.message] };
    case 'leftovers': {
      const lasting = run.notes.filter((note) => !run.leftoverNotes?.includes(note));
      const change = event.isDropped && run.change ? { ...run.change, files: [], generated: undefined } : run.change;
      return { notes: [...lasting, ...event.notes], leftoverNotes: event.notes, change };
    }
    case 'run_captured':
      return { change: event.change, landing: landingOfCapture(run, event.change), beforeUndo: undefined };
    case 'landing_changed':
      return {
        landing: landingAsLogged(run, event.landing),
        change: event.change ?? run.change,
        beforeUndo: beforeUndoAfter(run, event),
        activity: null,
      };
    case 'landing_returned':
      return {
        returned: { ...run.returned, [event.cause]: run.returned[event.cause] + 1 },
        returnedFor: event.cause,
      };
    case 'run_ended':
      return {
        state: event.state,
        reason: event.reason,
        code: event.code,
        summary: event.summary,
        returnedFor: undefined,
        hasAnswered: undefined,
        delegating: undefined,
        waiting: undefined,
        machineWait: undefined,
        activity: null,
        retry: null,
        spans: run.spans.map((span) => ({ ...span, end: span.end ?? event.lastSeenAt ?? event.at })),
      };
    default:
      return null;
  }
}

function waitsForChildren({ name, subject }: EventOf<'tool_started'>): boolean {
  return name === 'subagent' || (name === 'subagent_control' && (subject === 'wait' || subject === 'resume'));
}

function activityOf(call: EventOf<'tool_started'>): string {
  const { name, subject } = call;
  if (waitsForChildren(call)) return 'Waiting for its subagents';
  if (name === 'subagent_control') return oneLine(`Managing its subagents: ${subject}`, 120);
  return oneLine(name === 'terminal' || name === 'agent_tool' ? subject : `${name} ${subject}`, 120);
}

function beforeUndoAfter(
  { change, landing, landed, beforeUndo }: Run,
  event: EventOf<'landing_changed'>,
): Run['beforeUndo'] {
  if (landed.length > 0) return undefined;
  return event.landing.state === 'undone' && landing.state !== 'undone' ? { change, landing } : beforeUndo;
}

function withDetail(evidence: Evidence, detail: ToolDetail | undefined): Evidence {
  switch (detail?.kind) {
    case 'command': {
      const { kind: _kind, ...command } = detail;
      return { ...evidence, commands: [...evidence.commands, command] };
    }
    case 'write':
      return { ...evidence, written: [...new Set([...evidence.written, detail.path])] };
    case 'fetch':
      return { ...evidence, fetched: [...evidence.fetched, detail.url] };
    case undefined:
      return evidence;
  }
}

/** A resumed run numbers its jobs from 1 again, so the latest command with the number is the job. */
function withJobEnded(evidence: Evidence, { job, exitCode, failedInPipe }: EventOf<'job_ended'>): Evidence {
  const at = evidence.commands.findLastIndex((command) => command.job === job);
  const commands = evidence.commands.map((each, index) => (index === at ? { ...each, exitCode, failedInPipe } : each));
  return { ...evidence, commands };
}
