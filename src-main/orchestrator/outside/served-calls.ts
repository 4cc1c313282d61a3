import type { ToolCall } from '../../../src-shared/log/messages';
import { ProblemError } from '../../../src-shared/problem';
import { oneLine } from '../../../src-shared/text';
import { abortable } from '../../common/abortable';
import { logFault } from '../../common/diagnostics';
import type { ServedResult } from '../../common/mcp-server';
import { awakeTimeout } from '../../common/suspension';
import { logResult, type Result, resultOfError } from '../../loop/calls';
import type { LoopOptions, Transcript } from '../../loop/run';
import type { Tool } from '../../tools/tool';
import type { Journal } from '../conversation/journal';

/** Every call is answered within this time, because OpenCode and most other MCP clients give up after 60 seconds. */
export const LONGEST_CALL_SECONDS = 50;
/** A tool that is only waiting is told to answer when this share of that time has passed. */
const DUE_AT = 0.9;
/** Claude Code refuses a result of over 25,000 tokens, and Codex cuts one at about 10,000. */
const SERVED_RESULT_LIMIT = 30_000;
export const SERVED_REPORT_LIMIT = 28_000;

interface Uses {
  journal: Journal;
  transcript: Transcript;
  tools(): readonly Tool[];
  access: LoopOptions['access'];
  /** Stops the calls' work. */
  signal: AbortSignal;
  /** Says how this caller gets reports that a call does not wait for. */
  howReportsCome: string;
  longestCallSeconds?: number | undefined;
}

/**
 * Runs Muster's own tools for a program that calls them over MCP. Such a caller waits only so long, and may go away, so
 * a report counts as delivered only if it is in an answer that the caller still waits for.
 */
export class ServedCalls {
  readonly #uses: Uses;
  readonly #working = new Set<Promise<unknown>>();

  constructor(uses: Uses) {
    this.#uses = uses;
  }

  /** Whether any call's work goes on, even if the call has been answered. */
  get busy(): boolean {
    return this.#working.size > 0;
  }

  async settled(): Promise<void> {
    while (this.busy) await Promise.allSettled(this.#working);
  }

  /**
   * Runs a call whose start has been logged, and logs its result. `gone` aborts when the caller stops waiting. Work that
   * outlasts the wait goes on, and its result is then logged as a message to the caller.
   */
  async answer(call: ToolCall, gone: AbortSignal): Promise<ServedResult & { endsAnswer: boolean }> {
    const { transcript, longestCallSeconds = LONGEST_CALL_SECONDS } = this.#uses;
    const [due, over] = [new AbortController(), new AbortController()];
    using _due = awakeTimeout(() => due.abort(), longestCallSeconds * 1000 * DUE_AT);
    using _over = awakeTimeout(() => over.abort(), longestCallSeconds * 1000);
    const work = this.#run(call, AbortSignal.any([due.signal, gone]));
    const answered = Promise.withResolvers<boolean>();
    const whole = Promise.all([work, answered.promise])
      .then(([late, wasInTime]) => wasInTime || this.#tellLate(call, late))
      .catch(logFault)
      .finally(() => this.#working.delete(whole));
    this.#working.add(whole);

    const inTime = await abortable(work, AbortSignal.any([over.signal, gone])).catch(() => null);
    const isInTime = inTime !== null && !gone.aborted;
    try {
      const result = isInTime ? this.#withoutRepeats(inTime) : this.#unanswered();
      const text = logResult(transcript, call, result, SERVED_RESULT_LIMIT);
      return { text, isError: result.isError ?? false, images: result.images, endsAnswer: result.endsAnswer ?? false };
    } finally {
      answered.resolve(isInTime);
    }
  }

  async #run({ name, args }: ToolCall, due: AbortSignal): Promise<Result> {
    const { transcript, access, signal, howReportsCome } = this.#uses;
    try {
      signal.throwIfAborted();
      const tool = this.#uses.tools().find((each) => each.name === name);
      if (!tool) throw new ProblemError(`Refused: ${oneLine(name, 80)} is not one of your tools now.`);
      return await tool.call(args, {
        ...access,
        signal,
        due,
        howReportsCome,
        resultLimit: SERVED_RESULT_LIMIT,
        showOutput() {},
        savedOutput: (id) => transcript.savedOutput(id),
        savedImage: (id) => transcript.savedImage(id),
      });
    } catch (error) {
      return resultOfError(error, signal);
    }
  }

  #unanswered(): Result {
    const { signal } = this.#uses;
    if (signal.aborted) return resultOfError(signal.reason, signal);
    return { text: 'This call is taking long, and goes on. Do not repeat it. You will be given its result later.' };
  }

  /** Two calls may wait for the same runs, and only the first to answer may hold their reports. */
  #withoutRepeats(result: Result): Result {
    const { journal } = this.#uses;
    if (!result.delivers?.some((id) => journal.run(id).delivered)) return result;
    return { text: 'Another call has just given you reports. Call subagent_control with wait for any others.' };
  }

  /** Reports are left out, because they are still undelivered, and so come in the usual way. */
  #tellLate({ name }: ToolCall, result: Result): void {
    const { transcript, signal } = this.#uses;
    if (signal.aborted || result.delivers || result.isInterim || result.endsAnswer) return;
    const text = `From the app: your earlier call of ${name} has ${result.isError ? 'failed' : 'ended'}.\n${result.text}`;
    transcript.append({ type: 'message', runId: transcript.runId, origin: 'app', text });
  }
}
