// The entry of a parser's process. Tests run it unbuilt, so it can import only packages and types.
// The parser itself runs in a thread, so that this one is free to watch its memory and to notice that the app has gone.
import { Worker } from 'node:worker_threads';

const CHECK_MS = 50;

export interface ParserSpec {
  /** The path of a worker's entry, or with `eval` its source. */
  entry: string;
  eval?: boolean;
  workerData?: unknown;
  megabytes: number;
}

/** An error travels as its fields, because its own properties would be lost on the way. */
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
  // An ordinary exit would wait for the thread.
  if (!process.connected) process.kill(process.pid, 'SIGKILL');
  // A limit on the heap would leave out buffers, which are what a decompression bomb fills.
  if (process.memoryUsage.rss() > spec.megabytes * 2 ** 20) send({ outOfMemory: true });
}, CHECK_MS);
