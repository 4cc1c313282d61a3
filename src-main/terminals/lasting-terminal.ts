import pLimit from 'p-limit';
import { ProblemError } from '../../src-shared/problem';
import { listSome, plural } from '../../src-shared/text';
import { paced } from '../common/pacing';
import { untilAwake } from '../common/suspension';
import { Interruption, newShellNote, requireRunnable, shellEndedNote } from './commands';
import type { Launcher, LaunchRequest, ShellContext } from './launcher';
import { kindOf } from './load/command-kind';
import type { Place } from './load/command-queue';
import type { SpawnedProgram } from './program';
import { sandboxCauses } from './sandboxes/causes';
import { isPlainlyOffline } from './sandboxes/offline-commands';
import { despiteVanishingMounts } from './sandboxes/vanishing-mounts';
import type { Answer } from './shells/answers';
import { chooseShell, type ShellKind } from './shells/choice';
import { CommandFile } from './shells/command-file';
import { Output } from './shells/output';
import { newMark } from './shells/process-marks';
import { Shell } from './shells/shell';
import { spawnProgram } from './spawn-program';
import type { OverlayView, CommandOptions, CommandResult, PipedProcess, Terminal, UserShell } from './terminal';
import type { TerminalGroup } from './terminal-group';
import type { Screen } from './user/screen';
import { usersShell } from './user/shell-program';
import { startUserShell } from './user/user-shell';

const LONG_WAIT_MS = 10_000;
const NOT_CONNECTED = /ECONNREFUSED|connection refused|(could|can)(n't| ?not) connect|failed to connect/i;

type Started = AsyncDisposable & { exited: Promise<unknown> };

/** A command that a shell has been given. */
interface Running {
  command: string;
  launcher: Launcher;
  context: ShellContext;
  file: CommandFile;
}

/** A terminal that outlives its shells. Ending the shell is the one sure way to end a command, so shells restart. */
export class LastingTerminal implements Terminal {
  readonly #group: TerminalGroup;
  readonly #membership: AsyncDisposable;
  readonly #cwd: string | undefined;
  readonly #queue = pLimit(1);
  readonly #closing = new AbortController();
  /** The commands that timed out and are still running. Each has kept the shell that it started in. */
  readonly #goingOn = new Set<Promise<unknown>>();
  /** The spawned programs that have not ended, including those that are still starting. */
  readonly #programs = new Set<Promise<Started>>();
  #files: LaunchRequest['files'] | undefined;
  #shell: Shell | undefined;
  #closed: Promise<void> | undefined;

  constructor(group: TerminalGroup, cwd?: string) {
    this.#group = group;
    this.#membership = group.join();
    this.#cwd = cwd;
    group.host.terminals.add(this);
  }

  run(command: string, options: CommandOptions): Promise<CommandResult> {
    return this.#queue(() => this.#run(command, options));
  }

  async leftRunning(): Promise<string[]> {
    return (await this.#shell?.leftRunning()) ?? [];
  }

  async endShell(): Promise<void> {
    // The shell stays in place, so that the next command finds it ended and says so.
    await this.#shell?.[Symbol.asyncDispose]();
  }

  another(cwd?: string): Terminal {
    return new LastingTerminal(this.#group, cwd);
  }

  spawn(program: SpawnedProgram): Promise<PipedProcess> {
    return this.#own(this.#spawn(program));
  }

  interact(screen: Screen): Promise<UserShell> {
    return this.#own(this.#interact(screen));
  }

  shellKind(): ShellKind {
    return chooseShell(this.#group.host.platform, this.#group.spec().backend).kind;
  }

  startFolder(): Promise<string> {
    return this.#group.startFolder(this.#cwd);
  }

  view(target: string): Promise<OverlayView | null> {
    return this.#group.view(target);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return (this.#closed ??= this.#close());
  }

  #own<Kind extends Started>(started: Promise<Kind>): Promise<Kind> {
    this.#programs.add(started);
    const forget = (): boolean => this.#programs.delete(started);
    started.then(({ exited }) => exited).then(forget, forget);
    return started;
  }

  async #prepareFor(name: string): Promise<{ launcher: Launcher; context: ShellContext }> {
    if (this.#closed) throw new ProblemError(`${name} was not started, because its terminal is closed.`);
    const launcher = await this.#group.launcher();
    // Pacing the start of 100 shells, and of their checkouts, cut the longest block from 270 ms to under 200 ms.
    const context = await paced(() => this.#group.context(this.#cwd), this.#shell ? 0 : 5);
    await launcher.prepare?.(context, { needsNetwork: true, signal: this.#closing.signal });
    return { launcher, context };
  }

  async #interact(screen: Screen): Promise<UserShell> {
    const { launcher, context } = await this.#prepareFor('The shell');
    const files = this.#group.newFiles(context.folder);
    const program = usersShell(context, launcher.confined);
    return startUserShell(
      await launcher.launch({ ...context, files, mark: newMark(), program }),
      screen,
      context.platform,
    );
  }

  async #spawn(program: SpawnedProgram): Promise<PipedProcess> {
    const { launcher, context } = await this.#prepareFor(program.file);
    const files = this.#group.newFiles(context.folder);
    return spawnProgram(launcher, { ...context, files }, program);
  }

  async #run(command: string, options: CommandOptions): Promise<CommandResult> {
    requireRunnable(command);
    const { timeoutSeconds, afterTimeout } = options;
    using stop = new Interruption(options.signal, this.#closing.signal);
    const result: CommandResult = { exitCode: null, timedOut: false, output: '', notes: [] };
    if (stop.aborted) return result;

    // The wait comes first, because starting a hundred shells and their networks would swamp the machine by itself.
    using held = new DisposableStack();
    const place = held.use(await this.#takePlace(command, options, stop.signal));
    if (!place) return result;
    if (place.waitedMs > LONG_WAIT_MS) result.notes.push(waitNote(place.waitedMs));

    const launcher = await Promise.race([this.#group.launcher(), stop.promise]);
    if (!launcher || stop.aborted) return result;
    // Pacing the start of 100 shells, and of their checkouts, cut the longest block from 270 ms to under 200 ms.
    const context = await paced(() => this.#group.context(this.#cwd), this.#shell ? 0 : 5);
    await launcher.prepare?.(context, { needsNetwork: !isPlainlyOffline(command), signal: stop.signal });
    const whyUnusable = this.#shell?.whyUnusable();
    if (whyUnusable) {
      await this.#endShell();
      result.notes.push(newShellNote(whyUnusable));
    }
    if (stop.aborted) return result;
    const files = (this.#files ??= this.#group.newFiles(context.folder));
    const shell = (this.#shell ??= await despiteVanishingMounts(async () =>
      Shell.start(await launcher.launch({ ...context, files, mark: newMark() }), context.platform),
    ));
    if (options.watchProcesses) await shell.watchProcesses();
    await untilAwake(options.signal);
    if (stop.aborted) return result;

    using file = new CommandFile(files.command, command);
    const running = { command, launcher, context, file };
    let output = new Output(options.onOutput);
    using _timer = stop.after(timeoutSeconds);
    const isLow = options.queueing?.turn === 'in-order' && place.kind !== null;
    const onStart = (): void => {
      place.hasBegun = true;
      // A container's processes do not descend from the program that was launched.
      if (context.spec.backend.kind === 'local') place.pid = shell.pid;
      options.onStart?.();
    };
    const watchPipes = command.includes('|');
    const answering = shell.run(file.token, (text) => output.write(text), { watchPipes, isLow, onStart });
    const answer = await Promise.race([answering, stop.promise]);
    result.timedOut = !answer && !stop.aborted;
    if (result.timedOut && afterTimeout) {
      const soFar = output;
      output = new Output(afterTimeout.onOutput);
      place.isJob = true;
      const kept = held.move();
      result.rest = this.#goOn(running, shell, answering, output, afterTimeout.signal).finally(() => kept.dispose());
      return { ...result, output: shownOutput(running, soFar) };
    }
    if (answer?.kind !== 'end') {
      await this.#endShell();
      result.notes.push(shellEndedNote(answer !== undefined));
    }
    return this.#conclude(running, { ...result, output: shownOutput(running, output) }, answer);
  }

  #takePlace(text: string, { queueing, isJob = false }: CommandOptions, signal: AbortSignal): Promise<Place | null> {
    const name = kindOf(text);
    // The same words run quite another build in another project.
    const kind = name && `${this.#group.project}: ${name}`;
    const command = { kind, owner: this.#group, isJob, hasBegun: false, pid: null };
    return this.#group.host.queue.enter(text, command, queueing, signal);
  }

  /** Leaves the shell to its timed-out command. Without its command file, the shell saves no state over the next's. */
  #goOn(
    running: Running,
    shell: Shell,
    answering: Promise<Answer>,
    output: Output,
    signal: AbortSignal,
  ): Promise<CommandResult> {
    this.#shell = undefined;
    const finish = async (): Promise<CommandResult> => {
      using stop = new Interruption(signal, this.#closing.signal);
      const answer = await Promise.race([answering, stop.promise]);
      await shell[Symbol.asyncDispose]();
      const result = { exitCode: null, timedOut: false, output: shownOutput(running, output), notes: [] };
      return await this.#conclude(running, result, answer);
    };
    const rest = finish().finally(() => this.#goingOn.delete(rest));
    this.#goingOn.add(rest);
    return rest;
  }

  /** Completes the result with how the command ended, and with any part that the sandbox had in a failure. */
  async #conclude(running: Running, result: CommandResult, answer: Answer | undefined): Promise<CommandResult> {
    const { command, launcher, context } = running;
    result.exitCode = answer?.code ?? null;
    if (answer?.failedInPipe) result.failedInPipe = answer.failedInPipe;
    if (!launcher.confined || (!answer && !result.timedOut)) return result;

    const { output } = result;
    const hasFailed = result.exitCode !== 0 || result.failedInPipe !== undefined;
    const obstacle = await this.#removeObstacle(launcher, output, hasFailed);
    if (obstacle) {
      result.mayRetry = true;
      result.notes.push(`${obstacle}, so if the command failed for that, run it again.`);
    } else {
      const { musterHome } = this.#group.host;
      const { mountsBorrowed } = launcher;
      const causes = sandboxCauses({ ...context, musterHome, mountsBorrowed, command, output, hasFailed });
      if (causes.length > 0) result.causes = causes;
    }
    result.notes.push(...(result.causes ?? []), ...(launcher.news?.() ?? []));
    return result;
  }

  /** Removes an obstacle that the sandbox itself put in the command's way. Returns what it was, or null if none. */
  async #removeObstacle(launcher: Launcher, output: string, hasFailed: boolean): Promise<string | null> {
    const removed = hasFailed || /busy/i.test(output) ? await this.#group.removeEmptied() : [];
    if (removed.length > 0)
      return `The sandbox had mounted ${listSome(removed)} from the user's folder, and a mount cannot be deleted. It is a plain folder now`;
    const ports = hasFailed && NOT_CONNECTED.test(output) ? ((await launcher.reachNewPorts?.()) ?? []) : [];
    if (ports.length === 0) return null;
    return `The sandbox did not reach the user's server on port ${listSome(ports.map(String))}, and now does`;
  }

  async #endShell(): Promise<void> {
    const shell = this.#shell;
    this.#shell = undefined;
    await shell?.[Symbol.asyncDispose]();
  }

  async #close(): Promise<void> {
    this.#closing.abort('closed');
    const programs = [...this.#programs].map(async (started) => (await started)[Symbol.asyncDispose]());
    await Promise.allSettled([this.#queue(() => {}), ...programs]);
    await Promise.allSettled(this.#goingOn);
    await Promise.all([this.#endShell(), this.#membership[Symbol.asyncDispose]()]);
    this.#group.host.terminals.delete(this);
  }
}

function waitNote(ms: number): string {
  return `The machine is busy, so this command waited ${plural(Math.round(ms / 1000), 'second')} to start. That does not count against any time limit.`;
}

/** Returns the output without the paths of our own scripts, which the shell puts in its error messages. */
function shownOutput({ context, file }: Running, output: Output): string {
  return file.hideIn(output.end(), context.folder.driver);
}
