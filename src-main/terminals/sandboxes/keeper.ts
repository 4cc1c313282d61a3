import { mkdirSync, mkdtempSync, statSync, symlinkSync, unlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { signalProcess } from '../launcher';
import { findSystemProgram } from '../paths';
import { MARK_VARIABLE, newMark, sweep, sweepOnDeath } from '../shells/process-marks';
import { Shell } from '../shells/shell';
import keeperScript from './keeper.sh?raw';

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
  readonly #shell: Shell;
  readonly #mounted: ReadonlyMap<string, string>;
  readonly #refreshes = pLimit(1);

  static async start({ bwrap, folder, overlays, ownNetwork }: KeeperPlan): Promise<Keeper> {
    // The kernel wants fresh work folders for each mount.
    const mounts = mkdtempSync(join(folder, 'mounts-'));
    // The links go after mounting. One may lead to a folder that holds it, and trap a program that follows links.
    using links = new DisposableStack();
    const link = (name: string, target: string): string => {
      symlinkSync(target, join(mounts, name));
      links.defer(() => unlinkSync(join(mounts, name)));
      return name;
    };
    const lines = overlays.map((overlay, index) => tableLine(mounts, String(index), overlay, link));
    writeFileSync(join(mounts, 'table'), lines.join(''));
    const namespaces = ['--unshare-user', '--uid', '0', '--gid', '0', ...(ownNetwork ? ['--unshare-net'] : [])];
    const script = ['/bin/sh', '-c', keeperScript, 'keeper', mounts, findSystemProgram('mount') ?? 'mount'];
    const mark = newMark();
    const watched = sweepOnDeath();
    let pid: number | undefined;
    const shell = await Shell.start({
      file: bwrap,
      args: [...namespaces, '--cap-add', 'ALL', '--die-with-parent', '--dev-bind', '/', '/', ...script],
      env: { PATH: `/usr/bin:/bin:${process.env.PATH ?? ''}`, [MARK_VARIABLE]: mark },
      async kill(launched) {
        signalProcess(launched && (pid ?? launched), 'SIGKILL');
        if (!pid) await sweep(mark);
        watched[Symbol.dispose]();
      },
    });
    pid = shell.readyNumber;
    return new Keeper(shell, mounts, overlays);
  }

  private constructor(shell: Shell, mounts: string, overlays: readonly Overlay[]) {
    this.#shell = shell;
    this.pid = shell.readyNumber;
    const deviceOf = (path: string): number | undefined => statSync(this.reach(path), { throwIfNoEntry: false })?.dev;
    const mountPoints = overlays.map(({ upper }, index) => [upper, join(mounts, String(index))] as const);
    this.#mounted = new Map(mountPoints.filter(([, mountPoint]) => deviceOf(mountPoint) !== deviceOf(mounts)));
  }

  get isAlive(): boolean {
    return this.#shell.whyUnusable() === null;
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
  enterCommand({ network }: { network: boolean }): string[] {
    const namespaces = ['--user', '--mount', ...(network ? ['--net'] : [])];
    const nsenter = findSystemProgram('nsenter') ?? 'nsenter';
    return [nsenter, '--target', String(this.pid), ...namespaces, '--preserve-credentials'];
  }

  /** Makes the overlays show what the user has changed beneath them since they were mounted. */
  async refresh(): Promise<void> {
    await this.#refreshes(async () => this.isAlive && this.#shell.run(() => {}));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#shell[Symbol.asyncDispose]();
  }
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
