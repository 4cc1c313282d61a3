import { cutMiddle } from '../../src-shared/text';
import { chargeUnused } from './charge';
import system from './compaction-prompt.md?raw';
import { estimateTokens, fit, sizeOf, textOf } from './context';
import type { Entry } from './history';
import type { LoopOptions } from './run';

/** Shares of the room. */
const KEPT_AS_IS = 0.4;
const WORTH_SUMMARISING = 0.3;
const SUMMARY = 0.2;

/** Has the model summarise the older part of a history that is too long. The log keeps all of it. */
export async function compact(options: LoopOptions, entries: readonly Entry[], room: number): Promise<void> {
  const { transcript, models, signal } = options;
  const older = entries.slice(1, startOfKept(entries, room * KEPT_AS_IS));
  const last = older.at(-1);
  const messages = older.map(({ message }) => message);
  if (!last || sizeOf(messages) < room * WORTH_SUMMARISING) return;

  const record = fit(messages, room).map((message) => `[${message.role}]\n${textOf(message)}`);
  const { reply } = await models.step({
    model: options.setup().model,
    thinking: 'off',
    system,
    history: [{ role: 'user', text: cutMiddle(record.join('\n\n'), room) }],
    tools: [],
    signal,
    urgent: transcript.runId === null,
    onQueued: options.onQueued,
    beforeRequest: options.beforeRequest,
    onCharge: (usage) => chargeUnused(transcript, usage),
    onDelta() {},
    onRetry: (retry) => transcript.append({ type: 'retrying', runId: transcript.runId, ...retry }),
    onWarning() {},
  });
  if (signal.aborted || reply.stop === 'error' || !reply.text.trim()) {
    chargeUnused(transcript, reply.usage);
    signal.throwIfAborted();
    // Without a summary the request is still cut to fit, and the next step tries again.
    return;
  }
  const summary = cutMiddle(reply.text, Math.floor(room * SUMMARY));
  const kept = entries.toSpliced(1, older.length).map(({ message }) => message);
  const tokens = estimateTokens(options.setup(), fit([...kept, { role: 'user', text: summary }], room));
  const { runId } = transcript;
  transcript.append({ type: 'compacted', runId, summary, upTo: last.seq, usage: reply.usage, tokens });
}

/** Keeps the latest message or step at least, and never parts a tool result from its call. */
function startOfKept(entries: readonly Entry[], room: number): number {
  let start: number | undefined;
  let size = 0;
  for (const [index, { message }] of [...entries.entries()].reverse()) {
    size += sizeOf([message]);
    if (start !== undefined && size > room) break;
    if (message.role !== 'tool') start = index;
  }
  return start ?? 0;
}
