import { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { app } from 'electron';
import { z } from 'zod';
import { version } from '../../package.json';
import { runCli } from '../cli/cli';
import { EXIT } from '../cli/console';
import { setSuspended, watchSuspension } from '../common/suspension';
import { startEngine } from './start-engine';

/** How long a Stop may take to save the work. The launcher waits longer than this before it kills us. */
const STOP_PATIENCE_MS = 120_000;

/** The command line is an Electron process with no window, because only Electron can open the saved keys. */
export async function startCommandLine(home: string, encodedArguments: string): Promise<void> {
  app.dock?.hide();
  const stop = new AbortController();
  const overdue = new AbortController();
  stop.signal.addEventListener('abort', () => {
    // The commands in hand hear of the Stop first, so that nothing that was suspended gets to go on.
    setImmediate(() => setSuspended(false));
    setTimeout(() => {
      overdue.abort();
      setImmediate(() => void exit(EXIT.interrupted));
    }, STOP_PATIENCE_MS);
  });
  // The launcher closes our input on SIGINT or SIGTERM, and the system does if the launcher is killed.
  // It is read as a socket, because on Windows Electron's `process.stdin` has always ended.
  createInterface({ input: new Socket({ fd: 0, writable: false }) })
    .on('line', (line) => setSuspended(line === 'suspend' && !stop.signal.aborted))
    .on('close', () => stop.abort())
    .on('error', () => stop.abort());
  // While we are suspended, the terminal belongs to the user's shell.
  watchSuspension((suspended) => {
    for (const stream of [process.stdout, process.stderr]) stream[suspended ? 'cork' : 'uncork']();
  });
  // A reader that has gone, such as `head`, is a Stop too.
  process.stdout.on('error', () => stop.abort());
  process.stderr.on('error', () => {});
  // Chromium turns a signal sent straight to this process into a quit.
  app.on('before-quit', (event) => {
    event.preventDefault();
    stop.abort();
  });

  const code = await runCli({
    args: z.array(z.string()).parse(JSON.parse(encodedArguments)),
    version,
    console: {
      out: (text) => process.stdout.write(text),
      err: (text) => process.stderr.write(text),
      signal: stop.signal,
      overdue: overdue.signal,
    },
    async openEngine() {
      await app.whenReady();
      return (await startEngine(home, false)).engine;
    },
  });
  await exit(code);
}

async function exit(code: number): Promise<void> {
  await Promise.all(
    [process.stdout, process.stderr].map((stream) => new Promise((flushed) => stream.write('', flushed))),
  );
  app.exit(code);
}
