import type { WaitCause } from '../../../src-shared/log/runs';
import { Habits } from './habits';
import type { Reading } from './machine';

/** This share of the memory is left to the user's programs. */
const SPARE_MEMORY = 0.1;
/** A quiet command with less memory than this gives back too little to be worth waiting for. */
const SMALL_BYTES = 128 * 1024 ** 2;
/** A command that uses less of a core than this is quiet: it waits for something. */
const QUIET_CORES = 0.1;
/** A command keeps its cores until it has been quiet for this long, and for longer the memory that it may grow into. */
const KEEPS_CORES_MS = 500;
const KEEPS_MEMORY_MS = 3000;
/** A build takes a moment to spread over the cores, so for this long a command counts as what its kind has used. */
const STARTING_MS = 1000;
/** A job may never end, so nothing waits for one that is this old, or has been quiet for this long in all. */
const OLD_JOB_MS = 600_000;
const IDLE_JOB_MS = 30_000;
/** However many cores one build or another program fills, this many commands may be at work. */
const LEAST_AT_WORK = 2;
const HALF_A_CORE = 0.5;

export interface Command {
  /** This is null for a light command. */
  kind: string | null;
  /** Stands for the run. The shells of one run have the same owner. */
  owner: object;
  /** Until its shell has begun the command, using nothing does not show that it is quiet. */
  hasBegun: boolean;
  /** The id of the command's shell, or null if its processes cannot be seen, as in a container. */
  pid: number | null;
  /** Whether the command may never end, as a server does not. */
  isJob: boolean;
}

interface Use {
  ageMs: number;
  workedMs: number;
  quietMs: number;
  /** The cores that the command used when it was last at work. */
  cores: number;
  bytes: number;
  /** The processor time of the command's shell at the last reading. */
  cpuMs?: number;
}

/** Keeps account of what the running commands use, and says whether there is room for another. */
export class Room {
  readonly #uses = new Map<Command, Use>();
  readonly #habits = new Habits();
  #last: { reading: Reading; at: number } | null = null;
  /** The cores that are busy with anything but the measured commands. */
  #otherCores = 0;
  /** One command that is not known to be heavy may run beyond the cores, so that short scripts can pass builds. */
  #extra: Command | undefined;

  get commands(): Command[] {
    return [...this.#uses.keys()];
  }

  add(command: Command): void {
    const quietMs = command.kind === null ? Infinity : 0;
    this.#uses.set(command, { ageMs: 0, workedMs: 0, quietMs, cores: 1, bytes: 0 });
  }

  remove(command: Command): void {
    const use = this.#uses.get(command);
    if (use && command.kind) this.#habits.note(command.kind, { ...use, hasEnded: true });
    this.#uses.delete(command);
  }

  /** Notes what these commands use. Those that cannot be measured share the blame for all the machine's other work. */
  note(commands: readonly Command[], reading: Reading, at: number): void {
    const ms = at - (this.#last?.at ?? at);
    const coresSince = (before: number | undefined, now: number): number =>
      before === undefined || ms === 0 ? 0 : Math.max(0, now - before) / ms;
    let otherCores = coresSince(this.#last?.reading.cpuMs, reading.cpuMs);
    const unmeasured = [];
    for (const command of commands) {
      const usage = command.pid === null ? undefined : reading.shells.get(command.pid);
      const use = this.#uses.get(command);
      if (use && !usage && command.kind) unmeasured.push(command);
      if (!use || !usage) continue;
      const used = coresSince(use.cpuMs, usage.cpuMs);
      // A command may have begun just before its first reading, which thus covers no time.
      const seenMs = use.cpuMs === undefined ? 0 : ms;
      otherCores -= used;
      Object.assign(use, { cpuMs: usage.cpuMs, bytes: usage.bytes });
      // On a full machine a process gets little time, so one that is ready to run counts as a whole core.
      this.#update(command, Math.max(used, usage.runnable, used < QUIET_CORES ? 0 : 1), seenMs);
    }
    const isFull = reading.allCores - otherCores < HALF_A_CORE;
    const mayBeAtWork = isFull || otherCores / unmeasured.length >= QUIET_CORES;
    for (const command of unmeasured) this.#update(command, mayBeAtWork ? 1 : 0, ms);
    this.#otherCores = Math.max(0, otherCores - unmeasured.length);
    this.#last = { reading, at };
  }

  /** Call this when the readings pause, so that no command is admitted on an old one. */
  forgetReading(): void {
    this.#last = null;
    for (const use of this.#uses.values()) use.cpuMs = undefined;
  }

  /** Whether a running command still has something to teach about its kind. */
  isWorthWatching(): boolean {
    return this.#counted().some(([{ kind }]) => kind !== null);
  }

  /** Counts the commands that the user's cap applies to. A background job is among them only while it is at work. */
  count(next: Command): number {
    return this.#counted(next).filter(([{ kind, isJob }, use]) => kind && (!isJob || isAtWork(use))).length;
  }

  /** Adds the command if the machine has room. Otherwise says what it lacks, or `unknown` until it has been read. */
  tryAdd(next: Command, { needsCores }: { needsCores: boolean }): Exclude<WaitCause, 'limit'> | 'unknown' | null {
    const counted = this.#counted(next);
    // Waiting helps only if a command will give something back. Otherwise the next starts, however full the machine is.
    if (counted.some(([, use]) => use.quietMs < KEEPS_MEMORY_MS || use.bytes >= SMALL_BYTES)) {
      if (!this.#last) return 'unknown';
      if (!this.#hasMemory(next, counted, this.#last.reading)) return 'memory';
      if (needsCores && !this.#hasCores(counted, this.#last.reading)) {
        const isTaken = counted.some(([command, use]) => command === this.#extra && isAtWork(use));
        if (isTaken || this.#habits.isHeavy(next.kind ?? '')) return 'cores';
        this.#extra = next;
      }
    }
    this.add(next);
    return null;
  }

  #hasMemory(next: Command, counted: readonly [Command, Use][], { memory }: Reading): boolean {
    const growth = counted
      .filter(([, use]) => use.quietMs < KEEPS_MEMORY_MS)
      .map(([command, { bytes }]) => Math.max(0, this.#expectedBytes(command) - bytes));
    return this.#expectedBytes(next) + sum(growth) <= memory.available - memory.total * SPARE_MEMORY;
  }

  #hasCores(counted: readonly [Command, Use][], { cores, allCores }: Reading): boolean {
    const atWork = counted
      .filter(([command, use]) => command !== this.#extra && isAtWork(use))
      .map(([{ kind }, use]) =>
        kind && use.ageMs < STARTING_MS ? this.#habits.expectedCores(kind, cores) : use.cores,
      );
    return atWork.length < LEAST_AT_WORK || Math.min(cores, allCores - this.#otherCores) - sum(atWork) >= HALF_A_CORE;
  }

  #update(command: Command, cores: number, ms: number): void {
    const use = this.#uses.get(command);
    if (!use) return;
    use.ageMs += ms;
    if (cores < QUIET_CORES) use.quietMs += ms;
    else Object.assign(use, { cores, quietMs: 0, workedMs: use.workedMs + ms });
    if (command.kind) this.#habits.note(command.kind, { ...use, hasEnded: false });
  }

  /** Lists the commands that the next may wait for. Its own run's jobs are not among them, as they may wait for it. */
  #counted(next?: Command): [Command, Use][] {
    return [...this.#uses].filter(([{ isJob, owner }, use]) => !isJob || (mayBeBuild(use) && owner !== next?.owner));
  }

  #expectedBytes({ kind }: Command): number {
    return kind ? this.#habits.expectedBytes(kind) : 0;
  }
}

function isAtWork({ quietMs }: Use): boolean {
  return quietMs < KEEPS_CORES_MS;
}

function mayBeBuild({ ageMs, workedMs }: Use): boolean {
  return ageMs < OLD_JOB_MS && ageMs - workedMs < IDLE_JOB_MS;
}

function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, each) => total + each, 0);
}
