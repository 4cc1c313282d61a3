import { registerHooks } from 'node:module';
import { messageOf } from '../../../../src-shared/problem';
import type { FromWorker, Job, LoadOptions, Outcome, ToWorker } from '../protocol';
import { preferSystemAllocator } from './allocator';
import { formatOf } from './format';
import { generate, type Loaded } from './generate';
import { load } from './load';
import { Sequences } from './sequences';

// The channel closes however the app ends. An ordinary exit would wait for the threads that are computing.
const die = (): void => void process.kill(process.pid, 'SIGKILL');
process.on('disconnect', die);
if (!process.connected) die();

// The library looks for Electron's API, which this process lacks. Importing `electron` would start a download.
registerHooks({
  resolve(specifier, context, next) {
    if (specifier === 'electron') throw new Error('This process has no Electron API.');
    return next(specifier, context);
  },
});

preferSystemAllocator();

function send(message: FromWorker): void {
  process.send?.(message);
}

async function start(options: LoadOptions): Promise<Loaded | null> {
  try {
    const context = await load(options);
    const format = formatOf(context.model);
    const sequences = new Sequences(Array.from({ length: context.totalSequences }, () => context.getSequence()));
    send({ type: 'loaded', contextWindow: context.contextSize });
    return { context, format, sequences };
  } catch (error) {
    send({ type: 'unusable', message: messageOf(error) });
    return null;
  }
}

const loading = start(JSON.parse(process.argv[2] ?? '') as LoadOptions);
const running = new Map<number, AbortController>();

async function step(id: number, job: Job): Promise<void> {
  const stop = new AbortController();
  running.set(id, stop);
  const loaded = await loading;
  if (!loaded) return;
  const outcome = await generate(loaded, job, {
    signal: stop.signal,
    onStart: (input) => send({ type: 'started', id, input }),
    onDelta: (kind, text) => send({ type: 'delta', id, kind, text }),
  }).catch((error: unknown): Outcome => {
    const message = `The built-in model failed (${messageOf(error)}). Try again, or choose another model in Settings → Models.`;
    return { kind: 'failed', message };
  });
  running.delete(id);
  send({ type: 'ended', id, outcome });
}

process.on('message', (message: ToWorker) => {
  if (message.type === 'step') void step(message.id, message.job);
  else running.get(message.id)?.abort();
});
