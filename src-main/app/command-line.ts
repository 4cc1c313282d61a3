import { app } from 'electron';
import { version } from '../../package.json';
import { runCli } from '../cli/cli';
import { EXIT } from '../cli/console';
import { openDoor } from '../commands/door';
import { setSuspended, watchSuspension } from '../common/suspension';
import { listenToLauncher, takeArguments } from './launcher';
import { startEngine } from './start-engine';

/** How long a Stop may take to save the work. The launcher waits longer than this before it kills the process. */
const STOP_PATIENCE_MS = 120_000;

/** The command line is an Electron process with no window, because only Electron can open the saved keys. */
export async function startCommandLine(home: string): Promise<void> {
  app.dock?.hide();
  const stop = new AbortController();
  const overdue = new AbortController();
  stop.signal.addEventListener('abort', () => {
    // Work is resumed only after the running commands have heard of the Stop, so that none of them goes on.
    setImmediate(() => setSuspended(false));
    setTimeout(() => {
      overdue.abort();
      setImmediate(() => void exit(EXIT.interrupted));
    }, STOP_PATIENCE_MS);
  });
  // A library that logs must not write into the JSON or the protocol on standard output.
  console.log = console.info = console.debug = console.error;
  const input = listenToLauncher(stop);
  // While work is suspended, the terminal belongs to the user's shell, so output is held back.
  watchSuspension((suspended) => {
    for (const stream of [process.stdout, process.stderr]) stream[suspended ? 'cork' : 'uncork']();
  });
  // When the output's reader has gone, as `head` does, that counts as a Stop too.
  process.stdout.on('error', () => stop.abort());
  process.stderr.on('error', () => {});
  // Chromium turns a signal sent straight to this process into a quit.
  app.on('before-quit', (event) => {
    event.preventDefault();
    stop.abort();
  });

  const code = await runCli({
    args: takeArguments(),
    ...input,
    version,
    console: {
      out: (text) => process.stdout.write(text),
      err: (text) => process.stderr.write(text),
      signal: stop.signal,
      overdue: overdue.signal,
    },
    async openDoor() {
      await app.whenReady();
      return openDoor((await startEngine(home)).engine);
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
