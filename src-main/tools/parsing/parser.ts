import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { extname, join, parse } from 'node:path';
import pLimit from 'p-limit';
import { abortable } from '../../common/abortable';
import type { FromHost, ParserSpec } from './parser-host';

const HOST = join(import.meta.dirname, `parser-host${extname(import.meta.filename)}`);
const IDLE_MS = 30_000;

export class ParserLimitError extends Error {
  readonly limit: 'time' | 'memory';

  constructor(limit: ParserLimitError['limit']) {
    super(`It passed its ${limit} limit.`);
    this.limit = limit;
  }
}

/** Sends one job and resolves with the answer. It rejects with what the worker threw, or a `ParserLimitError`. */
export type Parser = (job: object | string, signal: AbortSignal) => Promise<unknown>;

/**
 * Parses untrusted input in a process of its own. On the main thread that would freeze every run and the Stop button,
 * and a mere thread that runs out of memory can take the app down with it. The process takes one job at a time, starts
 * when it is needed and ends when it is idle.
 */
export function createParser(spec: () => ParserSpec, seconds: number): Parser {
  let host: ChildProcess | null = null;
  let idle: NodeJS.Timeout | undefined;
  const queue = pLimit(1);

  function start(): ChildProcess {
    const child = fork(HOST, [JSON.stringify(spec())], {
      // On Windows a process keeps its folder from being deleted.
      cwd: parse(process.execPath).root,
      env: { ...process.env, ELECTRON_RUN_AS_NODE: '1', NODE_OPTIONS: undefined },
      execArgv: [],
      serialization: 'advanced',
      // Parsers log pieces of what they read, which must not reach the command line's output.
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    // A job's own timer keeps the app alive while there is something to wait for.
    child.unref();
    child.channel?.unref();
    const lost = (): void => {
      if (host === child) retire();
    };
    return child
      .on('error', lost)
      .on('exit', lost)
      .on('message', (message: FromHost) => 'answer' in message || lost());
  }

  function retire(): void {
    host?.kill('SIGKILL');
    host = null;
  }

  const ask: Parser = async (job, signal) => {
    signal.throwIfAborted();
    clearTimeout(idle);
    const child = (host ??= start());
    const failed = new AbortController();
    const clock = setTimeout(() => failed.abort(new ParserLimitError('time')), seconds * 1000);
    const died = (code: number | null, cause: string | null): void =>
      failed.abort(new Error(`the reader ended with ${cause ?? `exit code ${code}`}`));
    child.once('exit', died).send(job);
    try {
      const [reply] = (await once(child, 'message', { signal: AbortSignal.any([signal, failed.signal]) })) as [
        FromHost,
      ];
      if ('outOfMemory' in reply) throw new ParserLimitError('memory');
      if ('error' in reply) throw Object.assign(new Error(), reply.error);
      idle = setTimeout(retire, IDLE_MS).unref();
      return reply.answer;
    } catch (error) {
      retire();
      signal.throwIfAborted();
      failed.signal.throwIfAborted();
      throw error;
    } finally {
      clearTimeout(clock);
      child.off('exit', died);
    }
  };

  // A stopped run does not wait for the jobs that are ahead of its own.
  return (job, signal) => abortable(queue(ask, job, signal), signal);
}
