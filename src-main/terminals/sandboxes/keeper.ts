import { mkdirSync, mkdtempSync, statSync, symlinkSync, unlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { ProblemError } from '../../../src-shared/problem';
import { logSlow } from '../../common/diagnostics';
import { paced } from '../../common/pacing';
import { awakeTimeout } from '../../common/suspension';
import { KILL_DEADLINE_MS, signalProcess, START_DEADLINE_MS } from '../launcher';
import { findSystemProgram, isWithin } from '../paths';
import type { Program } from '../program';
import { startHelper } from '../shells/helper-host';
import { MARK_VARIABLE, newMark, sweep, sweepOnDeath } from '../shells/process-marks';
import keeperScript from './keeper.sh?raw';
import mountScript from './mount-overlays.sh?raw';
import { despiteVanishingMounts } from './vanishing-mounts';

/** A remount makes the kernel forget the names that it has looked up. The arguments are those of mount-overlays.sh. */
const REMOUNT = 'cd "$1" && for dir in *[0-9]; do "$2" --no-mtab --options-mode ignore -o remount "$dir"; done';

/** An overlay shows the folder `lower`, and sends all writes to `upper`. */
export interface Overlay {
  lower: string;
  /** Further folders that it shows, beneath `lower`. */
  beneath?: readonly string[];
  upper: string;
  /** Set when the disk cannot hold an overlay's writes. The writes then go to memory, and `upper` is only read. */
  inMemory: boolean;
}

export interface KeeperPlan {
  bwrap: string;
  /** The folder in which the keeper makes its files. It must be on the same disk as each `upper`. */
  folder: string;
  overlays: readonly Overlay[];
  ownNetwork: boolean;
}

/**
 * A process that holds a run's overlays and network in namespaces of its own. Each of the run's shells joins those
 * namespaces before it is confined, so all see the same private files and ports, which outlast any one shell.
 */
export class Keeper implements AsyncDisposable {
  readonly pid: number;
  readonly #ended: Promise<unknown>;
  readonly #mounts: string;
  readonly #nsenter = findSystemProgram('nsenter') ?? 'nsenter';
  readonly #unshare = findSystemProgram('unshare') ?? 'unshare';
  readonly #mounted: ReadonlyMap<string, string>;
  readonly #refreshes = pLimit(1);
  #isAlive = true;

  /** Starts are paced, so that the first keepers of a fan-out mount on another core while the rest are prepared. */
  static start(plan: KeeperPlan): Promise<Keeper> {
    return despiteVanishingMounts(() => paced(() => Keeper.#start(plan)));
  }

  static async #start({ bwrap, folder, overlays, ownNetwork }: KeeperPlan): Promise<Keeper> {
    // The kernel wants fresh work folders for each mount.
    const mounts = mkdtempSync(join(folder, 'mounts-'));
    // A link that leads to a folder which holds it would trap a program that follows links, so it goes after mounting.
    using links = new DisposableStack();
    for (const link of writeMountTable(mounts, overlays)) links.defer(() => unlinkSync(link));
    const namespaces = ['--unshare-user', '--uid', '0', '--gid', '0', ...(ownNetwork ? ['--unshare-net'] : [])];
    const args = [
      ...namespaces,
      '--cap-add',
      'ALL',
      '--dev-bind',
      '/',
      '/',
      ...shellCommand(mountScript + keeperScript, mounts),
    ];
    const { pid, ended } = await startProcess({ file: bwrap, args });
    const keeper = new Keeper(pid, ended, mounts, overlays);
    if (overlays.length === 0 || keeper.#mounted.size > 0) return keeper;
    // Since Ubuntu 25.04, AppArmor lets no child of bubblewrap mount, so Muster mounts as it does for a refresh.
    await keeper.#runInside(mountScript);
    return new Keeper(pid, ended, mounts, overlays);
  }

  private constructor(pid: number, ended: Promise<unknown>, mounts: string, overlays: readonly Overlay[]) {
    this.pid = pid;
    this.#ended = ended.then(() => (this.#isAlive = false));
    this.#mounts = mounts;
    const deviceOf = (path: string): number | undefined => statSync(this.reach(path), { throwIfNoEntry: false })?.dev;
    const mountPoints = overlays.map(({ upper }, index) => [upper, join(mounts, String(index))] as const);
    this.#mounted = new Map(mountPoints.filter(([, mountPoint]) => deviceOf(mountPoint) !== deviceOf(mounts)));
  }

  get isAlive(): boolean {
    return this.#isAlive;
  }

  /** Returns the mount point, inside the namespace, of the overlay with this upper folder, or null if it failed. */
  mountPointOf(upper: string): string | null {
    return this.#mounted.get(upper) ?? null;
  }

  /** Returns the path by which this process reaches a mount point inside the namespace. */
  reach(mountPoint: string): string {
    return `/proc/${this.pid}/root${mountPoint}`;
  }

  /** Returns the command prefix that runs a program inside the namespaces. */
  enterCommand({ network }: { network: boolean }): [string, ...string[]] {
    const namespaces = ['--user', '--mount', ...(network ? ['--net'] : [])];
    return [this.#nsenter, '--target', String(this.pid), ...namespaces, '--preserve-credentials'];
  }

  /** The command prefix for a program of Muster's own. It stays in its folder, and sees files as the user's, not root's. */
  get visitCommand(): [string, ...string[]] {
    const ids = [`--map-user=${process.getuid?.()}`, `--map-group=${process.getgid?.()}`];
    return [...this.enterCommand({ network: false }), '--wd=.', this.#unshare, ...ids, '--'];
  }

  /** Makes the overlays show what the user has changed beneath them since they were mounted. */
  async refresh(): Promise<void> {
    await this.#refreshes(async () => this.isAlive && this.#runInside(REMOUNT));
  }

  #runInside(script: string): Promise<string> {
    const [file, ...args] = [...this.enterCommand({ network: false }), ...shellCommand(script, this.#mounts)];
    return startHelper({ file, args }).ended;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    if (this.#isAlive) signalProcess(this.pid, 'SIGKILL');
    this.#isAlive = false;
    const late = Promise.withResolvers<void>();
    using _timer = setTimeout(late.resolve, KILL_DEADLINE_MS);
    await Promise.race([this.#ended, late.promise]);
  }
}

/** Refreshes the overlays that the process `pid` has mounted, in a namespace of its own, from the table in `mounts`. */
export function remountOverlays(pid: string, mounts: string): Promise<string> {
  const enter = ['--target', pid, '--user', '--mount', '--preserve-credentials'];
  return startHelper({
    file: findSystemProgram('nsenter') ?? 'nsenter',
    args: [...enter, ...shellCommand(REMOUNT, mounts)],
  }).ended;
}

function shellCommand(script: string, mounts: string): string[] {
  return ['/bin/sh', '-c', script, 'keeper', mounts, findSystemProgram('mount') ?? 'mount'];
}

/** Starts the keeper's process, and waits until it has made its mounts. */
async function startProcess(program: Program): Promise<{ pid: number; ended: Promise<unknown> }> {
  const mark = newMark();
  const began = performance.now();
  const watched = sweepOnDeath();
  const { ready, ended } = startHelper({ ...program, env: { [MARK_VARIABLE]: mark } });
  const late = Promise.withResolvers<string>();
  using _timer = awakeTimeout(() => late.resolve('it did not answer'), START_DEADLINE_MS);
  void ended.then(() => watched[Symbol.dispose]());
  const outcome = await Promise.race([ready, ended, late.promise]);
  logSlow('starting a keeper', performance.now() - began);
  if (typeof outcome === 'number') return { pid: outcome, ended };
  await sweep(mark);
  throw new ProblemError(`The sandbox could not start: ${outcome || 'it ended at once'}`);
}

/** Writes the file `table`, which mounts each overlay at its index. Returns the links whose targets hold `mounts`. */
export function writeMountTable(mounts: string, overlays: readonly Overlay[]): string[] {
  const circular: string[] = [];
  const link = (name: string, target: string): string => {
    symlinkSync(target, join(mounts, name));
    if (isWithin(target, mounts)) circular.push(join(mounts, name));
    return name;
  };
  const lines = overlays.map((overlay, index) => tableLine(mounts, String(index), overlay, link));
  writeFileSync(join(mounts, 'table'), lines.join(''));
  return circular;
}

/**
 * Makes an overlay's folders and links, and returns its line of the mount table. The table holds only our own relative
 * names, so no user's path needs escaping. `volatile` avoids a flush of the whole disk at unmounting.
 */
function tableLine(
  mounts: string,
  name: string,
  { lower, beneath = [], upper, inMemory }: Overlay,
  link: (name: string, target: string) => string,
): string {
  const lowers = [lower, ...beneath].map((target, depth) => link(`${name}.${depth}.lower`, target)).join(':');
  link(`${name}.upper`, upper);
  const made = inMemory ? ['memory', `skeleton/${name}.upper`, `skeleton/${name}.work`] : [`${name}.work`];
  for (const path of [name, ...made]) mkdirSync(join(mounts, path), { recursive: true });
  const folders = inMemory
    ? `lowerdir=${name}.upper:${lowers},upperdir=memory/${name}.upper,workdir=memory/${name}.work`
    : `lowerdir=${lowers},upperdir=${name}.upper,workdir=${name}.work`;
  return `overlay ${name} overlay ${folders},userxattr,volatile 0 0\n`;
}
