import type { ToolCall } from '../../src-shared/log/messages';
import { type Code, messageOf, ProblemError } from '../../src-shared/problem';
import { cutMiddle, oneLine } from '../../src-shared/text';
import { untilAwake } from '../common/suspension';
import { outputPath } from '../tools/saved-output';
import type { Tool, ToolResult } from '../tools/tool';
import { saveImage } from './attached';
import { openCalls } from './history';
import { Ending, type LoopOptions, OverLimit, type Transcript } from './run';

const MAX_RESULT = 30_000;
const MIN_RESULT = 500;
const INTERRUPTED_CALL =
  'Interrupted: Muster closed before this call had a result. It may have had some or all of its effect, and it was not run again. Check before you repeat it.';

export type Result = ToolResult & { overLimit?: string; code?: Code };

/** Runs a step's calls in order, or side by side where neighbours allow it. Every call always gets a result. */
export async function runCalls(options: LoopOptions, calls: readonly ToolCall[], room: number): Promise<ToolResult[]> {
  const limit = Math.max(MIN_RESULT, Math.min(MAX_RESULT, Math.floor(room / 2 / calls.length)));
  const tools = callable(options);
  const results: Promise<ToolResult>[] = [];
  for (const call of calls) {
    const alone = !tools.find(({ name }) => name === call.name)?.concurrent;
    if (alone) await Promise.allSettled(results);
    results.push(runCall(options, call, limit));
    if (alone) await Promise.allSettled(results);
  }
  await Promise.allSettled(results);
  return Promise.all(results);
}

function callable(options: LoopOptions): Tool[] {
  const { tools, unlisted = [] } = options.setup();
  return [...tools, ...unlisted];
}

async function runCall(options: LoopOptions, call: ToolCall, limit: number): Promise<ToolResult> {
  const { transcript } = options;
  logStart(transcript, call);
  const result = await invoke(options, call, limit).catch((error: unknown) => resultOfError(error, options.signal));
  logResult(transcript, call, result, limit, options.access.jobs.news());
  transcript.clear();
  return result;
}

export function resultOfError(error: unknown, signal: AbortSignal): Result {
  const cause: unknown = signal.aborted ? signal.reason : error;
  return {
    text: messageOf(cause),
    isError: true,
    code: cause instanceof Ending || cause instanceof ProblemError ? cause.code : undefined,
    overLimit: error instanceof OverLimit ? error.limit : undefined,
  };
}

export function logStart(transcript: Transcript, call: ToolCall, subject = subjectOf(call)): void {
  transcript.append({ type: 'tool_started', runId: transcript.runId, callId: call.id, name: call.name, subject });
}

/** Logs a call's result, cut to `limit` characters and followed by `news`. Returns the text as it was logged. */
export function logResult(
  transcript: Transcript,
  call: ToolCall,
  result: Result,
  limit = MAX_RESULT,
  news: readonly string[] = [],
): string {
  const { detail, delivers, overLimit, code, isError = false } = result;
  // A result that delivers reports is never cut, because the reports were already sized for their reader.
  const outputId = result.text.length > limit && !delivers ? transcript.saveOutput(result.text) : undefined;
  const text = outputId ? cutMiddle(result.text, limit, `read_file "${outputPath(outputId)}" has it all`) : result.text;
  const attachments = result.images?.map((image) => saveImage(transcript, image));
  const told = [text || '(no output)', ...news].join('\n\n');
  const outcome = { text: told, isError, detail, outputId, attachments, delivers, overLimit, code };
  transcript.append({ type: 'tool_ended', runId: transcript.runId, callId: call.id, name: call.name, ...outcome });
  return told;
}

async function invoke(options: LoopOptions, call: ToolCall, resultLimit: number): Promise<ToolResult> {
  const { transcript, signal, access } = options;
  await untilAwake(signal);
  signal.throwIfAborted();
  const tool = callable(options).find(({ name }) => name === call.name);
  if (!tool) {
    const { tools } = options.setup();
    const offered = tools.map(({ name }) => name).join(', ') || 'none';
    throw new ProblemError(`Refused: ${oneLine(call.name, 80)} is not one of your tools. Your tools are: ${offered}.`);
  }
  if (call.argsError) {
    throw new ProblemError(
      `${call.name} did not run, because its arguments could not be read. ${call.argsError}\nSend them again as one JSON object.`,
    );
  }
  return tool.call(call.args, {
    ...access,
    signal,
    resultLimit,
    showOutput: (text) => transcript.show('terminal', text),
    savedOutput: (id) => transcript.savedOutput(id),
    savedImage: (id) => transcript.savedImage(id),
  });
}

function subjectOf({ args }: ToolCall): string {
  const subject = ['command', 'pattern', 'path', 'url', 'query', 'action', 'question', 'name']
    .map((key) => args[key])
    .find((value) => typeof value === 'string');
  return oneLine(subject ?? '', 300);
}

/** Answers the calls that a crash left open. They are never run again, because they may already have had their effect. */
export function closeOpenCalls(transcript: Transcript): void {
  for (const { id, name, args } of openCalls(transcript.events())) {
    const command = name === 'terminal' ? args['command'] : undefined;
    transcript.append({
      type: 'tool_ended',
      runId: transcript.runId,
      callId: id,
      name,
      text: INTERRUPTED_CALL,
      isError: true,
      interrupted: true,
      detail: typeof command === 'string' ? { kind: 'command', command, exitCode: null } : undefined,
    });
  }
}
