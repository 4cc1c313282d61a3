import type { Push } from '../../src-shared/ipc';
import { type Delta, type LogEvent, publicEvent } from '../../src-shared/log/events';
import type { Conversation } from '../orchestrator/conversation/conversation';

const FRAME_MS = 16;
/** Subagents' events are sent less often. Drawing takes longer with more runs, so the delay grows with their number. */
const SUBAGENT_FRAME_MS = { least: 250, most: 1000, forEachRun: 5 };

/** Returns a function that schedules `act` for one frame later. Further calls within that frame add nothing. */
export function onceAFrame(act: () => void, frameMs = (): number => FRAME_MS): (() => void) & Disposable {
  let timer: NodeJS.Timeout | undefined;
  const schedule = (): void => {
    timer ??= setTimeout(() => {
      timer = undefined;
      act();
    }, frameMs());
  };
  return Object.assign(schedule, { [Symbol.dispose]: () => clearTimeout(timer) });
}

/** Keeps the window in step with the conversation that it shows: its new events, and the live text that is on screen. */
export class Feed implements Disposable {
  readonly conversation: Conversation;
  readonly #send: (push: Push) => void;
  readonly #readLive: (runIds: Iterable<string | null>) => Delta[];
  readonly #owned = new DisposableStack();
  readonly #schedule = this.#owned.use(onceAFrame(() => this.#flush()));
  readonly #scheduleLater = this.#owned.use(onceAFrame(this.#schedule, () => this.#subagentFrameMs()));
  #sent: number;
  #watched = new Set<string | null>([null]);

  constructor(conversation: Conversation, send: (push: Push) => void) {
    const { journal } = conversation;
    this.conversation = conversation;
    this.#send = send;
    this.#sent = journal.events.length;
    this.#readLive = journal.live.reader();
    this.#owned.use(
      journal.listen((event) => {
        const canWait = !runsOf(event).some((runId) => this.#watched.has(runId)) && conversation.scheduler.busy;
        return canWait ? this.#scheduleLater() : this.#schedule();
      }),
    );
    this.#owned.use(journal.live.listen((runId) => this.#watched.has(runId) && this.#schedule()));
    this.#schedule();
  }

  /** Returns the events from before the feed began. */
  past(): LogEvent[] {
    return this.conversation.journal.events.slice(0, this.#sent).map(publicEvent);
  }

  watch(runIds: readonly string[]): void {
    this.#watched = new Set([null, ...runIds]);
    this.#schedule();
  }

  [Symbol.dispose](): void {
    this.#owned.dispose();
  }

  #subagentFrameMs(): number {
    const { least, most, forEachRun } = SUBAGENT_FRAME_MS;
    return Math.min(most, Math.max(least, this.conversation.journal.runs.size * forEachRun)) - FRAME_MS;
  }

  #flush(): void {
    const events = this.conversation.journal.events.slice(this.#sent).map(publicEvent);
    const deltas = this.#readLive(this.#watched);
    this.#sent += events.length;
    if (events.length || deltas.length)
      this.#send({ type: 'frame', conversationId: this.conversation.info().id, events, deltas });
  }
}

/** Returns the runs that an event is about. Null stands for the main agent and the conversation as a whole. */
function runsOf(event: LogEvent): (string | null)[] {
  if (event.type === 'applied') return event.entries.map(({ runId }) => runId);
  return ['runId' in event ? event.runId : null];
}
