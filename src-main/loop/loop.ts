import type { Message, Reply } from '../../src-shared/log/messages';
import { ProblemError } from '../../src-shared/problem';
import { closeOpenCalls, runCalls } from './calls';
import { chargeUnused } from './charge';
import { Compactor } from './compaction';
import { fit, roomFor, sizeOf } from './context';
import { currentRequests, type Entry, hasUnread, historyOf } from './history';
import { contextOf } from './model-size';
import { Ending, type LoopOptions, type Transcript } from './run';

const WARN_AT_REPEAT = 3;
const STOP_AT_REPEAT = 5;
const MAX_OVERFLOWS = 4;

/**
 * Takes steps until the model answers and no message is left unread, and returns the answer. The main agent and
 * subagents both use this loop. After an abort it throws the signal's reason, and otherwise the error that ended the
 * run.
 */
export async function runLoop(options: LoopOptions): Promise<string> {
  const { transcript, signal } = options;
  const watchRepeats = repeatWatcher(transcript);
  const found = { room: Infinity };
  const compactor = new Compactor(options);
  closeOpenCalls(transcript);

  for (;;) {
    signal.throwIfAborted();
    options.beforeStep();
    const { reply, room } = await step(options, compactor, found);
    if (reply.toolCalls.length > 0) {
      const results = await runCalls(options, reply.toolCalls, room);
      signal.throwIfAborted();
      if (results.some(({ endsAnswer }) => endsAnswer) && !hasUnread(transcript.events())) return reply.text;
      watchRepeats(JSON.stringify([reply.toolCalls.map(({ name, args }) => [name, args]), results]));
      continue;
    }
    signal.throwIfAborted();
    if (reply.stop === 'length') {
      const problem = { message: "The reply was cut short by the model's output limit." };
      transcript.append({ type: 'warning', runId: transcript.runId, problem });
    }
    if (!hasUnread(transcript.events())) await options.beforeEnd(reply);
    if (!hasUnread(transcript.events())) return reply.text;
  }
}

/** Asks the model for one reply. `found.room` shrinks if the provider accepts less than the model's stated context. */
async function step(
  options: LoopOptions,
  compactor: Compactor,
  found: { room: number },
): Promise<{ reply: Reply; room: number }> {
  const { transcript, models, signal } = options;
  const { runId } = transcript;

  for (let overflows = 0; ; overflows++) {
    let setup = options.setup();
    const assumed = models.describe(setup.model).contextWindow;
    const contextWindow = await contextOf(options, setup.model);
    // The lists of agents, skills and tools are sized to the context, so a different context needs a new setup.
    if (contextWindow !== assumed) setup = options.setup();
    const room = Math.min(found.room, roomFor(setup, contextWindow));
    options.beforeHistory();
    let entries = historyOf(transcript);
    if (entries.at(-1)?.message.role === 'assistant') {
      transcript.append({ type: 'message', runId, origin: 'app', text: 'Go on from where you were.' });
      entries = historyOf(transcript);
    }
    const known = transcript.events().length;
    await compactor.compactIfDue(entries, room);
    if (transcript.events().length !== known) {
      options.beforeHistory();
      entries = historyOf(transcript);
    }
    const history = fitted(transcript, entries, room);
    const saw = transcript.events().at(-1)?.seq ?? 0;

    const { reply, problem, overflow } = await models.step({
      ...setup,
      history,
      signal,
      urgent: runId === null,
      onQueued: options.onQueued,
      beforeRequest: options.beforeRequest,
      onCharge: (usage) => chargeUnused(transcript, usage),
      onDelta: (kind, text) => transcript.show(kind, text),
      onRetry(retry) {
        transcript.append({ type: 'retrying', runId, ...retry });
        transcript.clear();
      },
      onWarning: (warning) => transcript.append({ type: 'warning', runId, problem: warning }),
    });
    const cutShort = reply.stop === 'error' || reply.stop === 'aborted';
    if (!cutShort || reply.text || reply.thinking || reply.usage.outputTokens > 0) {
      transcript.append({ type: 'reply', runId, reply, saw, contextWindow });
    } else {
      chargeUnused(transcript, reply.usage);
    }
    transcript.clear();
    if (cutShort) signal.throwIfAborted();
    if (!problem) return { reply, room };
    if (!overflow || overflows === MAX_OVERFLOWS) throw new ProblemError(problem.message, problem.fix, problem.code);
    const hasNamedItsSize = models.describe(setup.model).contextWindow < contextWindow;
    if (!hasNamedItsSize) found.room = Math.floor(sizeOf(history) / 2);
  }
}

function fitted(transcript: Transcript, entries: readonly Entry[], room: number): readonly Message[] {
  const messages = entries.map(({ message }) => message);
  if (sizeOf(messages) <= room) return messages;
  const requests = currentRequests(transcript);
  return fit(
    messages,
    room,
    entries.flatMap(({ seq }, index) => (requests.has(seq) ? [index] : [])),
  );
}

/** Ends a run that repeats a step. The results must repeat too, since a model that watches a change is not stuck. */
function repeatWatcher(transcript: Transcript): (step: string) => void {
  let previous = '';
  let count = 0;
  return (current) => {
    count = current === previous ? count + 1 : 1;
    previous = current;
    if (count === STOP_AT_REPEAT) {
      throw new Ending('failed', `It repeated the same tool call ${count} times with the same result.`);
    }
    if (count === WARN_AT_REPEAT) {
      const text = `You have repeated the same call ${count} times with the same result. Try something else, or say what blocks you. If you go on repeating it, you will be stopped.`;
      transcript.append({ type: 'message', runId: transcript.runId, origin: 'app', text });
    }
  };
}
