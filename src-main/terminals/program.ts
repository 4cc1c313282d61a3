import { execFile } from 'node:child_process';
import { messageOf } from '../../src-shared/problem';
import { logSlow } from '../common/diagnostics';
import type { Environment } from './environment';

export interface Program {
  file: string;
  args: readonly string[];
  env?: Environment;
}

/** A program that a terminal starts on pipes, confined as its commands are. */
export interface SpawnedProgram extends Program {
  /** Keeps the program from writing to the terminal's folder. */
  readOnly?: boolean;
  /**
   * The user's folders and files in which an outside agent keeps its sign-in and its sessions. The program sees them
   * although they are hidden. What it writes there goes to `keptIn`, where its next start finds it, or is lost for null.
   */
  state?: { paths: readonly string[]; keptIn: string | null };
}

const DEADLINE_MS = 30_000;

/** Runs a program to its end, and never rejects. `text` is its output, or its error message after a failure. */
export function runProgram({ file, args, env }: Program): Promise<{ ok: boolean; text: string }> {
  const began = performance.now();
  return new Promise<{ ok: boolean; text: string }>((resolve) => {
    execFile(file, args, { env, timeout: DEADLINE_MS, killSignal: 'SIGKILL', windowsHide: true }, (error, out, err) =>
      resolve(error ? { ok: false, text: err.trim() || error.message } : { ok: true, text: out.trim() }),
    );
  })
    .catch((error: unknown) => ({ ok: false, text: messageOf(error) }))
    .finally(() => logSlow('a helper program of the terminals', performance.now() - began));
}
