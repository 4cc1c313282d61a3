import { execFile } from 'node:child_process';
import { messageOf } from '../../src-shared/problem';
import { logSlow } from '../common/diagnostics';
import type { Environment } from './environment';

export interface Program {
  file: string;
  args: readonly string[];
  env?: Environment;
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
