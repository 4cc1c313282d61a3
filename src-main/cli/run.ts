import { isBusy } from '../../src-shared/conversations';
import { isPartial } from '../../src-shared/log/deliberations';
import { type LogEvent, publicEvent } from '../../src-shared/log/events';
import { pathsOf } from '../../src-shared/log/record';
import { filesOfRun, isActive, isUnverified, noteOf, type Run } from '../../src-shared/log/runs';
import { listSome, oneLine } from '../../src-shared/text';
import { abortable } from '../common/abortable';
import type { Conversation } from '../orchestrator/conversation/conversation';
import type { Engine } from '../orchestrator/engine';
import { requireFolder } from '../orchestrator/projects/require-folder';
import { startTurn } from '../strategies/turn';
import type { RunCommand } from './arguments';
import { type Console, EXIT, printable } from './console';
import { type PipedInput, promptOf } from './piped-input';
import { describeHeld, verifyFields } from './verify-results';

const STILL_SAVING = 'Stopped before all files were saved. They are kept, and Muster saves them when it next starts.';

/** `muster run`: one turn, with all its subagents. */
export async function run(engine: Engine, command: RunCommand, console: Console, input?: PipedInput): Promise<number> {
  const text = await promptOf(command.words, input, console).catch((error: unknown) => {
    if (!console.signal.aborted) throw error;
    return '';
  });
  const conversation = conversationFor(engine, command);
  const { journal } = conversation;
  const events: LogEvent[] = [];
  using _listening = journal.listen((event) => {
    events.push(event);
    if (command.json) console.out(`${JSON.stringify(publicEvent(event))}\n`);
    const line = progressOf(conversation, event, command.json);
    if (line) console.err(`${printable(line)}\n`);
  });

  const turn = async (): Promise<void> => {
    if (console.signal.aborted) return;
    await startTurn(conversation, { text, strategy: command.strategy }).catch((error: unknown) => {
      if (!console.signal.aborted) throw error;
    });
    await conversation.idle();
  };
  await abortable(turn(), console.overdue).catch((error: unknown) => {
    if (!console.overdue.aborted) throw error;
    console.err(`muster: ${STILL_SAVING}\n`);
  });

  const ids = new Set(
    events.flatMap((event) => (event.type === 'run_queued' || event.type === 'run_resumed' ? [event.runId] : [])),
  );
  const runs = [...ids].map((id) => asStopped(journal.run(id)));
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
  if (journal.fault) console.err(`muster: ${journal.fault.message}\n`);
  if (console.signal.aborted) return EXIT.interrupted;
  return failed || journal.fault ? EXIT.failed : EXIT.ok;
}

/** A run that is still saving its files when the result is due does no more work, and recovery will end it so. */
function asStopped(run: Run): Run {
  return isActive(run) ? { ...run, state: 'aborted', reason: STILL_SAVING } : run;
}

function conversationFor(engine: Engine, command: RunCommand): Conversation {
  const { log, settings, models } = engine.services;
  const project = requireFolder(command.cwd);
  if (command.model) models.describe(command.model);
  const latest = command.continue
    ? log.conversations().find((entry) => entry.project === project && entry.title)
    : undefined;
  const conversation = latest ? engine.conversation(latest.id) : engine.create(project);
  // Rights are never carried over from an earlier command: without the flag, the settings decide.
  const mode = command.mode ?? (latest?.mode === 'read-only' ? latest.mode : settings.current().mode);
  if (!isBusy(conversation.info())) {
    conversation.update({ mode, model: command.model ?? conversation.info().model });
  }
  return conversation;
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
  const { inputTokens, outputTokens, cachedTokens, costUsd } = usage;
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
    notLanded: change?.notLanded?.length ? change.notLanded : undefined,
    usage: { inputTokens, outputTokens, cachedTokens, costUsd },
  };
}

/** With `--json` the events are the progress, and only a failure is worth a line of its own. */
function progressOf({ journal }: Conversation, event: LogEvent, json: boolean): string | undefined {
  if (event.type === 'main_ended') return event.problem && `muster: ${event.problem.message}`;
  if (json) return undefined;
  const label = (id: string): string => `${id} ${journal.run(id).agent.name}`;
  switch (event.type) {
    case 'run_started': {
      const unconfined = event.isolation?.kind === 'none' ? `\n${event.isolation.detail}` : '';
      return `${label(event.runId)} started: ${oneLine(journal.run(event.runId).goal, 70)}${unconfined}`;
    }
    case 'run_ended':
      return `${label(event.runId)} ${event.state}${event.reason ? `: ${event.reason}` : ''}`;
    case 'landing_changed': {
      const { state, verification } = event.landing;
      const note = noteOf(event.landing);
      const passed = verification?.outcome === 'passed' ? ', verify passed' : '';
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
