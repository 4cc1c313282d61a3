import type { BackgroundJob } from '../../../../src-shared/jobs';
import type { EventBody, LogEvent } from '../../../../src-shared/log/events';
import { oneLine } from '../../../../src-shared/text';
import type { Terminal } from '../../../terminals/terminal';
import { Jobs } from '../../../tools/jobs';
import { LeftRunning } from './left-running';

const FROM_BEFORE =
  'From the app: Muster has been started anew, so the background jobs that you started earlier are gone. Start again any that you need.';

type Listed = Omit<BackgroundJob, 'conversationId'>;

/**
 * Tracks what the main agent has running between its commands: its jobs, and the processes that its commands left
 * behind. The list is kept in memory and not in the log, because nothing in it outlives this process.
 */
export class MainJobs implements AsyncDisposable {
  readonly jobs: Jobs;
  readonly #onChange: () => void;
  readonly #shells = new Map<Terminal, { id: string; left: LeftRunning }>();
  readonly #news: string[] = [];
  #shellCount = 0;
  #hasLookedBack = false;

  constructor(open: (options: { outsideSandbox: boolean }) => Promise<Terminal>, onChange: () => void) {
    this.jobs = new Jobs(open, () => {}, onChange);
    this.#onChange = onChange;
  }

  /** Wraps a terminal so that each command is followed by a check for the processes that it left running. */
  watched(terminal: Terminal): Pick<Terminal, 'run'> {
    const shell = this.#shells.get(terminal) ?? {
      id: `shell-${++this.#shellCount}`,
      left: new LeftRunning(terminal, this.#onChange),
    };
    this.#shells.set(terminal, shell);
    return shell.left;
  }

  list(): Listed[] {
    const jobs = this.jobs.running().map((job) => ({ ...job, id: String(job.id), leftRunning: false }));
    const left = [...this.#shells.values()].flatMap(({ id, left: { commands } }): Listed | [] => {
      const command = commands.map((each) => each.command).join('\n');
      return commands[0] ? { id, command, startedAt: commands[0].startedAt, leftRunning: true } : [];
    });
    return [...jobs, ...left].toSorted((a, b) => a.startedAt - b.startedAt);
  }

  /** Stops one of the listed jobs, because the user asked for that. */
  async stop(id: string): Promise<void> {
    const job = this.list().find((each) => each.id === id);
    if (!job) return;
    this.noteStopped([job]);
    const shell = this.#shells.values().find((each) => each.id === id);
    await (shell ? shell.left.stop() : this.jobs.stop(Number(id)));
  }

  /** Queues a notice that the user stopped these jobs. The main agent reads it before its next step. */
  noteStopped(jobs: readonly Listed[]): void {
    for (const { id, command, leftRunning } of jobs) {
      const what = leftRunning
        ? `all that was left running in your shell by: ${oneLine(command, 300)}`
        : `your job ${id} (${oneLine(command, 100)})`;
      const line = `From the app: the user stopped ${what}\nDo not start it again unless they ask.`;
      if (!this.#news.includes(line)) this.#news.push(line);
    }
  }

  /** Returns the notices that the main agent has not been given yet. `history` is its events so far. */
  takeNews(history: readonly LogEvent[]): EventBody[] {
    const notice = { type: 'message', runId: null, origin: 'notice' } as const;
    const news: EventBody[] = this.#news.splice(0).map((text) => ({ ...notice, text }));
    if (!this.#hasLookedBack && hasJobsFromBefore(history))
      news.unshift({ ...notice, topic: 'jobs_gone', text: FROM_BEFORE });
    this.#hasLookedBack = true;
    return news;
  }

  /** Ends the jobs, but not the lasting shells, which `MainAccess` owns. This object can be used again afterwards. */
  async [Symbol.asyncDispose](): Promise<void> {
    const hadLeft = this.list().some(({ leftRunning }) => leftRunning);
    for (const { left } of this.#shells.values()) left[Symbol.dispose]();
    this.#shells.clear();
    await this.jobs[Symbol.asyncDispose]();
    if (hadLeft) this.#onChange();
  }
}

function hasJobsFromBefore(history: readonly LogEvent[]): boolean {
  const started = history.findLastIndex(
    (event) => event.type === 'tool_ended' && event.detail?.kind === 'command' && event.detail.job !== undefined,
  );
  const told = history.findLastIndex((event) => event.type === 'message' && event.topic === 'jobs_gone');
  return started > told;
}
