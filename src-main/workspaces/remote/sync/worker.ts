import pLimit from 'p-limit';
import { messageOf } from '../../../../src-shared/problem';
import { oneLine } from '../../../../src-shared/text';
import { launchScript } from '../programs/launch';
import { Frames } from '../session/frames';
import type { RemoteProgram } from '../session/session';
import { type Code, words, writing } from '../session/words';
import type { Site } from '../site';

/** One answer is held in memory. It may be the largest file that is fetched, or a batch of files that has grown. */
const MOST_FRAME_BYTES = 160 * 2 ** 20;

/** The frames of one answer, by their labels. */
export type Reply = Partial<Record<'gone' | 'listed' | 'files', Buffer>>;
type Take = (reply: Reply) => Promise<void>;

export interface Request {
  /** Sends the files that the code needs, whose paths begin with `stem`, and returns the code. */
  prepare(this: void, stem: string): Code | Promise<Code>;
  /** Is called with the answer, before any later answer is looked at. */
  take?: Take;
  /** If this aborts before the request has left, it is never run, and never answered. */
  unless?: AbortSignal;
}

/**
 * Muster's end of worker.sh. A request that fails loses the site, because the two copies of the files would differ from
 * then on.
 */
export class Worker implements AsyncDisposable {
  /** The named pipe on which a shell says that a command has ended. */
  readonly bell: string;
  readonly #site: Site;
  readonly #program: RemoteProgram;
  readonly #takeChanges: Take;
  readonly #inOrder = pLimit(1);
  readonly #waiting = new Map<string, { take: Take | undefined; resolve: () => void }>();
  #taking: Promise<void> | undefined;
  #asked = 0;
  #isClosed = false;

  /** `takeChanges` gets what has changed after each command. */
  constructor(site: Site, takeChanges: Take) {
    const frames = new Frames(MOST_FRAME_BYTES);
    const command = `sh ${words([`${site.control}/worker.sh`, site.control, site.state, frames.nonce])}`;
    this.#site = site;
    this.#takeChanges = takeChanges;
    this.bell = `${site.control}/requests`;
    // The user's profile may put other tools first on the PATH than those that the machine was checked for.
    const script = `path_before=$PATH\n${launchScript(site, { command, before: 'PATH=$path_before:$PATH' })}`;
    this.#program = site.session.start(script, { input: this.bell });
    this.#read(frames).catch((error: unknown) => site.lose(oneLine(messageOf(error), 500)));
  }

  /** Requests run in the order in which they are made. */
  ask({ prepare, take, unless }: Request): Promise<void> {
    const { session, control } = this.#site;
    const name = `request-${++this.#asked}`;
    const { promise, resolve } = Promise.withResolvers<void>();
    this.#waiting.set(name, { take, resolve });
    const send = async (): Promise<void> => {
      const code = await prepare(`${control}/${name}`);
      if (this.#isClosed) return;
      session.connection.send(writing(`${control}/${name}`, code));
      session.ring(this.bell, name, unless);
    };
    this.#inOrder(send).catch((error: unknown) => this.#site.lose(oneLine(messageOf(error), 500)));
    return this.#site.wait(promise);
  }

  /** Resolves when the changes of the command with this token have been taken. */
  afterCommand(token: string): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<void>();
    this.#waiting.set(token, { take: this.#takeChanges, resolve });
    return this.#site.wait(promise);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#isClosed = true;
    // Nothing of the run's is left by now, so the worker need only be told to go, which is quicker than a sweep.
    this.#site.session.ring(this.bell, 'quit');
    await Promise.allSettled([this.#taking]);
  }

  async #read(frames: Frames): Promise<void> {
    const { session, control } = this.#site;
    let complaint = '';
    this.#program.stderr.setEncoding('utf8').on('data', (more: string) => (complaint = (complaint + more).slice(-500)));
    let reply: Reply = {};
    for await (const chunk of this.#program.stdout as AsyncIterable<Buffer>) {
      for (const { label, body } of this.#isClosed || this.#site.lost.aborted ? [] : frames.take(chunk)) {
        if (label === 'gone' || label === 'listed' || label === 'files') reply[label] = body;
        const [, name = '', code] = /^done ([\w-]+) (\d+)$/.exec(label) ?? [];
        if (!name || this.#isClosed) continue;
        if (code !== '0')
          throw new Error(`Its files could not be kept in step. ${body.toString() || 'Check that its disk has room.'}`);
        const { take, resolve } = this.#waiting.get(name) ?? { take: this.#takeChanges };
        await (this.#taking = take?.(reply));
        reply = {};
        this.#waiting.delete(name);
        resolve?.();
        if (name.startsWith('request-')) session.remove(`${control}/${name}`);
      }
    }
    await this.#program.exited;
    if (!this.#isClosed) throw new Error(`Muster's helper there ended. ${complaint}`);
  }
}
