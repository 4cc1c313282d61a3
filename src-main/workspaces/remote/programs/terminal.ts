import { randomBytes } from 'node:crypto';
import pLimit from 'p-limit';
import { messageOf, ProblemError } from '../../../../src-shared/problem';
import { untilAwake } from '../../../common/suspension';
import { Interruption, newShellNote, requireRunnable, shellEndedNote } from '../../../terminals/commands';
import type { SpawnedProgram } from '../../../terminals/program';
import type { Answer } from '../../../terminals/shells/answers';
import type { ShellKind } from '../../../terminals/shells/choice';
import { newToken, withoutScripts } from '../../../terminals/shells/command-file';
import { Output } from '../../../terminals/shells/output';
import type { CommandOptions, CommandResult, PipedProcess, RunTerminal } from '../../../terminals/terminal';
import { toBytes } from '../../../worktrees/paths';
import { hasSandbox } from '../facts';
import { word, writing } from '../session/words';
import type { Site } from '../site';
import type { Sync } from '../sync/sync';
import { RemoteShell, type ShellFiles } from './shell';
import { spawnRemote } from './spawn';

/** What the terminals of one workspace share. */
export interface Shared {
  site: Site;
  sync: Sync;
  /** Returns the path there of a folder of the local copy, or of the folder that the run works in. */
  folderThere(cwd: string | undefined): string;
  /** The terminals that are open. */
  terminals: Set<AsyncDisposable>;
}

/** A command that a shell has been given. */
interface Running {
  shell: RemoteShell;
  answering: Promise<Answer>;
  /** Resolves when the files that the command changed are here. It is only to be awaited after an answer of `end`. */
  fetched: Promise<void>;
}

/** A terminal on another machine. A command's result comes with the files that it changed, in one round trip. */
export class RemoteTerminal implements RunTerminal {
  readonly #shared: Shared;
  readonly #files: ShellFiles;
  readonly #queue = pLimit(1);
  readonly #closing = new AbortController();
  /** The commands that timed out and go on, and the spawned programs. Each ends when the terminal closes. */
  readonly #goingOn = new Set<Promise<unknown>>();
  #shell: RemoteShell | undefined;
  #shells = 0;
  #closed: Promise<void> | undefined;

  constructor(shared: Shared, cwd?: string) {
    const { control, state } = shared.site;
    const name = randomBytes(4).toString('hex');
    this.#shared = shared;
    this.#files = { commands: `${control}/command-${name}`, state: `${state}/${name}`, cwd: shared.folderThere(cwd) };
    shared.terminals.add(this);
  }

  run(command: string, options: CommandOptions): Promise<CommandResult> {
    return this.#queue(() => this.#run(command, options));
  }

  another(cwd?: string): RunTerminal {
    return new RemoteTerminal(this.#shared, cwd);
  }

  async spawn(program: SpawnedProgram): Promise<PipedProcess> {
    if (this.#closed) throw new ProblemError(`${program.file} was not started, because its terminal is closed.`);
    const started = spawnRemote(this.#shared, this.#files.cwd, program, this.#closing.signal);
    this.#own(started.then(({ exited }) => exited));
    return started;
  }

  shellKind(): ShellKind {
    return 'posix';
  }

  async startFolder(): Promise<string> {
    return this.#files.cwd;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return (this.#closed ??= this.#close());
  }

  #own(work: Promise<unknown>): void {
    const forget = (): boolean => this.#goingOn.delete(work);
    this.#goingOn.add(work);
    work.then(forget, forget);
  }

  async #run(command: string, options: CommandOptions): Promise<CommandResult> {
    requireRunnable(command);
    const { timeoutSeconds, afterTimeout } = options;
    using stop = new Interruption(options.signal, this.#closing.signal);
    const result: CommandResult = { exitCode: null, timedOut: false, output: '', notes: [] };
    await untilAwake(stop.signal);
    if (stop.aborted) return result;
    this.#shared.site.lost.throwIfAborted();
    if (this.#shell?.hasEnded) {
      this.#shell = undefined;
      result.notes.push(newShellNote('The shell had ended'));
    }

    const token = newToken();
    using _file = this.#writeCommand(token, command);
    let output = new Output(options.onOutput);
    const running = this.#send(token, command, (text) => output.write(text), options.onStart, stop.signal);
    using _timer = stop.after(timeoutSeconds);
    const answer = await Promise.race([running.answering, stop.promise]);
    result.timedOut = !answer && !stop.aborted;
    if (result.timedOut && afterTimeout) {
      const soFar = output;
      output = new Output(afterTimeout.onOutput);
      this.#shell = undefined;
      result.rest = this.#goOn(running, output, afterTimeout.signal);
      this.#own(result.rest);
      return { ...result, output: this.#shown(soFar) };
    }
    if (answer?.kind !== 'end') {
      this.#shell = undefined;
      await running.shell[Symbol.asyncDispose]();
      const { lost } = this.#shared.site;
      result.notes.push(lost.aborted ? messageOf(lost.reason) : shellEndedNote(answer !== undefined));
    }
    return await this.#conclude(running, { ...result, output: this.#shown(output) }, answer, stop);
  }

  /** A shell whose command file is gone saves no state, which keeps a command that goes on from replacing the next's. */
  #writeCommand(token: string, command: string): Disposable {
    const { session } = this.#shared.site;
    const file = `${this.#files.commands}.${token}`;
    session.connection.send(writing(file, toBytes(`${command}\n`)));
    return { [Symbol.dispose]: () => session.remove(file) };
  }

  #send(
    token: string,
    command: string,
    onText: (text: string) => void,
    onStart: (() => void) | undefined,
    signal: AbortSignal,
  ): Running {
    const { site, sync } = this.#shared;
    const isNew = !this.#shell;
    const input = `${this.#files.commands}-input-${(this.#shells += Number(isNew))}`;
    const shell = (this.#shell ??= new RemoteShell(site, this.#files, { input, bell: sync.bell }));
    const answering = shell.follow(token, onText, onStart);
    // Builds run at a low priority, so that a busy machine still answers Muster within its lease.
    const line = [token, command.includes('|') && 'pipes', isNew && 'low'].filter(Boolean).join(' ');
    const fetched = sync.begin(token, `echo ${line} 1<>${word(shell.input)}`, signal);
    for (const each of [answering, fetched]) each.catch(() => {});
    return { shell, answering, fetched };
  }

  async #goOn(running: Running, output: Output, signal: AbortSignal): Promise<CommandResult> {
    using stop = new Interruption(signal, this.#closing.signal);
    const answer = await Promise.race([running.answering, stop.promise]).finally(() =>
      running.shell[Symbol.asyncDispose](),
    );
    const result = { exitCode: null, timedOut: false, output: this.#shown(output), notes: [] };
    // The shell may have been ended between its answer and its word to the worker.
    return await this.#conclude(running, result, answer && { ...answer, kind: 'exit' }, stop);
  }

  async #conclude(
    { fetched }: Running,
    result: CommandResult,
    answer: Answer | undefined,
    stop: Interruption,
  ): Promise<CommandResult> {
    const { site, sync } = this.#shared;
    result.exitCode = answer?.code ?? null;
    if (answer?.failedInPipe) result.failedInPipe = answer.failedInPipe;
    if (stop.aborted) return result;
    // A command can keep its shell from telling the worker, as by lowering its limit on open files.
    const isFetched = answer?.kind === 'end' && (await Promise.race([fetched.then(() => true), stop.promise]));
    if (!isFetched && !stop.aborted) await sync.refresh();
    else if (!isFetched && site.lost.aborted) result.notes.push('Only some of its changes may have been fetched.');
    if (hasSandbox(site.facts) && result.exitCode !== 0 && /Read-only file system/i.test(result.output)) {
      result.causes = [
        `The sandbox on ${site.machine} lets commands write only to their folder, /tmp and toolchain caches. The user can allow another path under Sandbox in Settings → Project.`,
      ];
    }
    result.notes.push(...(result.causes ?? []), ...sync.news());
    return result;
  }

  #shown(output: Output): string {
    return withoutScripts(output.end(), `${this.#shared.site.control}/driver.sh`, this.#files.commands);
  }

  async #close(): Promise<void> {
    this.#closing.abort('closed');
    await Promise.allSettled([this.#queue(() => this.#shell?.[Symbol.asyncDispose]()), ...this.#goingOn]);
    this.#shared.terminals.delete(this);
  }
}
