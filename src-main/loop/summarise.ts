import type { Message, Usage } from '../../src-shared/log/messages';
import type { Problem } from '../../src-shared/problem';
import { cutMiddle } from '../../src-shared/text';
import { chargeUnused } from './charge';
import system from './compaction-prompt.md?raw';
import { fit, sizeOf, textOf } from './context';
import type { Asker } from './run';

const MAX_OVERFLOWS = 2;

/** Asks the run's model for a summary of these messages. `focus` is what the user wants it to keep. */
export async function summarise(
  asker: Asker,
  messages: readonly Message[],
  { room, focus }: { room: number; focus: string },
): Promise<{ summary: string; usage: Usage } | { problem: Problem }> {
  const { transcript, models, signal } = asker;
  const { model, thinking } = asker.setup();
  for (let overflows = 0; ; overflows++) {
    const most = overflows === 0 ? room : Math.floor(Math.min(room, sizeOf(messages)) / 2 ** overflows);
    const record = fit(messages, most).map((message) => `[${message.role}]\n${textOf(message)}`);
    const { reply, problem, overflow } = await models.step({
      model,
      thinking: thinking === 'off' ? 'off' : 'low',
      system: focus ? `${system}\nThe user asks this of the summary: ${focus}` : system,
      history: [{ role: 'user', text: cutMiddle(record.join('\n\n'), most) }],
      tools: [],
      signal,
      urgent: transcript.runId === null,
      isOneOff: true,
      onQueued: asker.onQueued,
      beforeRequest: asker.beforeRequest,
      onCharge: (usage) => chargeUnused(transcript, usage),
      onDelta() {},
      onRetry: (retry) => transcript.append({ type: 'retrying', runId: transcript.runId, ...retry }),
      onWarning() {},
    });
    if (!signal.aborted && !problem && reply.text.trim()) return { summary: reply.text, usage: reply.usage };
    chargeUnused(transcript, reply.usage);
    signal.throwIfAborted();
    if (!overflow || overflows === MAX_OVERFLOWS)
      return { problem: problem ?? { message: 'The model wrote no summary.' } };
  }
}
