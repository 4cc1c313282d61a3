import pLimit from 'p-limit';
import { abortable } from '../common/abortable';
import { waitForLock } from '../storage/file-lock';

/** Runs jobs on a folder one at a time, in the order asked. With a lock file, that holds across processes. */
export class FolderLock {
  readonly #file: string | undefined;
  readonly #queue = pLimit(1);

  constructor(file?: string) {
    this.#file = file;
  }

  /** An abort ends the wait at once. A job that has begun is always waited for. */
  async run<T>(job: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    const [granted, released] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
    void this.#queue(() => {
      granted.resolve();
      return released.promise;
    });
    try {
      await abortable(granted.promise, signal);
      using _lock = this.#file ? await waitForLock(this.#file, signal) : null;
      return await job();
    } finally {
      released.resolve();
    }
  }
}
