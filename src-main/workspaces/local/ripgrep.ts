import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { dirname, join, posix, sep } from 'node:path';
import { ProblemError } from '../../../src-shared/problem';
import { logSlow } from '../../common/diagnostics';
import type { Resolved } from './paths';

const MAX_OUTPUT_BYTES = 16 * 2 ** 20;
const TIMEOUT_SECONDS = 60;
const ALWAYS = ['--no-config', '--hidden', '--null', '--no-messages', '--no-ignore-messages'];

export interface Search {
  output: string;
  /** This is false when there was more output than could be kept. */
  complete: boolean;
}

/** Runs ripgrep in a folder. It follows no link, and never enters a `.git`. */
export async function ripgrep(
  { real: cwd, enter = [] }: Omit<Resolved, 'path'>,
  options: readonly string[],
  names: readonly string[],
  signal: AbortSignal,
): Promise<Search> {
  const { rgPath } = await import('@vscode/ripgrep');
  const program = rgPath.replace(/\.asar(?=[/\\])/, '.asar.unpacked');
  // In a repository, this flag would make the ignore files of the folders above it count, which they must not.
  const ignoreRules = inRepository(cwd) ? [] : ['--no-require-git'];
  const args = [...ALWAYS, ...ignoreRules, ...options, '--glob=!.git', '--', ...names.map((name) => `./${name}`)];
  signal.throwIfAborted();
  const timeout = TIMEOUT_SECONDS * 1000;
  const began = performance.now();
  // To find the ignore files above a folder, ripgrep resolves its path, and so must be where that is mounted.
  const [file = program, ...line] = [...enter, program, ...args];
  const child = spawn(file, line, { cwd, timeout, windowsHide: true, stdio: ['ignore', 'pipe', 'pipe'] });
  const stop = (): boolean => child.kill();
  signal.addEventListener('abort', stop);

  const chunks: Buffer[] = [];
  let size = 0;
  let complaint = '';
  child.stdout.on('data', (chunk: Buffer) => {
    chunks.push(chunk);
    size += chunk.length;
    if (size > MAX_OUTPUT_BYTES) stop();
  });
  child.stderr.setEncoding('utf8').on('data', (text: string) => (complaint += text));
  await once(child, 'close').finally(() => signal.removeEventListener('abort', stop));
  logSlow('ripgrep', performance.now() - began);

  signal.throwIfAborted();
  const complete = size <= MAX_OUTPUT_BYTES;
  if (complete && child.killed) {
    throw new ProblemError(`The search took over ${TIMEOUT_SECONDS} seconds. Search a smaller folder.`);
  }
  if (child.exitCode === 2 && complaint) {
    const cause = complaint.replace(/^rg: /, '').split('\n\n')[0]?.trim();
    throw new ProblemError(`The pattern is not valid: ${cause}\nCorrect it, or escape special characters with \\.`);
  }
  return { output: Buffer.concat(chunks).toString(), complete };
}

function inRepository(dir: string): boolean {
  return existsSync(join(dir, '.git')) || (dirname(dir) !== dir && inRepository(dirname(dir)));
}

/** Converts a path that ripgrep printed in the folder `base` to the form that the model uses. */
export function foundPath(base: string, printed: string): string {
  return posix.join(base, printed.split(sep).join('/'));
}
