import { appendFileSync, mkdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import log from 'electron-log/node';
import { ProblemError } from '../../src-shared/problem';
import { renamePathSync } from './held-files';
import { outlineError } from './outline-error';

const MAX_BYTES = 1024 * 1024;
const SLOW_MS = 1000;

// Nothing is written until the log is started. electron-log would also report its own failures on the console, where
// they would mix with the command line's output.
log.transports.file.level = false;
log.transports.console.level = false;
log.transports.console.writeFn = () => {};

/** How often each entry has come up in this process. */
const counts = new Map<string, number>();

export function diagnosticLogPath(home: string): string {
  return join(home, 'logs', 'muster.log');
}

/** Makes the log's file if it is missing, as when the user has deleted its folder, and returns its path. */
export function ensureDiagnosticLog(home: string): string {
  const path = diagnosticLogPath(home);
  mkdirSync(dirname(path), { recursive: true });
  appendFileSync(path, '', { mode: 0o600 });
  return path;
}

/** Starts the diagnostic log of a home. A log that cannot be written stays empty. */
export function startDiagnosticLog(home: string): void {
  const path = diagnosticLogPath(home);
  const { file } = log.transports;
  file.level = 'info';
  // electron-log would look for the name in a package.json, and throw where it finds none.
  file.setAppName('Muster');
  file.resolvePathFn = () => path;
  file.format = `[{iso}] [${process.pid}] {text}`;
  file.writeOptions = { flag: 'a', mode: 0o600, encoding: 'utf8' };
  // electron-log counts only what its own process wrote, and several processes share the file. With a limit of one
  // byte it asks before every entry, and the file's real size decides.
  file.maxSize = 1;
  file.archiveLogFn = () => {
    const size = statSync(ensureDiagnosticLog(home)).size;
    if (size > MAX_BYTES) renamePathSync(path, join(home, 'logs', 'muster.old.log'));
  };
  counts.clear();
  try {
    ensureDiagnosticLog(home);
  } catch {
    // There is nowhere to report this, and Muster works without its log.
  }
}

/** Records a failure that has no caller left to hear of it. */
export function logFault(error: unknown): void {
  // A `ProblemError` has been shown to the user already. Anything else is a bug, and its stack is wanted.
  if (error instanceof ProblemError) return;
  console.error(error);
  write(`fault: ${outlineError(error)}`);
}

/** Records an error that the caller goes on without. `what` is a fixed phrase, never a user's or a model's text. */
export function logSwallowed(what: string, error: unknown): void {
  write(`swallowed: ${what}: ${outlineError(error)}`);
}

/** Records that something took `ms`, if that is slow. `what` is a fixed phrase, never a user's or a model's text. */
export function logSlow(what: string, ms: number): void {
  // A time counts as a repeat only of times that are within a factor of two, so that a far worse one is always written.
  if (ms >= SLOW_MS)
    write(`slow: ${what}: ${Math.round(ms)} ms`, `slow: ${what}: ${Math.floor(Math.log2(ms / SLOW_MS))}`);
}

/** Writes a repeated entry only the 1st, 2nd, 4th, 8th time and so on, so that it cannot push the others out. */
function write(entry: string, key = entry): void {
  const count = (counts.get(key) ?? 0) + 1;
  counts.set(key, count);
  if (Number.isInteger(Math.log2(count))) log.info(count === 1 ? entry : `(${count} times) ${entry}`);
}
