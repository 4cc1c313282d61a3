import { ProblemError } from '../../src-shared/problem';
import { awakeTimeout } from '../common/suspension';

const LONGEST_TIMER_MS = 2 ** 31 - 1;
const WHAT_IS_LEFT =
  'all that it had put in the background with &. ' +
  'The next command gets a new one, with the folder and exported variables of the last command that finished.';

export function requireRunnable(command: string): void {
  if (command.includes('\0')) throw new ProblemError('A command cannot hold a NUL character. Write it as an escape.');
}

/** Tells the model that a command has taken its shell with it. */
export function shellEndedNote(byCommand: boolean): string {
  return `${byCommand ? 'The command exited the shell, which ended' : 'The shell was ended with'} ${WHAT_IS_LEFT}`;
}

export function newShellNote(why: string): string {
  return `${why}, so this command ran in a new shell, and what it had started with & is gone.`;
}

/** A promise that resolves when one of the signals aborts, or when `interrupt` is called. */
export class Interruption implements Disposable {
  readonly signal: AbortSignal;
  readonly #interrupted = Promise.withResolvers<undefined>();
  readonly promise = this.#interrupted.promise;
  readonly interrupt = (): void => this.#interrupted.resolve(undefined);

  constructor(...signals: AbortSignal[]) {
    this.signal = AbortSignal.any(signals);
    if (this.aborted) this.interrupt();
    this.signal.addEventListener('abort', this.interrupt);
  }

  get aborted(): boolean {
    return this.signal.aborted;
  }

  /** Interrupts after this time, unless the result has been disposed of. */
  after(seconds: number): Disposable {
    return awakeTimeout(this.interrupt, Math.min(seconds * 1000, LONGEST_TIMER_MS));
  }

  [Symbol.dispose](): void {
    this.signal.removeEventListener('abort', this.interrupt);
  }
}
