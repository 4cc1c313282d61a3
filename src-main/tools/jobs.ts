import type { EventOf } from '../../src-shared/log/events';
import { messageOf, ProblemError } from '../../src-shared/problem';
import { oneLine } from '../../src-shared/text';
import { abortable } from '../common/abortable';
import type { CommandOptions, CommandResult, RunTerminal } from '../terminals/terminal';

const MAX_JOBS = 8;
const UNREAD_KEPT = 200_000;
const SHOWN_WITH_NEWS = 1500;
/** This timeout is in effect no limit. A job ends with its run. */
const JOB_SECONDS = 2_000_000;

type Ended = Pick<CommandResult, 'exitCode' | 'failedInPipe' | 'notes' | 'causes'>;

interface Job {
  command: string;
  /** The start time, in milliseconds since 1970. */
  startedAt: number;
  controller: AbortController;
  done: Promise<void>;
  unread: string;
  result: Ended | null;
  /** Whether the model knows that the job has ended. */
  isTold: boolean;
}

/** A command that may become a job. */
export interface PossibleJob {
  options: Required<Pick<CommandOptions, 'signal' | 'onOutput' | 'onStart'>>;
  /** Makes the command a job, and returns the job's number. */
  adopt(running: Promise<Ended>): number;
}

type StartOptions = Pick<CommandOptions, 'signal' | 'queueing'> & { outsideSandbox: boolean };
type Open = (options: { outsideSandbox: boolean }) => Promise<RunTerminal>;
type OnEnded = (ending: Pick<EventOf<'job_ended'>, 'job' | 'exitCode' | 'failedInPipe'>) => void;

/** A run's background commands. Each has a shell of its own, so a timeout in the lasting shell does not end it. */
export class Jobs implements AsyncDisposable {
  readonly #open: Open;
  readonly #onEnded: OnEnded;
  readonly #onChange: () => void;
  readonly #jobs = new Map<number, Job>();
  #lastId = 0;

  /** `onEnded` is called when a job ends without having been stopped, and `onChange` whenever one starts or ends. */
  constructor(open: Open, onEnded: OnEnded, onChange = (): void => {}) {
    this.#onChange = onChange;
    this.#open = open;
    this.#onEnded = onEnded;
  }

  running(): { id: number; command: string; startedAt: number }[] {
    return [...this.#jobs].flatMap(([id, { command, startedAt, result }]) =>
      result ? [] : { id, command, startedAt },
    );
  }

  /** Stops a job, and resolves when its processes are gone. The job's output can still be read. */
  async stop(id: number): Promise<void> {
    const job = this.#jobs.get(id);
    job?.controller.abort();
    await job?.done;
  }

  /** Resolves when the command has had its turn and started, so that the model never counts on a job that still waits. */
  async start(command: string, { outsideSandbox, signal, queueing }: StartOptions): Promise<number> {
    const possibleJob = this.prepare(command);
    const opened = await this.#open({ outsideSandbox });
    const { promise: started, resolve: onStart } = Promise.withResolvers<void>();
    void started.then(possibleJob.options.onStart);
    const options = { ...possibleJob.options, queueing, onStart, isJob: true, timeoutSeconds: JOB_SECONDS };
    const run = async (): Promise<CommandResult> => {
      await using terminal = opened;
      return await terminal.run(command, options);
    };
    const running = run();
    await Promise.allSettled([abortable(Promise.race([started, running]), signal)]);
    const id = possibleJob.adopt(running);
    if (signal.aborted) await this.stop(id);
    signal.throwIfAborted();
    return id;
  }

  /** Prepares a command that may become a job. Throws when there are too many jobs already. */
  prepare(command: string): PossibleJob {
    const running = this.running().map(({ id }) => id);
    if (running.length >= MAX_JOBS)
      throw new ProblemError(`${MAX_JOBS} jobs are running already: ${running.join(', ')}. Stop one first.`);
    const controller = new AbortController();
    const job: Job = {
      command,
      startedAt: Date.now(),
      controller,
      done: Promise.resolve(),
      unread: '',
      result: null,
      isTold: false,
    };
    const onOutput = (text: string): void => {
      job.unread += text;
      if (job.unread.length > UNREAD_KEPT * 2)
        job.unread = `[… earlier output cut …]\n${job.unread.slice(-UNREAD_KEPT)}`;
    };
    return {
      options: { signal: controller.signal, onOutput, onStart: () => void (job.startedAt = Date.now()) },
      adopt: (ending) => {
        const id = ++this.#lastId;
        this.#jobs.set(id, job);
        job.done = ending
          .catch((error: unknown): Ended => ({ exitCode: null, notes: [messageOf(error)] }))
          .then((result) => {
            job.result = result;
            job.isTold = controller.signal.aborted;
            if (!job.isTold) this.#onEnded({ job: id, exitCode: result.exitCode, failedInPipe: result.failedInPipe });
            this.#onChange();
          });
        this.#onChange();
        return id;
      },
    };
  }

  /** Waits for the job to end, or for `until`, and returns the output since the last read. Forgets an ended job. */
  async read(
    id: number,
    options: { stop: boolean; until: AbortSignal },
  ): Promise<Pick<Job, 'startedAt' | 'unread' | 'result'>> {
    const { stop, until } = options;
    const job = this.#jobs.get(id);
    if (!job)
      throw new ProblemError(`There is no job ${id}. Your jobs are: ${[...this.#jobs.keys()].join(', ') || 'none'}.`);
    if (stop) {
      await this.stop(id);
    } else if (!until.aborted) {
      await Promise.race([job.done, new Promise((resolve) => until.addEventListener('abort', resolve))]);
    }
    const { startedAt, unread, result } = job;
    job.unread = '';
    if (result) this.#jobs.delete(id);
    return { startedAt, unread, result };
  }

  /** Reports, once, each job that has ended by itself. Otherwise a model would assume that its server still runs. */
  news(): string[] {
    return [...this.#jobs].flatMap(([id, job]) => {
      if (!job.result || job.isTold) return [];
      job.isTold = true;
      const { exitCode, failedInPipe, notes, causes = [] } = job.result;
      const name = `Job ${id} (${oneLine(job.command, 100)})`;
      const inPipe = failedInPipe ? `, but a program earlier in a pipe exited with ${failedInPipe}` : '';
      if (exitCode === 0) return [`${name} has ended with exit code 0${inPipe}.`];
      const how = exitCode === null ? notes.join(' ') : `Exit code ${exitCode}.`;
      const output = job.unread.slice(-SHOWN_WITH_NEWS).toWellFormed().trim();
      return [
        [`${name} has died. ${how}${output && ' Its last output:'}`, output, ...causes].filter(Boolean).join('\n'),
      ];
    });
  }

  /** Stops every job. New jobs can still be started afterwards. */
  async [Symbol.asyncDispose](): Promise<void> {
    const jobs = [...this.#jobs.values()];
    for (const { controller } of jobs) controller.abort();
    await Promise.all(jobs.map(({ done }) => done));
  }
}
