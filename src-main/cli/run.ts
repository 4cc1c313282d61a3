import { isPartial } from '../../src-shared/log/deliberations';
import type { LogEvent } from '../../src-shared/log/events';
import { foldRuns } from '../../src-shared/log/fold-runs';
import { onMachine } from '../../src-shared/log/machine-words';
import { agentTitle, knownCostOf } from '../../src-shared/log/outside-words';
import { pathsOf } from '../../src-shared/log/record';
import { ownModelOf, runName } from '../../src-shared/log/run-names';
import { filesOfRun, isActive, isUnverified, noteOf, type Run, WAIT_WORDS } from '../../src-shared/log/runs';
import { LOCAL } from '../../src-shared/settings/machines';
import { listSome, oneLine } from '../../src-shared/text';
import type { Door } from '../commands/door';
import { abortable } from '../common/abortable';
import type { RunCommand } from './arguments';
import { type Console, EXIT, printable } from './console';
import { type PipedInput, promptOf } from './piped-input';
import { conversationFor } from './run-conversation';
import { describeHeld, partFields, queueProgress, verifyFields } from './verify-results';
import { describeWaitingPlan } from './waiting-plan';

const STILL_SAVING = 'Stopped before all files were saved. They are kept, and Muster saves them when it next starts.';

/** Carries out `muster run`, which is one turn with all its subagents. */
export async function run(door: Door, command: RunCommand, console: Console, input?: PipedInput): Promise<number> {
  const text = await promptOf(command.words, input, console).catch((error: unknown) => {
    if (!console.signal.aborted) throw error;
    return '';
  });
  const conversationId = await conversationFor(door, command, text, console);
  if (conversationId === null) return EXIT.interrupted;
  const earlier = await door.call('conversation.summary', { conversationId });
  const known = new Map(earlier.runs.map((each) => [each.id, each]));
  const events: LogEvent[] = [];
  using _listening = door.subscribe((push) => {
    for (const event of push.type === 'frame' ? push.events : []) {
      events.push(event);
      if (command.json) console.out(`${JSON.stringify(event)}\n`);
      const line = progressOf(known, event, command.json);
      if (line) console.err(`${printable(line)}\n`);
      foldRuns(known, [], event);
    }
  });
  await door.call('conversation.follow', { conversationId });

  const turn = async (): Promise<void> => {
    if (console.signal.aborted) return;
    const message = { conversationId, text, strategy: command.strategy, unattended: true };
    await door.call('conversation.send', message).catch((error: unknown) => {
      if (!console.signal.aborted) throw error;
    });
    await door.call('conversation.idle', { conversationId });
  };
  await abortable(turn(), console.overdue).catch((error: unknown) => {
    if (!console.overdue.aborted) throw error;
    console.err(`muster: ${STILL_SAVING}\n`);
  });

  const ids = new Set(
    events.flatMap((event) => (event.type === 'run_queued' || event.type === 'run_resumed' ? [event.runId] : [])),
  );
  const { runs: all, fault } = await door.call('conversation.summary', { conversationId });
  const byId = new Map(all.map((each) => [each.id, each]));
  const runs = [...ids].flatMap((id) => byId.get(id) ?? []).map(asStopped);
  const { answer, failed } = outcomeOf(events);
  const degraded = events.some((event) => event.type === 'deliberation_ended' && isPartial(event));
  if (command.json) console.out(`${JSON.stringify({ type: 'result', answer, degraded, runs: runs.map(summaryOf) })}\n`);
  else {
    if (answer) console.out(`${printable(answer)}\n`);
    for (const { id, landing } of runs)
      if (landing.state === 'pending')
        console.err(
          printable(`${landing.warning ? `${landing.warning}\n` : ''}Waiting for review: muster land ${id}\n`),
        );
    for (const text of describeHeld(runs)) console.err(`${printable(text)}\n`);
  }
  const plan = events.findLast((event) => event.type === 'plan_proposed');
  if (plan) console.err(`${printable(describeWaitingPlan(plan))}\n`);
  if (fault) console.err(`muster: ${fault.message}\n`);
  if (console.signal.aborted) return EXIT.interrupted;
  return failed || plan || fault ? EXIT.failed : EXIT.ok;
}

/** Reports a run that is still saving its files as aborted. It does no more work, and recovery will abort it. */
function asStopped(run: Run): Run {
  return isActive(run) ? { ...run, state: 'aborted', reason: STILL_SAVING } : run;
}

function outcomeOf(events: readonly LogEvent[]): { answer: string; failed: boolean } {
  let answer = '';
  let deliberated = '';
  let failed = true;
  for (const event of events) {
    if (event.type === 'reply' && event.runId === null && event.reply.toolCalls.length === 0) answer = event.reply.text;
    if (event.type === 'main_ended') failed = event.outcome !== 'answered';
    if (event.type === 'deliberation_ended') [deliberated, answer, failed] = [event.answer, '', event.answer === ''];
  }
  // The main agent is told not to repeat a strategy's answer, so what it says afterwards only adds to that.
  return { answer: [deliberated, answer].filter(Boolean).join('\n\n'), failed };
}

function summaryOf(run: Run): object {
  const { id, parentId, agent, goal, state, reason, summary, change, landing, usage } = run;
  const files = pathsOf(filesOfRun(run));
  const { inputTokens, outputTokens, cachedTokens } = usage;
  return {
    id,
    parentId,
    agent: agent.name,
    goal,
    state,
    reason,
    summary,
    files,
    landing: landing.state,
    note: noteOf(landing),
    ...verifyFields(landing),
    ...partFields(run),
    notLanded: change?.notLanded?.length ? change.notLanded : undefined,
    model: run.outside ? run.model : (ownModelOf(run) ?? undefined),
    machine: run.machine,
    machines: machinesOf(run),
    outside: run.outside,
    checklist: run.checklist,
    usage: { inputTokens, outputTokens, cachedTokens, costUsd: knownCostOf(run) },
  };
}

/** Returns the machine of each start, for a run that was started on more than one. */
function machinesOf({ spans }: Run): string[] | undefined {
  const names = spans.map(({ machine }) => machine ?? LOCAL);
  return new Set(names).size > 1 ? names : undefined;
}

/** Returns an event's line of progress, if any. With `--json` the events are printed, so only a failure has one. */
function progressOf(runs: ReadonlyMap<string, Run>, event: LogEvent, json: boolean): string | undefined {
  if (event.type === 'main_ended') return event.problem && `muster: ${event.problem.message}`;
  if (json) return undefined;
  const label = (id: string): string => `${id} ${runs.get(id)?.agent.name}`;
  switch (event.type) {
    case 'run_started': {
      const unconfined = event.isolation?.kind === 'none' ? `\n${event.isolation.detail}` : '';
      const run = runs.get(event.runId);
      return `${label(event.runId)} started${onMachine(event.machine)}: ${run ? runName(run, 70) : ''}${unconfined}`;
    }
    case 'outside_started': {
      const who = event.runId === null ? 'The main agent is' : `${label(event.runId)} is done by`;
      return [`${who} ${agentTitle(event.outside)}.`, ...event.outside.limits].join('\n');
    }
    case 'run_activity':
      return queueProgress(runs, event, label(event.runId));
    case 'command_waiting':
      return `${label(event.runId)} ${WAIT_WORDS[event.cause].toLowerCase()}: ${oneLine(event.command, 70)}`;
    case 'machine_waiting':
      return event.cause === null ? undefined : `${label(event.runId)}: ${event.cause}`;
    case 'run_ended':
      return `${label(event.runId)} ${event.state}${event.reason ? `: ${event.reason}` : ''}`;
    case 'landing_changed': {
      const { state, verification } = event.landing;
      const note = noteOf(event.landing);
      const passed = verification?.outcome === 'passed' ? `, verify passed${onMachine(verification.machine)}` : '';
      return `${label(event.runId)} ${state}${isUnverified(event.landing) ? ', unverified' : passed}${note ? `: ${note}` : ''}`;
    }
    case 'run_captured':
      return event.change.notLanded?.length
        ? `${label(event.runId)} changed ${listSome(event.change.notLanded)}, which git ignores. That does not land.`
        : undefined;
    case 'compacted':
      return event.runId === null && !event.shed ? 'Earlier messages were summed up.' : undefined;
    case 'warning':
      return event.problem.message;
    case 'deliberation_ended':
      return [
        ...event.missing.map(({ role, reason }) => `The answer is partial: ${role} is missing. ${reason}`),
        event.note ?? '',
      ]
        .join('\n')
        .trim();
    default:
      return undefined;
  }
}
