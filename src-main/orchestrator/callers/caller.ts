import pLimit from 'p-limit';
import type { CallerAnswer } from '../../../src-shared/commands/callers';
import type { ToolCall } from '../../../src-shared/log/messages';
import { ProblemError } from '../../../src-shared/problem';
import { cutMiddle } from '../../../src-shared/text';
import { abortable } from '../../common/abortable';
import { Ending, type LoopOptions } from '../../loop/run';
import { tryLock } from '../../storage/file-lock';
import type { Tool } from '../../tools/tool';
import { type Conversation, ConversationBusy } from '../conversation/conversation';
import { LONGEST_CALL_SECONDS, SERVED_REPORT_LIMIT, ServedCalls } from '../outside/served-calls';
import { delegationTools } from '../runs/delegation/delegation-tools';
import { INTERRUPTED } from '../runs/scheduler';
import { whenFree } from './across-processes';
import { CallerLog } from './caller-log';
import { callerPaths } from './presence';

/** A call may spend this share of its time on waiting to begin. */
const START_SHARE = 0.8;

const HOW_REPORTS_COME = 'Call subagent_control with wait for their reports, and do not start them again.';
const USER_AT_WORK =
  "Nothing was done, because the user has work under way in this conversation, such as a landing or a run that they started in Muster's window. Make this call again.";
const CANNOT_LAND =
  "Refused: in this mode only the user can land work. They can do so in Muster's window, or with `muster land RUN_ID`. If they start `muster mcp` with --mode run-it-yourself, clean work lands by itself.";
const PLAN_WAITS = 'Your earlier tasks still wait for the user, as a plan.';
const NOT_IN_PLAN = 'Nothing was started, and these tasks were not kept, so send them again later.';
const OVER_LIMIT =
  "All your calls count as one turn until you and the user have paused. Tell the user, who can raise the limit in Muster's settings, or reconnect this server.";

/** A long result would otherwise point to a saved output, which a caller has no tool to read. */
function withShortResults(tool: Tool): Tool {
  return {
    ...tool,
    async call(args, context) {
      const result = await tool.call(args, context);
      if (result.delivers) return result;
      return { ...result, text: cutMiddle(result.text, SERVED_REPORT_LIMIT, "Muster's window has it all") };
    },
  };
}

/** An MCP client in the main agent's place, in a conversation of its own. */
export class Caller {
  readonly conversation: Conversation;
  readonly #name: string;
  readonly #log: CallerLog;
  readonly #tools: readonly Tool[];
  readonly #longestCallMs: number;
  readonly #presence: Disposable | null;
  readonly #leaving = new AbortController();
  /** The calls whose work goes on, although they have been answered. */
  readonly #late = new Set<Promise<void>>();
  /** Delegations begin one at a time, so that parallel calls cannot each pass for a small fan-out. */
  readonly #delegations = pLimit(1);

  constructor(conversation: Conversation, name: string, longestCallSeconds = LONGEST_CALL_SECONDS) {
    const { journal, main } = conversation;
    this.conversation = conversation;
    this.#name = name;
    this.#log = new CallerLog(conversation, name);
    this.#longestCallMs = longestCallSeconds * 1000;
    this.#presence = tryLock(callerPaths(journal).presence);
    this.#tools = delegationTools(conversation, {
      id: null,
      depth: 0,
      model: () => main.model(),
      toolNames: () => main.toolNames(),
      folder: () => main.folder(),
      reportLimit: () => SERVED_REPORT_LIMIT,
      idle: (waiting) => waiting,
    }).map(withShortResults);
  }

  /** Answers a call within the time that clients wait. `cancelled` aborts when the client stops waiting sooner. */
  async call(call: ToolCall, cancelled: AbortSignal): Promise<CallerAnswer> {
    const gone = AbortSignal.any([cancelled, this.#leaving.signal]);
    const deadline = performance.now() + this.#longestCallMs;
    const patience = AbortSignal.any([gone, AbortSignal.timeout(Math.round(this.#longestCallMs * START_SHARE))]);
    // With no report to come, what a caller waits for is the result of an earlier call, such as a long landing.
    if (call.args['action'] === 'wait' && this.#late.size > 0 && !this.#log.awaitsReports) {
      const isOver = await abortable(Promise.all(this.#late), patience).catch(() => null);
      if (!isOver) return { text: 'Your earlier call goes on. Call wait again for its result.', isError: false };
    }
    const answer = Promise.withResolvers<CallerAnswer>();
    const inOrder = async (): Promise<Disposable | null> =>
      call.name === 'subagent' ? this.#turnToDelegate(answer.promise, patience) : null;
    // The conversation is held until the call's work is over, which may be long after its answer.
    const whole = async (): Promise<void> => {
      using _order = await inOrder();
      await whenFree(this.conversation, patience, async (signal) => {
        gone.throwIfAborted();
        const calls = this.#callsFor(signal, deadline - performance.now());
        answer.resolve(await this.#answer(calls, call, gone));
        const settled = calls.settled().finally(() => this.#late.delete(settled));
        this.#late.add(settled);
        await settled;
      });
    };
    whole().catch((error: unknown) =>
      answer.reject(error instanceof ConversationBusy ? new ProblemError(USER_AT_WORK) : error),
    );
    return answer.promise;
  }

  /** Stops the caller's work, and only then leaves the conversation to the main agent. */
  async leave(): Promise<void> {
    const ending = new Ending('aborted', `Interrupted: ${this.#name} closed while it was under way.`, INTERRUPTED.code);
    this.#leaving.abort(ending);
    await this.conversation.stop(ending);
    this.#presence?.[Symbol.dispose]();
  }

  async #answer(calls: ServedCalls, call: ToolCall, gone: AbortSignal): Promise<CallerAnswer> {
    const { conversation } = this;
    conversation.unattended = true;
    const isForPlan = call.name === 'subagent' || (call.args['action'] === 'wait' && !this.#log.awaitsReports);
    // A second plan would replace the first, whose tasks the caller has been told will start.
    if (isForPlan && conversation.plans.waiting) {
      const isError = call.name === 'subagent';
      return { text: [isError && NOT_IN_PLAN, PLAN_WAITS, this.#toDecide()].filter(Boolean).join(' '), isError };
    }
    this.#log.begin(call);
    const { text, isError, endsAnswer } = await calls.answer(call, gone);
    if (gone.aborted) return { text, isError };
    const ended = conversation.journal.all('tool_ended').findLast(({ callId }) => callId === call.id);
    const parts = [text, ended?.overLimit && OVER_LIMIT, endsAnswer && this.#toDecide(), ...this.#log.takeNews()];
    return { text: parts.filter(Boolean).join('\n\n'), isError };
  }

  #toDecide(): string {
    return `Ask the user to decide in Muster's window, in the conversation "${this.conversation.info().title}". When they have, call subagent_control with wait.`;
  }

  #callsFor(signal: AbortSignal, leftMs: number): ServedCalls {
    const { journal, main } = this.conversation;
    const access = main.access(signal);
    // Of the two tools' actions, only a landing can need an approval.
    const approve: LoopOptions['access']['approve'] = (request) =>
      access.approve(request).catch((error: unknown) => {
        throw error instanceof ProblemError ? new ProblemError(CANNOT_LAND) : error;
      });
    return new ServedCalls({
      journal,
      transcript: journal.transcript(null),
      tools: () => this.#tools,
      access: { ...access, approve },
      signal,
      howReportsCome: HOW_REPORTS_COME,
      longestCallSeconds: Math.max(0, leftMs) / 1000,
    });
  }

  /** Resolves when earlier delegations have queued their runs. The next may begin once this one has, or is answered. */
  async #turnToDelegate(answered: Promise<unknown>, patience: AbortSignal): Promise<Disposable> {
    const [granted, queued] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
    void this.#delegations(() => {
      granted.resolve();
      return Promise.race([queued.promise, Promise.allSettled([answered])]);
    });
    await abortable(granted.promise, patience).catch(() => {
      throw new ProblemError('Nothing was started, because your earlier call is still starting. Make this call again.');
    });
    return this.conversation.journal.listen((event) => {
      if (event.type === 'run_queued' && event.spec.parentId === null) queued.resolve();
    });
  }
}
