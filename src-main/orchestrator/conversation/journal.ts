import { type Attachment, isImage } from '../../../src-shared/attachments';
import { ofDeliberationBefore, withLatestAnswers } from '../../../src-shared/log/deliberations';
import type { Delta, EventBody, EventOf, LogEvent } from '../../../src-shared/log/events';
import { foldRuns } from '../../../src-shared/log/fold-runs';
import type { Ledger } from '../../../src-shared/log/record';
import type { Run } from '../../../src-shared/log/runs';
import { messageOf, ProblemError } from '../../../src-shared/problem';
import type { Transcript } from '../../loop/run';
import type { Log } from '../../storage/log';
import { outputPath } from '../../tools/saved-output';
import { Spending } from '../runs/spending';
import { LiveText } from './live-text';
import { upgradeEvent } from './upgrade-event';

/** An attachment is stored as a saved output, with this word in place of a run's id. */
const ATTACHED = 'attached';

/** One conversation's events, and the state that they fold into. Nothing else holds state that must outlast a crash. */
export class Journal {
  readonly conversationId: string;
  /** Muster's home, in which the files that go with the events are kept under the conversation's id. */
  readonly home: string;
  readonly events: LogEvent[] = [];
  readonly runs = new Map<string, Run>();
  record: Ledger = [];
  readonly spending = new Spending();
  readonly live = new LiveText();
  /** After a write fails, no other is tried until this is cleared. A log with a gap is worse than one that stops. */
  fault: ProblemError | null = null;
  readonly #log: Log;
  readonly #byRun = new Map<string | null, LogEvent[]>();
  readonly #byType = new Map<EventBody['type'], LogEvent[]>();
  readonly #images = new Map<string, Attachment>();
  readonly #listeners = new Set<(event: LogEvent) => void>();
  readonly #onFault: (fault: ProblemError) => void;

  /** `past` holds the first events of the log, which the caller has already read. */
  constructor(
    home: string,
    log: Log,
    conversationId: string,
    past: readonly LogEvent[],
    onFault: (fault: ProblemError) => void,
  ) {
    this.#onFault = onFault;
    this.#log = log;
    this.conversationId = conversationId;
    this.home = home;
    for (const event of past) this.#take(upgradeEvent(event));
    this.catchUp();
  }

  /** Reads the events that other processes have logged. */
  catchUp(): void {
    for (const event of this.#log.events(this.conversationId, this.events.at(-1)?.seq ?? 0))
      this.#take(upgradeEvent(event));
  }

  append(body: EventBody): void {
    this.#take(this.#written(() => this.#log.append(this.conversationId, body)));
  }

  /** Appends all of the events or none of them, even across a crash. */
  appendAll(bodies: readonly EventBody[]): void {
    for (const event of this.#written(() => this.#log.appendAll(this.conversationId, bodies))) this.#take(event);
  }

  /** Stops all further writes, which ends the conversation's work as a crash would. Recovery continues from there. */
  fail(cause: unknown): ProblemError {
    if (this.fault) return this.fault;
    const fault = new ProblemError(
      `Work has stopped. ${messageOf(cause)} What was done so far is kept, and comes back when there is room.`,
    );
    this.fault = fault;
    this.#onFault(fault);
    return fault;
  }

  /** Tells the user something, in the chat or on a run's card. */
  warn(runId: string | null, message: string, fix?: ProblemError['fix']): void {
    this.append({ type: 'warning', runId, problem: { message, fix } });
  }

  listen(listener: (event: LogEvent) => void): Disposable {
    this.#listeners.add(listener);
    return { [Symbol.dispose]: () => void this.#listeners.delete(listener) };
  }

  run(id: string): Run {
    const run = this.runs.get(id);
    if (!run) throw new ProblemError(`This conversation has no run with the id ${JSON.stringify(id)}.`);
    return run;
  }

  runsWhere(test: (run: Run) => boolean): Run[] {
    return [...this.runs.values()].filter(test);
  }

  /** Whether the run is below this parent, at any depth. */
  descendsFrom(run: Run, parentId: string | null): boolean {
    return run.parentId === parentId || (run.parentId !== null && this.descendsFrom(this.run(run.parentId), parentId));
  }

  /** Returns a run and all the runs below it. */
  family(runId: string): Run[] {
    return this.runsWhere((run) => run.id === runId || this.descendsFrom(run, runId));
  }

  /** Returns the runs whose work was in the base of this run's change, whether or not it has landed since. */
  builtOn({ change }: Run): Run[] {
    return (change?.builtOn ?? []).map((id) => this.run(id));
  }

  eventsOf(runId: string | null): readonly LogEvent[] {
    return this.#byRun.get(runId) ?? [];
  }

  all<Type extends EventBody['type']>(type: Type): EventOf<Type>[] {
    return (this.#byType.get(type) ?? []).filter((event): event is EventOf<Type> => event.type === type);
  }

  transcript(runId: string | null): Transcript {
    return {
      runId,
      events: () => this.eventsOf(runId),
      append: (body) => this.append(body),
      show: (kind: Delta['kind'], text) => this.live.add(runId, kind, text),
      clear: () => this.live.clear(runId),
      saveOutput: (text) => this.#log.saveOutput(this.conversationId, runId, text),
      savedOutput: (id) => this.#savedOutput(runId, id),
      savedImage: (id) => {
        const image = this.#images.get(id);
        const data = image && this.#savedOutput(runId, id);
        return image && data ? { name: image.name, mimeType: image.mimeType, data } : null;
      },
    };
  }

  /** Keeps a file that the user attached, and returns its id. */
  saveAttachment(content: string): string {
    return this.#log.saveOutput(this.conversationId, ATTACHED, content);
  }

  /** Returns a saved output or an attachment, whichever run it belongs to. */
  output(id: string): string | undefined {
    return this.#log.output(this.conversationId, id)?.text;
  }

  /** Returns the image with this id, if the run may see it. */
  imageFor(runId: string | null, id: string): Attachment | null {
    const image = this.#images.get(id);
    return image && this.#savedOutput(runId, id) !== null ? image : null;
  }

  /** A run may read its own outputs, its task's attachments, and the user's attachments unless sealed off from them. */
  #savedOutput(runId: string | null, id: string): string | null {
    const output = this.#log.output(this.conversationId, id);
    if (!output) return null;
    const run = runId === null ? null : this.run(runId);
    const mayRead =
      output.runId === runId ||
      run?.attachments?.some((attachment) => attachment.id === id) ||
      (output.runId === ATTACHED && (run?.sealedFiles?.includes(outputPath(id)) ?? true));
    return mayRead ? output.text : null;
  }

  #written<Value>(write: () => Value): Value {
    if (this.fault) throw this.fault;
    try {
      return write();
    } catch (error) {
      throw this.fail(error);
    }
  }

  /** Returns the main agent's events before a replaced turn, and earlier turns' late results, reports and answers. */
  #mainEventsBefore(turnId: string): LogEvent[] {
    const starts = new Map(this.all('turn_started').map((start) => [start.turnId, start.seq]));
    const from = starts.get(turnId) ?? Infinity;
    const events = this.eventsOf(null);
    const firstReply = events.find(({ type, seq }) => type === 'reply' && seq > from)?.seq ?? Infinity;
    const isEarlier = (runId: string): boolean => (starts.get(this.run(runId).turnId) ?? Infinity) < from;
    const isRetriedAnswer = ofDeliberationBefore(this.events, from);
    return events.filter((event) => {
      if (event.seq < from || isRetriedAnswer(event)) return true;
      return event.type === 'tool_ended'
        ? event.seq < firstReply
        : event.type === 'message' && event.delivers?.some(isEarlier);
    });
  }

  #take(event: LogEvent): void {
    this.events.push(event);
    addTo(this.#byType, event.type, event);
    if (event.type === 'turn_started' && event.replaces) this.#byRun.set(null, this.#mainEventsBefore(event.replaces));
    if ('runId' in event) addTo(this.#byRun, event.runId, event);
    if (this.events.at(-2)?.type === 'deliberation_ended')
      this.#byRun.set(null, withLatestAnswers(this.eventsOf(null), this.events));
    const attachments = ('attachments' in event && event.attachments) || [];
    for (const image of attachments.filter(isImage)) this.#images.set(image.id, image);
    this.record = foldRuns(this.runs, this.record, event);
    this.spending.fold(event);
    for (const listener of this.#listeners) listener(event);
  }
}

function addTo<Key>(index: Map<Key, LogEvent[]>, key: Key, event: LogEvent): void {
  const events = index.get(key) ?? [];
  events.push(event);
  index.set(key, events);
}
