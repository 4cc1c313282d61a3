import { addAbortListener } from 'node:events';
import { posix } from 'node:path';
import type { Readable } from 'node:stream';
import { buffer, text } from 'node:stream/consumers';
import pLimit from 'p-limit';
import { ProblemError } from '../../../../src-shared/problem';
import { oneLine } from '../../../../src-shared/text';
import { abortable } from '../../../common/abortable';
import { watchSuspension } from '../../../common/suspension';
import type { Connection } from './connection';
import type { Frame } from './frames';
import { Pieces } from './pieces';
import { type Code, onOneLine, word } from './words';

const UPLOAD_BYTES = 256 * 1024;
/** Small pieces are removed late, which makes a program that prints line by line send them in fewer, larger ones. */
const REMOVE_AFTER_MS = 100;
const LARGE_PIECE_BYTES = 16 * 1024;
const MOST_REMOVED_AT_ONCE = 500;
const MOST_ANSWER_BYTES = 2 ** 20;

/** A program on another machine. It goes on while the link is down. */
export interface RemoteProgram {
  /** The mark of all its processes. */
  mark: string;
  /** The caller reads both outputs, or the program blocks. */
  stdout: Readable;
  stderr: Readable;
  /** Resolves when both outputs have ended. The code is null if the session was lost. */
  exited: Promise<number | null>;
  /** Resolves when the program, and all that it started, is gone. */
  end(this: void): Promise<void>;
}

export interface StartOptions {
  /** The path of a named pipe to make, which is the program's input. */
  input?: string;
  /** Whether the program may leave processes behind, which are then ended with it. */
  mayLeaveProcesses?: boolean;
  /** Runs once the program has ended, however it did. */
  after?: Code | undefined;
}

interface Running {
  /** Whether it is one of a run's, and no script of Muster's own. */
  isWork: boolean;
  outputs: [stdout: Pieces, stderr: Pieces];
  code: PromiseWithResolvers<number | null>;
}

/** Starts programs on another machine, sends it files, and brings their output back, all over one connection. */
export class Session {
  readonly connection: Connection;
  readonly #id: string;
  readonly #running = new Map<string, Running>();
  /** The files to remove, as words. */
  readonly #spent: Code[] = [];
  #removal: NodeJS.Timeout | undefined;
  #ending: { marks: string[]; done: Promise<unknown> } | undefined;
  #started = 0;

  constructor(connection: Connection, id: string) {
    this.connection = connection;
    this.#id = id;
    connection.on('frame', (frame) => this.#receive(frame));
    const inOrder = pLimit(1);
    const suspension = watchSuspension((isOn) => void inOrder(() => this.#pause(isOn)).catch(() => {}));
    connection.lost.addEventListener('abort', () => {
      suspension[Symbol.dispose]();
      clearTimeout(this.#removal);
      for (const running of this.#running.values()) giveUp(running);
    });
  }

  /** In `script`, `$session` is the session's folder. The script is on no command line, so it may hold a key. */
  start(script: Code, { input, mayLeaveProcesses = false, after }: StartOptions = {}): RemoteProgram {
    const mark = this.#id + String(++this.#started).padStart(7, '0');
    const output = (stream: number): Pieces =>
      new Pieces((number, bytes) => this.#taken(`${mark}.${stream}.${number}`, bytes >= LARGE_PIECE_BYTES));
    const running: Running = {
      isWork: mayLeaveProcesses,
      outputs: [output(1), output(2)],
      code: Promise.withResolvers(),
    };
    this.#running.set(mark, running);
    if (this.connection.lost.aborted) giveUp(running);

    const file = `"$session"/programs/${mark}`;
    // The program has its mark before it looks for the stop, and a stop is noted before the sweep. So neither is missed.
    const opening = 'session=${0%/programs/*}; [ ! -e "$0.stop" ] || exit 137\n';
    const sweeping = mayLeaveProcesses ? `[ -e "\${0%.after}.stop" ] || sh "\${0%/programs/*}/sweep.sh" ${mark}\n` : '';
    const last = sweeping + (after ?? '');
    const steps = [
      `printf %s ${onOneLine(opening + script)} >${file}`,
      last && `printf %s ${onOneLine(last)} >${file}.after`,
      input ? `mkfifo ${word(input)} && detach host ${mark} 0<>${word(input)}` : `detach host ${mark}`,
    ];
    this.#removeSpent();
    this.connection.send(steps.filter(Boolean).join(' && '));

    const [stdout, stderr] = running.outputs;
    const exited = Promise.all([running.code.promise, stdout.ended, stderr.ended]).then(([code]) => {
      this.#running.delete(mark);
      return code;
    });
    let ended: Promise<void> | undefined;
    const end = async (): Promise<void> => {
      if (!this.#running.has(mark)) return;
      // A pump whose output nobody reads would never come to its end.
      for (const { stream } of running.outputs) stream.resume();
      await Promise.all([this.#end(mark), exited]);
    };
    return { mark, stdout: stdout.stream, stderr: stderr.stream, exited, end: () => (ended ??= end()) };
  }

  /** Runs a script of Muster's own to its end, and returns what it printed. `doing` is for the error's message. */
  async run(doing: string, script: Code, signal?: AbortSignal): Promise<string> {
    signal?.throwIfAborted();
    const { stdout, stderr, exited, end } = this.start(script);
    using _stop = signal && addAbortListener(signal, () => void end().catch(() => {}));
    const [output, complaint, code] = await Promise.all([buffer(bounded(stdout)), text(bounded(stderr)), exited]);
    for (const each of [signal, this.connection.lost]) each?.throwIfAborted();
    if (code === 0) return output.toString();
    const cause = oneLine(complaint, 400) || `exit code ${code}`;
    throw new ProblemError(`${this.connection.machine} could not ${doing}: ${cause}`, 'machines');
  }

  /** Writes a new file. It resolves when all of it is queued, so a later request finds it whole. */
  async upload(path: string, source: Iterable<Uint8Array> | AsyncIterable<Uint8Array>): Promise<void> {
    const { connection } = this;
    // A run's folder may be removed while some of its input is on the way.
    const ifPlaced = `[ ! -d ${word(posix.dirname(path))} ] ||`;
    let isBegun = false;
    for await (const bytes of source) {
      for (let at = 0; at < bytes.length; at += UPLOAD_BYTES) {
        await connection.untilRoom();
        const code = `${ifPlaced} cat "$payload" ${isBegun ? '>>' : '>'}${word(path)}`;
        connection.send(code, { payload: bytes.subarray(at, at + UPLOAD_BYTES) });
        isBegun = true;
      }
    }
    if (!isBegun) connection.send(`${ifPlaced} true >${word(path)}`);
  }

  /** Writes a line to a named pipe, without waiting for a reader. */
  ring(pipe: string, line: string, unless?: AbortSignal): void {
    this.#removeSpent();
    this.connection.send(`[ ! -p ${word(pipe)} ] || echo ${word(line)} 1<>${word(pipe)}`, { unless });
  }

  /** Removes a file soon. */
  remove(path: string): void {
    this.#spend([word(path)], false);
  }

  /** Freezes the runs' programs while Muster is suspended, or lets them go on. */
  async #pause(isSuspended: boolean): Promise<void> {
    const marks = [...this.#running].flatMap(([mark, { isWork }]) => (isWork ? mark : []));
    if (marks.length > 0) await this.#sweep(marks, isSuspended ? 'STOP' : 'CONT');
  }

  #sweep(marks: readonly string[], signal = ''): Promise<unknown> {
    return this.run('signal its processes', `sh "$session/sweep.sh" '(${marks.join('|')})' ${signal}`);
  }

  /** A sweep reads every process, so the programs that end together share one. */
  async #end(mark: string): Promise<void> {
    const file = `"$session"/programs/${mark}`;
    this.connection.send(`[ ! -e ${file} ] || true >${file}.stop || :`);
    if (!this.#ending) {
      const marks: string[] = [];
      const done = new Promise(setImmediate).then(() => {
        this.#ending = undefined;
        return this.#sweep(marks);
      });
      this.#ending = { marks, done };
    }
    this.#ending.marks.push(mark);
    await abortable(this.#ending.done, this.connection.lost).catch((error: unknown) => {
      if (!this.connection.lost.aborted) throw error;
    });
  }

  #receive({ label, body }: Frame): void {
    const [, mark = '', stream, number] = /^(\d{17})\.([012])\.(\d{1,15})$/.exec(label) ?? [];
    if (!mark) return;
    const running = this.#running.get(mark);
    if (running && stream !== '0') return running.outputs[Number(stream) - 1]?.add(Number(number), body);
    running?.code.resolve(Number.parseInt(body.toString()) || (body.length > 0 ? 0 : 1));
    this.#taken(label, false);
  }

  #taken(piece: string, isUrgent: boolean): void {
    this.#spend([`"$session"/out/${piece}`, `"$session"/data/${piece}`], isUrgent);
  }

  #spend(files: readonly Code[], isUrgent: boolean): void {
    if (this.connection.lost.aborted) return;
    this.#spent.push(...files);
    if (isUrgent || this.#spent.length > MOST_REMOVED_AT_ONCE) this.#removeSpent();
    else this.#removal ??= setTimeout(() => this.#removeSpent(), REMOVE_AFTER_MS).unref();
  }

  #removeSpent(): void {
    clearTimeout(this.#removal);
    this.#removal = undefined;
    if (this.#spent.length > 0) this.connection.send(`rm -f ${this.#spent.splice(0).join(' ')} || :`);
  }
}

function giveUp({ outputs, code }: Running): void {
  for (const output of outputs) output.end();
  code.resolve(null);
}

/** Keeps the start of an output, and reads the rest without keeping it. */
async function* bounded(output: Readable): AsyncGenerator<Buffer> {
  let size = 0;
  for await (const chunk of output as AsyncIterable<Buffer>)
    if ((size += chunk.length) <= MOST_ANSWER_BYTES) yield chunk;
}
