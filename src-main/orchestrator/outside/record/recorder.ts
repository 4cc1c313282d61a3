import type { ContentChunk, PlanEntry, SessionUpdate, ToolCallUpdate } from '@agentclientprotocol/sdk/unstable';
import { z } from 'zod';
import { NO_USAGE, type Reply, type ToolCall, type Usage } from '../../../../src-shared/log/messages';
import { oneLine } from '../../../../src-shared/text';
import { logResult, logStart, type Result } from '../../../loop/calls';
import { chargeUnused } from '../../../loop/charge';
import type { Transcript } from '../../../loop/run';
import type { OutsideAgent } from '../../../models/outside/outside-agent';
import { newId } from '../../../storage/ids';
import { flooded } from '../process/faults';
import { AgentCall } from './agent-call';
import type { Meter } from './meter';

const LONGEST_REPLY = 1_000_000;
const MOST_OPEN_CALLS = 1000;
const MOST_PLAN_ENTRIES = 100;

const codexErrorSchema = z.object({ codex: z.object({ threadStatus: z.object({ type: z.literal('systemError') }) }) });

/** Codex sends a provider's error as if it were its answer, and only this update marks it. */
export function isCodexError(update: SessionUpdate): boolean {
  return update.sessionUpdate === 'session_info_update' && codexErrorSchema.safeParse(update._meta).success;
}

interface Uses {
  agent: OutsideAgent;
  model: string;
  transcript: Transcript;
  meter: Meter;
  /** The agent's folder, as it sees it. */
  cwd: string;
  serves(name: string): boolean;
  /** Called before a step is logged. It throws to end the agent. */
  beforeStep(): void;
  onBegun(call: AgentCall): void;
  onEnded(): void;
}

/** Logs one turn of an outside agent's as the steps and calls that Muster's own loop would have logged. */
export class Recorder {
  /** The `seq` up to which the agent has been sent the run's messages. */
  saw: number;
  /** Whether the agent has marked its answer as an error. */
  hasFailed = false;
  readonly #uses: Uses;
  readonly #calls = new Map<string, AgentCall>();
  readonly #over = new Set<string>();
  readonly #open = new Map<AgentCall, ToolCall[]>();
  #said = { text: '', thinking: '' };
  #messageId: string | null | undefined;

  constructor(uses: Uses, saw: number) {
    this.#uses = uses;
    this.saw = saw;
  }

  get hasOpenCalls(): boolean {
    return this.#open.size > 0;
  }

  update(update: SessionUpdate): void {
    const { meter } = this.#uses;
    const { sessionUpdate: type } = update;
    if (type === 'agent_message_chunk') this.#say('text', update);
    else if (type === 'agent_thought_chunk') this.#say('thinking', update);
    else if (type === 'tool_call' || type === 'tool_call_update') this.#follow(update);
    else if (type === 'usage_update') meter.take(update);
    else if (isCodexError(update)) this.hasFailed = true;
    else if (type === 'plan') this.#plan(update.entries);
  }

  /** Returns the call for which the agent asks permission, which is logged by then. */
  asking(update: ToolCallUpdate): AgentCall {
    const call = this.#callOf(update.toolCallId);
    call.take({ ...update, status: null });
    this.#begin(call);
    return call;
  }

  isServed(call: AgentCall): boolean {
    const { servedName } = call;
    return servedName !== null && this.#uses.serves(servedName);
  }

  /** Logs the start of a call of one of Muster's own tools. */
  beginServed(name: string, args: ToolCall['args']): ToolCall {
    const call = { id: newId(), name, args };
    this.#uses.beforeStep();
    this.#step([call]);
    logStart(this.#uses.transcript, call);
    return call;
  }

  /** Logs the turn's last reply. `unfinished` is the result of each call that the agent has left open. */
  finish(stop: Reply['stop'], usage: Usage, unfinished: Result): Reply {
    const { transcript } = this.#uses;
    for (const [call, logged] of this.#open) {
      for (const each of logged) logResult(transcript, each, call.refusal ?? { ...call.resultOf(each), ...unfinished });
    }
    this.#open.clear();
    const reply = this.#reply([], stop, usage);
    if (stop === 'end' || stop === 'length' || reply.text || reply.thinking) this.#log(reply);
    else chargeUnused(transcript, usage);
    transcript.clear();
    return reply;
  }

  /** Takes back the text that has not been logged. */
  takeText(): string {
    const { text } = this.#said;
    this.#said.text = '';
    return text;
  }

  #plan(entries: readonly Pick<PlanEntry, 'content' | 'status'>[]): void {
    const { transcript } = this.#uses;
    const checklist = entries
      .slice(0, MOST_PLAN_ENTRIES)
      .map(({ content, status }) => ({ text: oneLine(content, 300), state: status }));
    const previous = transcript.events().findLast((event) => event.type === 'checklist_changed')?.checklist ?? [];
    if (JSON.stringify(previous) !== JSON.stringify(checklist))
      transcript.append({ type: 'checklist_changed', runId: transcript.runId, checklist });
  }

  #say(kind: 'text' | 'thinking', { content, messageId }: ContentChunk): void {
    // Gemini CLI announces a change of its mode as if it had said it.
    if (content.type !== 'text' || /^\[MODE_UPDATE\] \w+$/.test(content.text)) return;
    const isNext = kind === 'text' && this.#said.text !== '' && messageId !== this.#messageId;
    const text = isNext ? `\n\n${content.text}` : content.text;
    if (kind === 'text') this.#messageId = messageId;
    if (this.#said[kind].length + text.length > LONGEST_REPLY) {
      this.#said[kind] = this.#said[kind].slice(0, 2000);
      throw flooded(this.#uses.agent, 'a reply of over a million characters');
    }
    this.#said[kind] += text;
    this.#uses.transcript.show(kind, text);
  }

  #callOf(id: string): AgentCall {
    const call = this.#calls.get(id) ?? new AgentCall(this.#uses.cwd);
    if (this.#calls.set(id, call).size > MOST_OPEN_CALLS) throw flooded(this.#uses.agent, 'calls that never end');
    return call;
  }

  #follow(update: ToolCallUpdate & { sessionUpdate: string }): void {
    const { transcript } = this.#uses;
    const { toolCallId: id } = update;
    // An update may be for a call that has been closed, in this turn or an earlier one.
    const isNew = update.sessionUpdate === 'tool_call' || (!this.#over.has(id) && Boolean(update.title));
    if (!isNew && !this.#calls.has(id)) return;
    const call = this.#callOf(id);
    const printed = call.take(update);
    if (call.isDescribed) this.#begin(call);
    if (printed) transcript.show('terminal', printed);
    if (!call.isOver) return;

    if (call.todos && call.status === 'completed') this.#plan(call.todos);
    this.#calls.delete(id);
    this.#over.add(id);
    const logged = this.#open.get(call);
    if (!logged) return;
    this.#open.delete(call);
    for (const each of logged) logResult(transcript, each, call.resultOf(each));
    this.#clearLive();
    this.#uses.onEnded();
  }

  /** A call of Muster's own tools is logged when it arrives over MCP, and so is left out here. */
  #begin(call: AgentCall): void {
    if (this.#open.has(call) || this.isServed(call)) return;
    this.#uses.onBegun(call);
    try {
      this.#uses.beforeStep();
    } finally {
      // The agent may have acted already, so the call is logged even if the step is refused.
      const described = call.asLogged().map(({ subject, ...rest }) => ({ subject, call: { ...rest, id: newId() } }));
      const logged = described.map((each) => each.call);
      this.#step(logged);
      this.#open.set(call, logged);
      for (const each of described) logStart(this.#uses.transcript, each.call, each.subject);
    }
  }

  #step(calls: ToolCall[]): void {
    const { transcript, meter } = this.#uses;
    // Calls that overlap come from one request of the model's.
    this.#log(this.#reply(calls, 'end', this.hasOpenCalls ? NO_USAGE : meter.step()));
    transcript.clear();
  }

  #reply(toolCalls: ToolCall[], stop: Reply['stop'], usage: Usage): Reply {
    const { text, thinking } = this.#said;
    this.#said = { text: '', thinking: '' };
    return { text, thinking, toolCalls, stop, model: this.#uses.model, usage };
  }

  #log(reply: Reply): void {
    const { transcript, meter } = this.#uses;
    const context = { contextWindow: meter.context?.size ?? 0, contextUsed: meter.context?.used };
    transcript.append({ type: 'reply', runId: transcript.runId, reply, saw: this.saw, outside: true, ...context });
  }

  #clearLive(): void {
    const { transcript } = this.#uses;
    transcript.clear();
    for (const kind of ['thinking', 'text'] as const) if (this.#said[kind]) transcript.show(kind, this.#said[kind]);
  }
}
