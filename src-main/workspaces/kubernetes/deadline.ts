import { logSwallowed } from '../../common/diagnostics';
import { LEASE_SECONDS } from '../remote/host';
import type { Job } from './objects';

const RENEW_MS = 15_000;
const RETRY_MS = 2000;
/** The Job controller turns the deadline into nanoseconds, so a far larger one would overflow. */
const LONGEST_SECONDS = 2 ** 31 - 1;

/**
 * Keeps a Job's `activeDeadlineSeconds`. While the pod waits, no process there can see that Muster has died, so a short
 * deadline serves as the lease. Once the pod runs, the deadline is the run's own limit.
 */
export class Deadline implements Disposable {
  readonly #patch: (seconds: number) => Promise<unknown>;
  /** This is by the wall clock, which also counts the time that a laptop sleeps. */
  #countedFrom = Date.now();
  #renewedAt = Date.now();
  #job: Job | undefined;
  #final: number | null = null;
  #timer: NodeJS.Timeout | undefined;
  #isPatching = false;
  #isDisposed = false;

  constructor(patch: (seconds: number) => Promise<unknown>) {
    this.#patch = patch;
    this.#schedule(RENEW_MS);
  }

  /** Whether the short deadline may have passed for want of a renewal, as it does while this computer sleeps. */
  get hasLapsed(): boolean {
    return !this.#job?.spec?.suspend && Date.now() - this.#renewedAt > LEASE_SECONDS * 1000 - RETRY_MS;
  }

  observe(job: Job | undefined): void {
    if (!job || job === this.#job) return;
    const wasSuspended = this.#job?.spec?.suspend;
    this.#job = job;
    // Kubernetes starts the count again when a queue resumes the Job.
    if (wasSuspended && !job.spec?.suspend) this.#countedFrom = this.#renewedAt = Date.now();
    // A renewal that had timed out may still have reached the server, after the final deadline did.
    if (this.#final !== null && job.spec?.activeDeadlineSeconds !== this.#final) this.#schedule(RETRY_MS);
  }

  /** Gives the pod `seconds` from now. The patch goes in the background, and is repeated until it succeeds. */
  extend(seconds: number): void {
    this.#final = this.#after(seconds);
    void this.#renew();
  }

  [Symbol.dispose](): void {
    this.#isDisposed = true;
    clearTimeout(this.#timer);
  }

  #after(seconds: number): number {
    const elapsed = Math.max(0, Date.now() - this.#countedFrom) / 1000;
    return Math.min(Math.ceil(elapsed + seconds), LONGEST_SECONDS);
  }

  #schedule(ms: number): void {
    clearTimeout(this.#timer);
    if (this.#isDisposed) return;
    this.#timer = setTimeout(() => void this.#renew(), ms);
    // The watches do not keep the process alive, so this timer does while a caller waits for the pod.
    if (this.#final !== null) this.#timer.unref();
  }

  async #renew(): Promise<void> {
    if (this.#isPatching) return;
    clearTimeout(this.#timer);
    const final = this.#final;
    if (final === null && this.#job?.spec?.suspend) return this.#schedule(RENEW_MS);
    if (final !== null && this.#job?.spec?.activeDeadlineSeconds === final) return;
    this.#isPatching = true;
    try {
      const [began, hadLapsed] = [Date.now(), this.hasLapsed];
      await this.#patch(final ?? this.#after(LEASE_SECONDS));
      // The cluster takes a patch for a Job that has failed, too, so a late one proves nothing.
      if (!hadLapsed) this.#renewedAt = began;
      if (final === null) this.#schedule(this.#final === null ? RENEW_MS : 0);
    } catch (error) {
      logSwallowed("renewing a Job's deadline", error);
      this.#schedule(RETRY_MS);
    } finally {
      this.#isPatching = false;
    }
  }
}
