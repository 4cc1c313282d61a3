import pLimit from 'p-limit';
import { runQueued } from '../common/abortable';
import { waitForLock } from '../storage/file-lock';

/** Runs jobs on a folder one at a time, in the order asked. With a lock file, that holds across processes. */
export class FolderLock {
  readonly #file: string | undefined;
  readonly #queue = pLimit(1);

  constructor(file?: string) {
    this.#file = file;
  }

  /** An abort ends the wait at once. A job that has begun is always waited for. */
  run<T>(job: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    const locked = async (): Promise<T> => {
      using _lock = this.#file ? await waitForLock(this.#file, signal) : null;
      return await job();
    };
    return runQueued(this.#queue, locked, signal);
  }
}
