import type {
  ContentBlock,
  RequestPermissionRequest,
  RequestPermissionResponse,
} from '@agentclientprotocol/sdk/unstable';
import { z } from 'zod';
import type { Reply } from '../../../src-shared/log/messages';
import { ProblemError } from '../../../src-shared/problem';
import { abortable } from '../../common/abortable';
import { logSwallowed } from '../../common/diagnostics';
import type { ServedResult } from '../../common/mcp-server';
import { type Result, resultOfError } from '../../loop/calls';
import { hasUnread } from '../../loop/history';
import type { OutsideOptions } from './options';
import { answerOf, requirePermission } from './permissions';
import type { AgentConnection, Greeting } from './process/connection';
import { failed } from './process/faults';
import type { Started } from './process/start';
import type { AgentCall } from './record/agent-call';
import { unsentBlocks } from './record/messages';
import { type Meter, reportedSchema } from './record/meter';
import { Recorder } from './record/recorder';
import type { ServedCalls } from './served-calls';

const endingSchema = z.object({ stopReason: z.string(), usage: reportedSchema });
const steeredSchema = z.object({ outcome: z.string() });
const LEFT_OPEN: Result = { text: 'The agent ended its turn while this call was open.', isError: false };

/** What the turns of one start of an agent have in common. */
export interface Line {
  connection: AgentConnection;
  greeting: Greeting;
  sessionId: string;
  cwd: string;
  meter: Meter;
  served: ServedCalls;
  serves(name: string): boolean;
  fetchFiles: Started['fetchFiles'];
}

export interface TurnEnd {
  reply: Reply;
  /** Whether the agent has stopped short of an answer, as it does when it is interrupted or is refused a call. */
  isCutShort: boolean;
  wasCancelled: boolean;
  /** The last refusal, unless it was the user's own. */
  refusal: string | null;
}

/** One prompt of an outside agent, from its sending to the agent's answer. */
export class Turn {
  readonly #options: OutsideOptions;
  readonly #line: Line;
  readonly #recorder: Recorder;
  readonly #over = new AbortController();
  readonly #answering = new Set<Promise<unknown>>();
  #steering: Promise<void> | null = null;
  #fetching: Promise<void> | undefined;
  #canSteer: boolean;
  #refusal: Result | null = null;
  #awaitsUser = false;
  #hasWarned = false;

  constructor(options: OutsideOptions, line: Line, saw: number) {
    const { agent, model, transcript, edits } = options;
    this.#options = options;
    this.#line = line;
    this.#canSteer = line.greeting._meta?.steering?.supported ?? false;
    this.#recorder = new Recorder(
      {
        agent,
        model,
        transcript,
        meter: line.meter,
        cwd: line.cwd,
        serves: (name) => line.serves(name),
        beforeStep() {
          line.connection.noteStep();
          options.checkLimits();
        },
        onBegun: (call) => edits?.begun(call),
        onEnded: () => {
          edits?.ended();
          this.#fetching = line.fetchFiles?.().catch((error: unknown) => line.connection.fail(error));
          this.#afterCall(true);
        },
      },
      saw,
    );
  }

  async take(prompt: ContentBlock[]): Promise<TurnEnd> {
    const { journal, transcript, agent, signal } = this.#options;
    const { connection, sessionId, meter } = this.#line;
    const recorder = this.#recorder;
    using _listening = journal.listen((event) => {
      if (event.type === 'message' && event.runId === transcript.runId)
        queueMicrotask(() => this.#passOnMessages(false));
    });
    // An agent that does not ask would make its next call under the old mode.
    using _watching = this.#options.project.onChange(() => this.#afterCall(false));
    let ending: z.infer<typeof endingSchema> | undefined;
    try {
      ending = await connection.prompt({ sessionId, prompt }, endingSchema, {
        update: (update) => recorder.update(update),
        permission: (request) => this.#tracked(this.#permit(request)),
        onQuiet: (seconds) => this.#showQuiet(seconds),
        isWaiting: () => recorder.hasOpenCalls || this.#answering.size > 0,
      });
      if (recorder.hasFailed) throw failed(connection.agent, recorder.takeText());
    } catch (error) {
      connection.fail(error);
      await this.#close();
      recorder.finish(
        signal.aborted ? 'aborted' : 'error',
        meter.endOfTurn(ending?.usage),
        resultOfError(error, signal),
      );
      throw error;
    }
    await this.#close();
    const { stopReason, usage } = ending;
    const wasCancelled = stopReason === 'cancelled';
    const stop = stopReason === 'max_tokens' || stopReason === 'max_turn_requests' ? 'length' : 'end';
    const reply = recorder.finish(stop, meter.endOfTurn(usage), LEFT_OPEN);
    if (stopReason === 'refusal')
      throw new ProblemError(`${agent.name} refused to go on. Reword the request, or use another model.`);
    // OpenCode, too, ends its turn at a refusal, but as if it had answered.
    const hasGivenUp = wasCancelled || reply.text.trim() === '';
    const refusal = hasGivenUp ? this.#refusal : null;
    const isCutShort = wasCancelled || refusal !== null || this.#awaitsUser;
    return { reply, isCutShort, wasCancelled, refusal: refusal && !refusal.code ? refusal.text : null };
  }

  /** Answers the agent's call of one of Muster's own tools. */
  call(name: string, args: Record<string, unknown>, gone: AbortSignal): Promise<ServedResult> {
    return this.#tracked(this.#serve(name, args, gone));
  }

  async #serve(name: string, args: Record<string, unknown>, gone: AbortSignal): Promise<ServedResult> {
    const { connection, served } = this.#line;
    const over = AbortSignal.any([gone, this.#over.signal, connection.signal]);
    try {
      // Subagents start from the folder as it is now, so the agent's edits go on record before their work can.
      await this.#options.edits?.settle();
      if (over.aborted) return { text: 'Your turn is over.', isError: true };
      const { endsAnswer, ...result } = await served.answer(this.#recorder.beginServed(name, args), over);
      this.#awaitsUser ||= endsAnswer;
      connection.noteStep();
      if (this.#canSteer || !this.#hasNews()) return result;
      return {
        ...result,
        text: `${result.text}\n\nEnd your turn now, and you will be given the message that has come.`,
      };
    } catch (error) {
      connection.fail(error);
      throw error;
    }
  }

  async #permit({ toolCall, options }: RequestPermissionRequest): Promise<RequestPermissionResponse> {
    const { access, edits, isConfined, ruled = [], signal } = this.#options;
    const call: AgentCall = this.#recorder.asking(toolCall);
    // Muster's own tools ask for whatever they need.
    if (this.#recorder.isServed(call)) return answerOf(options, true);
    try {
      const tools = this.#options.setup().tools.map(({ name }) => name);
      const over = AbortSignal.any([this.#over.signal, this.#line.connection.signal]);
      // A lost machine then loses only this call, and the check of links below sees the files as they are.
      if (this.#fetching) await abortable(this.#fetching, over);
      await requirePermission(call, { ...access(over), tools, isConfined, ruled });
      await edits?.allowed(call);
      return answerOf(options, !over.aborted);
    } catch (error) {
      call.refusal = resultOfError(error, signal);
      this.#refusal = call.refusal;
      return answerOf(options, false);
    }
  }

  /** Agents try a failing request again for minutes, and tell nobody. `seconds` is null when the agent speaks again. */
  #showQuiet(seconds: number | null): void {
    const { agent, journal, transcript } = this.#options;
    const { runId } = transcript;
    const words = `No word from ${agent.name} for ${seconds} seconds. It may be thinking, or trying a failed request again.`;
    if (runId !== null) journal.append({ type: 'run_activity', runId, activity: seconds === null ? null : words });
    else if (seconds !== null && !this.#hasWarned) journal.warn(null, words);
    this.#hasWarned ||= seconds !== null;
  }

  #tracked<Value>(work: Promise<Value>): Promise<Value> {
    const done = Promise.allSettled([work]).then(() => {
      this.#answering.delete(done);
      this.#afterCall(false);
    });
    this.#answering.add(done);
    return work;
  }

  #isBetweenCalls(): boolean {
    const isOver = this.#over.signal.aborted || this.#line.connection.signal.aborted;
    return !isOver && !this.#recorder.hasOpenCalls && this.#answering.size === 0;
  }

  #afterCall(mayInterrupt: boolean): void {
    if (!this.#isBetweenCalls()) return;
    try {
      this.#options.checkLimits();
      this.#passOnMessages(mayInterrupt);
    } catch (error) {
      this.#line.connection.fail(error);
    }
  }

  #hasNews(): boolean {
    return hasUnread(this.#options.transcript.events(), this.#recorder.saw);
  }

  /**
   * Gives the agent its new messages between two calls, as Muster's own loop would read them. An agent that cannot be
   * steered is interrupted just after a call of its own, and gets them with its next prompt.
   */
  #passOnMessages(mayInterrupt: boolean): void {
    if (this.#steering || !this.#isBetweenCalls() || !this.#hasNews()) return;
    if (this.#canSteer) this.#steering = this.#steer().finally(() => (this.#steering = null));
    else if (mayInterrupt) this.#line.connection.cancel(this.#line.sessionId);
  }

  async #steer(): Promise<void> {
    const { transcript } = this.#options;
    const { connection, sessionId, greeting } = this.#line;
    try {
      const saw = transcript.events().at(-1)?.seq ?? 0;
      const takesImages = greeting.agentCapabilities?.promptCapabilities?.image ?? false;
      const prompt = unsentBlocks(transcript, this.#recorder.saw, takesImages);
      const request = { sessionId, prompt, _meta: { steering: { idleBehavior: 'promptRequired' } } };
      const { outcome } = await connection.ask('_session/steering', request, steeredSchema);
      if (outcome === 'injected') this.#recorder.saw = saw;
    } catch (error) {
      this.#canSteer = false;
      if (!connection.signal.aborted) logSwallowed('steering an outside agent', error);
    }
  }

  async #close(): Promise<void> {
    this.#over.abort();
    await Promise.all([this.#steering, ...this.#answering]);
  }
}
