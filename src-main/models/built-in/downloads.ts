import { join } from 'node:path';
import { type Problem, ProblemError, problemOf } from '../../../src-shared/problem';
import type { DownloadProgress } from '../../../src-shared/settings/models';
import { removeFile } from '../../common/held-files';
import { download, partsOf, sizeOf } from './download';
import { OFFERS } from './offers';

export interface DownloadsOptions {
  /** The folder that downloads go to. */
  dir: string;
  hub: string;
  fetch: typeof fetch;
}

/** Fetches the offered models, one at a time. */
export class Downloads {
  #current: { progress: DownloadProgress; stop: AbortController; done: Promise<unknown> } | null = null;
  #problem: Problem | null = null;

  constructor(private readonly options: DownloadsOptions) {}

  /** Returns the download that is under way, or why the last one failed. */
  status(): { download: DownloadProgress | null; problem: Problem | null } {
    return { download: this.#current?.progress ?? null, problem: this.#problem };
  }

  partialBytes(id: string): number {
    return Math.max(0, ...partsOf(this.#pathOf(id)).map(sizeOf));
  }

  /** Resolves with false if the download was cancelled or failed, as `status` then says. */
  async start(id: string): Promise<boolean> {
    const offer = OFFERS.find((candidate) => candidate.id === id);
    if (!offer) throw new ProblemError(`There is no model "${id}" to download.`);
    if (this.#current) throw new ProblemError('A model is being downloaded already. Wait for it, or cancel it.');
    const path = this.#pathOf(id);
    const progress: DownloadProgress = { id, phase: 'downloading', bytes: this.partialBytes(id), total: offer.bytes };
    const stop = new AbortController();
    const onProgress = (now: Omit<DownloadProgress, 'id'>): void => void Object.assign(progress, now);
    const done = download({ ...this.options, repository: offer.repository, path, signal: stop.signal, onProgress })
      .catch((error: unknown) => void (this.#problem = problemOf(error)))
      .finally(() => (this.#current = null));
    this.#problem = null;
    this.#current = { progress, stop, done };
    return Boolean(await done);
  }

  /** What has arrived is kept, so that the download can go on later. */
  async cancel(): Promise<void> {
    this.#current?.stop.abort();
    await this.#current?.done;
  }

  /** Cancels this model's download, and deletes what has arrived of it. */
  async discard(id: string): Promise<void> {
    if (this.#current?.progress.id === id) await this.cancel();
    if (OFFERS.some((offer) => offer.id === id)) for (const part of partsOf(this.#pathOf(id))) await removeFile(part);
  }

  #pathOf(id: string): string {
    return join(this.options.dir, `${id}.gguf`);
  }
}
