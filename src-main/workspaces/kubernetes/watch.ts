import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { logSwallowed } from '../../common/diagnostics';
import type { Api } from './api';
import type { ApiObject } from './objects';

/** The server ends each watch after this long, so a longer silence shows that the connection is dead. */
const WATCH_SECONDS = 30;
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 3000;

export interface Watcher<Item> {
  /** Is told of every object that exists. One that was made after `askedAt`, by `performance.now()`, may be missing. */
  listed(items: Item[], askedAt: number): void;
  changed(item: Item, isDeleted: boolean): void;
  failed(error: unknown): void;
}

/** Follows a collection until the result is disposed of, and reconnects by itself. It never keeps the process alive. */
export function watch<Item extends ApiObject>(
  api: Api,
  path: string,
  selector: Record<string, string>,
  watcher: Watcher<Item>,
): Disposable {
  const stop = new AbortController();
  const { signal } = stop;
  let version: string | undefined;

  async function list(): Promise<string | undefined> {
    const askedAt = performance.now();
    const all = await api.send<ApiObject & { items: Item[] }>({ method: 'GET', path, query: selector, signal });
    watcher.listed(all.items, askedAt);
    return all.metadata.resourceVersion;
  }

  async function follow(resourceVersion = ''): Promise<void> {
    const timeoutSeconds = String(WATCH_SECONDS);
    const query = { ...selector, watch: 'true', allowWatchBookmarks: 'true', resourceVersion, timeoutSeconds };
    const response = await api.open({ method: 'GET', path, query, signal }, (WATCH_SECONDS + 5) * 1000);
    response.socket.unref();
    try {
      for await (const line of createInterface({ input: response.on('error', () => {}) })) {
        const { type, object } = JSON.parse(line) as { type: string; object: Item };
        // The server no longer has the changes since this version, so the collection must be listed again.
        if (type === 'ERROR') return void (version = undefined);
        version = object.metadata.resourceVersion;
        if (type !== 'BOOKMARK') watcher.changed(object, type === 'DELETED');
      }
    } finally {
      response.destroy();
    }
  }

  async function keepUp(): Promise<void> {
    for (let pause = FIRST_PAUSE_MS; !signal.aborted; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
      const began = performance.now();
      try {
        await follow((version ??= await list()));
      } catch (error) {
        if (signal.aborted) return;
        logSwallowed('watching a cluster', error);
        watcher.failed(error);
        version = undefined;
      }
      if (performance.now() - began > LONGEST_PAUSE_MS) pause = FIRST_PAUSE_MS;
      await sleep(pause, undefined, { ref: false });
    }
  }

  void keepUp();
  return { [Symbol.dispose]: () => stop.abort() };
}
