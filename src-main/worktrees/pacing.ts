import { abortable } from '../common/abortable';
import { waitForLock } from '../storage/file-lock';

/** Runs jobs one at a time, in the order asked. With a lock file, that holds across processes. */
export class Mutex {
  readonly #lockFile: string | undefined;
  #last: Promise<unknown> = Promise.resolve();

  constructor(lockFile?: string) {
    this.#lockFile = lockFile;
  }

  async run<T>(job: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    const before = this.#last;
    const done = Promise.withResolvers<void>();
    this.#last = before.then(() => done.promise);
    try {
      await abortable(before, signal);
      using _lock = this.#lockFile ? await waitForLock(this.#lockFile, signal) : null;
      return await job();
    } finally {
      done.resolve();
    }
  }
}
