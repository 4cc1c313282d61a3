import { NO_USAGE, type ToolCall } from '../../../src-shared/log/messages';
import { oneLine, plural } from '../../../src-shared/text';
import { logStart } from '../../loop/calls';
import { newId } from '../../storage/ids';
import type { Conversation } from '../conversation/conversation';
import { titleOf } from '../conversation/title';
import { delegationSchema } from '../runs/delegation/tasks';
import { awaitedBatches, readyReports } from '../runs/delivery';

/**
 * Muster cannot see the user's messages to a caller, so a pause stands for one. A caller that never pauses stays in one
 * turn, and so within one turn's limits.
 */
const PAUSE_MINUTES = 10;

/** Writes a caller's part of a conversation as the main agent's would be written, so that a model can go on from it. */
export class CallerLog {
  readonly #conversation: Conversation;
  readonly #name: string;
  /** The `seq` up to which the caller has been given its messages. */
  #told = 0;

  constructor(conversation: Conversation, name: string) {
    this.#conversation = conversation;
    this.#name = name;
  }

  /** Logs a call, and before it the start of a turn if one is due. */
  begin(call: ToolCall): void {
    const { journal } = this.#conversation;
    const goals = delegationSchema.safeParse(call.args).data?.tasks.map(({ goal }) => goal) ?? [];
    const title = journal.runs.size === 0 && { title: [this.#name, ...goals.slice(0, 1).map(titleOf)].join(': ') };
    this.#conversation.update({ ...title, updatedAt: Date.now() });
    if (this.#isTurnOver()) this.#startTurn(goals);
    const opening = journal.eventsOf(null).findLast((event) => event.type === 'message' && event.origin === 'user');
    journal.append({
      type: 'reply',
      runId: null,
      reply: { text: '', thinking: '', toolCalls: [call], stop: 'end', model: `mcp/${this.#name}`, usage: NO_USAGE },
      saw: Math.max(this.#told, opening?.seq ?? 0),
      contextWindow: 0,
      outside: true,
    });
    logStart(journal.transcript(null), call);
  }

  /** Returns what the caller has yet to be told. Call it only for an answer that the caller still waits for. */
  takeNews(): string[] {
    const { journal, scheduler } = this.#conversation;
    const messages = journal
      .eventsOf(null)
      .flatMap((event) =>
        event.type === 'message' && event.origin !== 'user' && event.seq > this.#told ? [event.text] : [],
      );
    this.#told = journal.events.at(-1)?.seq ?? 0;
    const ready = readyReports(journal, scheduler, null).length;
    const waiting = `Waiting for you: ${plural(ready, 'report')}. Call subagent_control with wait.`;
    return ready > 0 ? [...messages, waiting] : messages;
  }

  get awaitsReports(): boolean {
    return awaitedBatches(this.#conversation.journal, null).length > 0;
  }

  #isTurnOver(): boolean {
    const { journal, scheduler } = this.#conversation;
    if (!journal.spending.turnId) return true;
    const last = journal.events.findLast(({ type }) => type === 'tool_ended' || type === 'run_ended');
    return !scheduler.busy && last !== undefined && Date.now() - last.at >= PAUSE_MINUTES * 60_000;
  }

  #startTurn(goals: readonly string[]): void {
    const { journal, plans } = this.#conversation;
    const [first] = goals;
    const more = goals.length > 1 ? ` (and ${plural(goals.length - 1, 'more task')})` : '';
    plans.beforeTurn(false);
    journal.appendAll([
      { type: 'turn_started', turnId: newId(), strategy: 'chat', caller: this.#name },
      {
        type: 'message',
        runId: null,
        origin: 'user',
        text: first ? `From ${this.#name}: ${oneLine(first, 300)}${more}` : `${this.#name} goes on.`,
        expansion: `From the app: the user worked with another agent, ${this.#name}, which made the calls that follow. What they said to each other is not known.`,
      },
    ]);
  }
}
