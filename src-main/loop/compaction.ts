import type { EventOf, LogEvent } from '../../src-shared/log/events';
import { type Message, NO_USAGE, tokensOf } from '../../src-shared/log/messages';
import { type Problem, ProblemError } from '../../src-shared/problem';
import { cutMiddle } from '../../src-shared/text';
import { USUAL_CHARS_PER_TOKEN } from '../../src-shared/tokens';
import { estimateTokens, fit, fixedSize, roomFor, sizeOf } from './context';
import { currentRequests, type Entry, historyOf } from './history';
import { contextOf } from './model-size';
import type { Asker } from './run';
import { losesText, sheddable, sizeSaved } from './shed';
import { summarise } from './summarise';

/** These four are fractions of the size at which a history is compacted. */
const KEPT_AS_IS = 0.35;
const ENOUGH_AFTER_SHEDDING = 0.6;
const WORTH_SUMMARISING = 0.3;
const SUMMARY = 0.2;
/** A failed summary costs as much as a good one, so the next try waits until the history has grown by this factor. */
const GROWTH_BEFORE_RETRY = 1.25;
/** A server's token count is trusted only within this range of bytes per token. */
const BYTES_PER_TOKEN = { least: 1.5, most: 6 };

const messagesOf = (entries: readonly Entry[]): Message[] => entries.map(({ message }) => message);

/** Keeps a run's history within its limit by shedding old output, and then by summarising. The log keeps everything. */
export class Compactor {
  readonly #asker: Asker;
  #retryAbove = 0;

  constructor(asker: Asker) {
    this.#asker = asker;
  }

  /** `room` is the most history, in bytes, that the model can be sent. */
  async compactIfDue(entries: readonly Entry[], room: number): Promise<void> {
    const { transcript } = this.#asker;
    const size = sizeOf(messagesOf(entries));
    if (size <= Math.min(room, (this.#asker.compactAt() * BYTES_PER_TOKEN.least) / 2)) return;
    const limit = Math.min(room, this.#statedLimit(entries));
    if (size <= limit) return;

    const requests = currentRequests(transcript);
    const older = entries.slice(0, startOfKept(entries, limit * KEPT_AS_IS));
    const loose = older.filter(({ seq }) => !requests.has(seq));
    const canReadAgain = this.#asker.setup().tools.some(({ name }) => name === 'read_file');
    const spare = canReadAgain ? sheddable(loose) : [];
    const saved = sizeSaved(spare);
    const needsSummary =
      size - saved > limit * ENOUGH_AFTER_SHEDDING && sizeOf(messagesOf(loose)) - saved >= limit * WORTH_SUMMARISING;
    if (needsSummary && size > this.#retryAbove) {
      const problem = await this.#sumUp(older, entries, { room, limit, focus: '' });
      this.#retryAbove = problem ? size * GROWTH_BEFORE_RETRY : 0;
      if (!problem) return;
      const message = `Earlier messages could not be summed up, so the longest are cut short where they do not fit. ${problem.message}`;
      transcript.append({ type: 'warning', runId: transcript.runId, problem: { ...problem, message } });
    }
    // A changed history invalidates the provider's cache, so a small gain is taken only if the history does not fit.
    if (spare.length === 0 || (size <= room && saved < limit * SUMMARY)) return;
    this.#shed(spare, entries);
  }

  /** Summarises the whole history, for `/compact`. Throws when no summary can be had. */
  async compactAll(focus: string): Promise<void> {
    const entries = historyOf(this.#asker.transcript);
    const setup = this.#asker.setup();
    const room = roomFor(setup, await contextOf(this.#asker, setup.model));
    const limit = Math.min(room, this.#statedLimit(entries));
    const problem = await this.#sumUp(entries, entries, { room, limit, focus });
    if (problem) throw new ProblemError(`The conversation was not compacted. ${problem.message}`, problem.fix);
  }

  /** Converts `compactAt` to bytes of history, at the rate at which the provider counted the last request. */
  #statedLimit(entries: readonly Entry[]): number {
    const { transcript, compactAt } = this.#asker;
    const fixed = fixedSize(this.#asker.setup());
    const last = transcript.events().findLast(isReplyOrCompaction);
    const counted = last?.type === 'reply' ? tokensOf(last.reply.usage) : 0;
    const sent = fixed + sizeOf(messagesOf(entries.filter(({ seq }) => seq <= (last?.seq ?? 0))));
    const rate = sent / counted;
    // The provider also counts reasoning, which `sizeOf` does not, so only an unusually low count is distrusted.
    const whole =
      compactAt() * (rate <= BYTES_PER_TOKEN.most ? Math.max(rate, BYTES_PER_TOKEN.least) : USUAL_CHARS_PER_TOKEN);
    // Long instructions must not leave so little room for the history that every step compacts it.
    return Math.max(whole - fixed, whole / 2);
  }

  async #sumUp(
    older: readonly Entry[],
    entries: readonly Entry[],
    { room, limit, focus }: { room: number; limit: number; focus: string },
  ): Promise<Problem | null> {
    const { transcript } = this.#asker;
    const answer = await summarise(this.#asker, messagesOf(older), { room, focus });
    if ('problem' in answer) return answer.problem;
    const summary = cutMiddle(answer.summary, Math.floor(limit * SUMMARY));
    const requests = currentRequests(transcript);
    const kept = entries.filter(({ seq }, index) => index >= older.length || requests.has(seq));
    const tokens = estimateTokens(
      this.#asker.setup(),
      fit([...messagesOf(kept), { role: 'user', text: summary }], room),
    );
    const upTo = older.at(-1)?.seq ?? 0;
    transcript.append({
      type: 'compacted',
      runId: transcript.runId,
      summary,
      upTo,
      coversFirst: true,
      usage: answer.usage,
      tokens,
    });
    return null;
  }

  #shed(spare: readonly Entry[], entries: readonly Entry[]): void {
    const { transcript } = this.#asker;
    const shed = spare.map((entry) => {
      const { seq, event } = entry;
      return event?.type === 'tool_ended' && losesText(entry)
        ? { seq, outputId: transcript.saveOutput(event.text) }
        : { seq };
    });
    const tokens = estimateTokens(this.#asker.setup(), messagesOf(entries.filter((entry) => !spare.includes(entry))));
    const upTo = spare.at(-1)?.seq ?? 0;
    transcript.append({ type: 'compacted', runId: transcript.runId, summary: '', upTo, shed, usage: NO_USAGE, tokens });
  }
}

function isReplyOrCompaction(event: LogEvent): event is EventOf<'reply' | 'compacted'> {
  return event.type === 'reply' || event.type === 'compacted';
}

/** Returns where the kept entries start. The latest step is always kept, and a tool result stays with its call. */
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
