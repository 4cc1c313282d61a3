// The entry of a parser's process. Tests run it unbuilt, so it can import only packages and types.
// The parser runs in a worker thread, so that the main thread can watch the memory and notice that the app has gone.
import { Worker } from 'node:worker_threads';

const CHECK_MS = 50;

export interface ParserSpec {
  /** The path of a worker's entry, or with `eval` its source. */
  entry: string;
  eval?: boolean;
  workerData?: unknown;
  megabytes: number;
}

/** An error is sent as a plain object, because serializing an `Error` would lose its own properties. */
export type FromHost = { answer: unknown } | { error: object } | { outOfMemory: true };

const spec = JSON.parse(process.argv[2] ?? '') as ParserSpec;
const send = (message: FromHost): unknown => process.send?.(message);
const worker = new Worker(spec.entry, { eval: spec.eval, workerData: spec.workerData });

process.on('message', (job) => worker.postMessage(job));
worker.on('message', (answer: unknown) => send({ answer }));
worker.on('error', (error: Error) =>
  send({ error: Object.assign({ name: error.name, message: error.message }, error) }),
);

setInterval(() => {
  // The process kills itself, because an ordinary exit would wait for the worker thread.
  if (!process.connected) process.kill(process.pid, 'SIGKILL');
  // A limit on the heap would leave out buffers, which are what a decompression bomb fills.
  if (process.memoryUsage.rss() > spec.megabytes * 2 ** 20) send({ outOfMemory: true });
}, CHECK_MS);
