import { EventEmitter, once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { messageOf } from '../../../../src-shared/problem';
import { oneLine } from '../../../../src-shared/text';
import { abortable, abortableResource } from '../../../common/abortable';
import { logFault } from '../../../common/diagnostics';
import type { Host, Link } from '../host';
import { type Frame, Frames } from './frames';
import { cannotUse, firstLine, laterLine, type SessionSpec } from './greeting';
import { LeaseRanOut, MachineLost } from './lost';
import type { Code } from './words';

/** A piece has at most 64 KiB. What a login prints before the greeting may be longer. */
const MOST_FRAME_BYTES = 2 ** 20;
/** Uploads wait while this much has not been confirmed, so that other requests are not stuck behind them. */
const MOST_UNCONFIRMED_BYTES = 2 * 2 ** 20;
/** A link that has been silent for this many beats is taken for dead. */
const SILENT_BEATS = 3;
const GREETING_MS = 45_000;
const RETRY_MS = { first: 100, most: 3000 };
const CLOSE_MS = 5000;

interface Request {
  number: number;
  code: Code;
  payload: Uint8Array | undefined;
  unless: AbortSignal | undefined;
  madeAt: number;
}

interface Events {
  frame: [Frame];
  /** The link has dropped, or is back. */
  link: [isUp: boolean];
  confirmed: [];
}

/** Carries a session's requests over one link after another. Each request runs once, and in order. */
export class Connection extends EventEmitter<Events> implements AsyncDisposable {
  readonly machine: string;
  readonly #host: Host;
  readonly #spec: SessionSpec;
  readonly #lost = new AbortController();
  readonly #unconfirmed: Request[] = [];
  #sent = 0;
  #link: Link | undefined;
  /** These times are by the wall clock, which goes on while this computer sleeps. */
  #heardAt = Date.now();
  /** When the latest request that the machine has confirmed was made. The lease lasts at least from then. */
  #renewedAt = Date.now();
  /** An outage lasts until a link confirms a request, since a link may greet and then drop at once. */
  #outage: { deadline: number; waitMs: number } | undefined;
  #beats: NodeJS.Timeout | undefined;
  #closed: Promise<void> | undefined;
  #hasClosedThere = false;

  static async open(machine: string, host: Host, spec: SessionSpec, signal: AbortSignal): Promise<Connection> {
    const connection = new Connection(machine, host, spec);
    await connection.#connect(firstLine, signal).catch((error: unknown) => {
      signal.throwIfAborted();
      throw cannotUse(machine, messageOf(error));
    });
    connection.#beats = setInterval(() => connection.#beat(), spec.lease.beatSeconds * 1000);
    void host.gone.then((cause) => connection.#end(connection.#loss(cause)));
    return connection;
  }

  private constructor(machine: string, host: Host, spec: SessionSpec) {
    super();
    this.setMaxListeners(0);
    this.machine = machine;
    this.#host = host;
    this.#spec = spec;
  }

  /** Aborts, with a `MachineLost`, when the session is gone for good. */
  get lost(): AbortSignal {
    return this.#lost.signal;
  }

  /** If `unless` aborts while the request waits for a link, the request does nothing. */
  send(code: Code, { payload, unless }: { payload?: Uint8Array; unless?: AbortSignal } = {}): void {
    if (this.lost.aborted) return;
    const request = { number: ++this.#sent, code, payload, unless, madeAt: Date.now() };
    this.#unconfirmed.push(request);
    this.#write(request);
  }

  /** Whether the machine has confirmed that nothing of the session is left. */
  get hasClosedThere(): boolean {
    return this.#hasClosedThere;
  }

  async untilUp(): Promise<void> {
    while (!this.#link) await abortable(once(this, 'link'), this.lost);
  }

  async untilRoom(): Promise<void> {
    const waiting = (): number => this.#unconfirmed.reduce((sum, { payload }) => sum + (payload?.length ?? 0), 0);
    while (waiting() > MOST_UNCONFIRMED_BYTES) await abortable(once(this, 'confirmed'), this.lost);
  }

  /** Whether the machine sends anything within this time. */
  async answersWithin(ms: number): Promise<boolean> {
    const asked = Date.now();
    this.send('beat');
    await delay(ms, undefined, { ref: false });
    return this.#heardAt >= asked;
  }

  /** Ends all of the session's processes and removes its folder. If there is no link, the lease does that. */
  [Symbol.asyncDispose](): Promise<void> {
    return (this.#closed ??= this.#close());
  }

  /** Lets go of a session whose host is about to be deleted. */
  abandon(): void {
    this.#end(new MachineLost(this.machine, 'It was closed.'));
  }

  async #close(): Promise<void> {
    const link = this.#link;
    this.send('close');
    this.#link = undefined;
    this.abandon();
    if (!link) return;
    using _link = link;
    await Promise.allSettled([abortable(link.ended, AbortSignal.timeout(CLOSE_MS))]);
  }

  #write({ number, code, payload, unless }: Request): void {
    const input = this.#link?.input;
    input?.write(`${number} ${payload?.length ?? 0} ${unless?.aborted ? ':' : code}\n`, 'latin1');
    if (payload?.length) input?.write(Buffer.concat([payload, Buffer.from('\n')]));
  }

  #confirm(number: number): void {
    const firstLeft = this.#unconfirmed.findIndex((request) => request.number > number);
    const confirmed = this.#unconfirmed.splice(0, firstLeft < 0 ? Infinity : firstLeft);
    this.#renewedAt = confirmed.at(-1)?.madeAt ?? this.#renewedAt;
    this.emit('confirmed');
  }

  #beat(): void {
    const { beatSeconds } = this.#spec.lease;
    // After a block of this process, the answer to the last beat may still be unread, so the look comes a moment later.
    const link = this.#link;
    setImmediate(() => {
      if (link && Date.now() - this.#heardAt > SILENT_BEATS * beatSeconds * 1000) this.#drop(link, 'It fell silent.');
    });
    if (link) this.send('beat');
  }

  /** Starts a link, and resolves once it serves the session. */
  async #connect(line: typeof firstLine, signal: AbortSignal): Promise<void> {
    const frames = new Frames(MOST_FRAME_BYTES);
    const link = await abortableResource(this.#host.connect(signal), signal);
    const greeting = Promise.withResolvers<void>();
    using _timer = setTimeout(() => greeting.reject(new Error('Its shell did not answer.')), GREETING_MS);
    let isServing = false;
    const fail = (cause: string): void => {
      greeting.reject(new Error(cause));
      this.#drop(link, cause);
    };
    const greet = ({ label, body }: Frame): void => {
      if (label === 'restarted') greeting.reject(new LeaseRanOut(this.machine));
      // What was fetched while the folder was being deleted may lack files, so the run must not simply go on from that.
      if (label === 'lost')
        greeting.reject(this.#loss("Muster's folder there was deleted, perhaps in the middle of a step."));
      if (label === 'refused') fail(oneLine(body.toString(), 400));
      if (label !== 'ready' || signal.aborted) return;
      isServing = true;
      this.#serveOver(link, Number(body.toString()));
      greeting.resolve();
    };
    link.output.on('data', (chunk: Buffer) => {
      try {
        this.#heardAt = Date.now();
        for (const frame of frames.take(chunk)) {
          if (isServing) this.#receive(frame);
          else greet(frame);
        }
      } catch (error) {
        fail(messageOf(error));
      }
    });
    void link.ended.then(fail);
    link.input.write(line(this.#spec, frames.nonce), 'latin1');
    await abortable(greeting.promise, signal).catch((error: unknown) => {
      link[Symbol.dispose]();
      throw error;
    });
  }

  #serveOver(link: Link, lastRun: number): void {
    this.#link = link;
    this.#confirm(lastRun);
    for (const request of this.#unconfirmed) this.#write(request);
    this.send('beat');
    this.emit('link', true);
  }

  #receive(frame: Frame): void {
    const [kind, number] = frame.label.split('.');
    if (kind === 'seen') this.#outage = undefined;
    if (kind === 'seen') this.#confirm(Number(number));
    else if (kind === 'closed') this.#hasClosedThere = true;
    else if (kind === 'failed') this.#lose('It could not write a file of its own. Check that its disk has room.');
    else this.emit('frame', frame);
  }

  #drop(link: Link, cause: string): void {
    if (link !== this.#link) return;
    this.#link = undefined;
    link[Symbol.dispose]();
    this.emit('link', false);
    this.#reconnect(cause).catch(logFault);
  }

  /** Tries for a little longer than the lease lasts, by a clock that stands still while this computer sleeps. */
  async #reconnect(whyDropped: string): Promise<void> {
    const deadline = performance.now() + this.#spec.lease.seconds * 1500;
    const outage = (this.#outage ??= { deadline, waitMs: RETRY_MS.first });
    let cause = whyDropped;
    while (performance.now() < outage.deadline) {
      try {
        await delay(outage.waitMs, undefined, { signal: this.lost });
        outage.waitMs = Math.min(outage.waitMs * 2, RETRY_MS.most);
        return await this.#connect(laterLine, this.lost);
      } catch (error) {
        if (this.lost.aborted) return;
        if (error instanceof MachineLost) return this.#end(error);
        cause = messageOf(error);
      }
    }
    this.#lose(`The connection dropped, and could not be made again. ${cause}`);
  }

  /** Says why the session is gone. If its lease may have run out, that is why, which the machine cannot know. */
  #loss(cause: string): MachineLost {
    const isExpired = Date.now() - this.#renewedAt > this.#spec.lease.seconds * 1000;
    return isExpired ? new LeaseRanOut(this.machine) : new MachineLost(this.machine, cause);
  }

  #lose(cause: string): void {
    this.#end(new MachineLost(this.machine, cause));
  }

  #end(reason: MachineLost): void {
    const link = this.#link;
    this.#link = undefined;
    link?.[Symbol.dispose]();
    clearInterval(this.#beats);
    this.#unconfirmed.length = 0;
    this.#lost.abort(reason);
  }
}
