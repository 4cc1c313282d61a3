import { posix } from 'node:path';
import { isDraft } from '../../../common/drafts';
import { paced, pacedEach } from '../../../common/pacing';
import { foldedText } from '../../../common/path-names';
import type { Platform } from '../../../common/platform';
import { type GitPath, isUnder, parentsOf, toText } from '../../../worktrees/paths';
import type { Shipping } from '../../../worktrees/shipping';
import { LIMITS } from '../../../worktrees/snapshots/size-limits';
import { type Arrival, type Entry, leadsOut, readArchive, readEntries, readPaths, whyNameUnfit } from './entries';
import { MirrorDisk } from './mirror-disk';
import type { Reply } from './worker';

const MOST_FILE_BYTES = 100 * 2 ** 20;
const TOO_LARGE = 'is over 100 MB, too large to fetch';
const TOO_MUCH = 'is past the limit of 1 GB, or 250,000 files, that a run may bring back';
const LEADS_OUT = 'is a link that leads outside your folder';
export const NOT_A_FILE = 'is a pipe, a socket or a device, not a regular file';

function folded(path: GitPath): string {
  return foldedText(toText(path));
}

/** The local copy of a workspace's files, and what is known of the files that it lacks. */
export class Mirror {
  /** The files that have changed there, and have not come yet. */
  readonly owed = new Map<GitPath, Entry>();
  /** The ignored files and folders that stay there, because they came with a large change. Each folder is here, empty. */
  readonly elsewhere = new Set<GitPath>();
  /** The files that are not taken, each with the rest of a sentence that says why. */
  readonly refused = new Map<GitPath, string>();
  /** Those of the refused files that were there before the run began, and so are no part of its work. */
  readonly forgiven = new Set<GitPath>();
  /** Whether a `.gitignore` has changed since `elsewhere` was last checked. */
  hasNewRules = false;
  /** Whether one has changed at all. */
  hasChangedRules = false;
  readonly #shipping: Shipping;
  readonly #platform: Platform;
  /** Each set holds paths that were written here, and that the machine has yet to confirm. */
  readonly #writing = new Set<ReadonlySet<GitPath>>();
  /** What is deleted there stays here until the files that are owed have come, or a loss would turn a move into a deletion. */
  readonly #doomed = new Set<GitPath>();
  readonly #doomedFolded = new Set<string>();
  readonly #sizes = new Map<GitPath, number>();
  #bytes = 0;

  constructor(shipping: Shipping, platform: Platform) {
    this.#shipping = shipping;
    this.#platform = platform;
  }

  /** Until the result is disposed of, what the machine says of these files is older than what is here. */
  writing(paths: readonly GitPath[]): Disposable {
    const held = new Set(paths.flatMap((path) => [path, ...parentsOf(path)]));
    this.#writing.add(held);
    for (const path of held) this.#doomed.delete(path);
    return { [Symbol.dispose]: () => void this.#writing.delete(held) };
  }

  forgiveRefused(): void {
    for (const path of this.refused.keys()) this.forgiven.add(path);
  }

  withDisk<Value>(job: (disk: MirrorDisk) => Promise<Value>): Promise<Value> {
    return this.#shipping.withRoot((root) => job(new MirrorDisk(root, this.#platform)));
  }

  /** Takes in what the worker says has changed, and the files that it sent. */
  async take({ gone, listed, files }: Reply): Promise<void> {
    const [removed, entries] = [readPaths(gone), readEntries(listed)];
    if (removed.length === 0 && entries.length === 0 && !files) return;
    const isRules = (path: GitPath): boolean => posix.basename(path) === '.gitignore';
    this.hasNewRules ||= removed.some(isRules) || entries.some(({ path }) => isRules(path));
    this.hasChangedRules ||= this.hasNewRules;
    await this.withDisk(async (disk) => {
      await pacedEach(removed, (path) => this.#noteGone(path));
      await pacedEach(entries, (entry) => this.#note(disk, entry));
      for await (const arrival of files ? readArchive(files) : []) {
        if (!this.owed.has(arrival.path)) continue;
        // This disk may take an old name for the new one, if they differ only in letter case.
        const names = [...parentsOf(arrival.path), arrival.path].map(folded);
        if (names.some((name) => this.#doomedFolded.has(name))) await this.#removeDoomed(disk);
        await paced(() => this.owed.delete(arrival.path) && this.#write(disk, arrival));
      }
      if (this.owed.size === 0) await this.#removeDoomed(disk);
    });
  }

  /** Makes the deletions that were held back. Call this when all that can be fetched has come. */
  async finishDeleting(): Promise<void> {
    if (this.#doomed.size > 0) await this.withDisk((disk) => this.#removeDoomed(disk));
  }

  /** Takes in what is at a path that is otherwise left there. Returns false if that was too much to send. */
  async takeShown(path: GitPath, { listed, files }: Reply): Promise<boolean> {
    const above = new Set(parentsOf(path));
    const isAsked = (each: GitPath): boolean => above.has(each) || isUnder(each, new Set([path]));
    const entries = readEntries(listed).filter((entry) => isAsked(entry.path) && !this.#isWriting(entry.path));
    const wanted = new Set(
      entries.flatMap((entry) => (entry.kind === 'file' || entry.kind === 'link' ? entry.path : [])),
    );
    if (wanted.size > 0 && !files) return false;
    await this.withDisk(async (disk) => {
      if (!this.#isWriting(path)) disk.remove(path);
      for (const entry of entries) {
        if (entry.kind === 'other') this.refused.set(entry.path, NOT_A_FILE);
        else if (entry.kind === 'folder' && !whyNameUnfit(entry.path, this.#platform))
          disk.makeFolders([...parentsOf(entry.path), entry.path]);
      }
      for await (const arrival of files ? readArchive(files) : [])
        if (wanted.has(arrival.path)) await paced(() => this.#write(disk, arrival));
    });
    return true;
  }

  /** Refuses a file that is owed if it is too large, and says whether it may be asked for. */
  admits({ path, size }: Entry, comingBytes: number): boolean {
    const why = this.#whyTooLarge(path, size, comingBytes);
    if (why && this.owed.delete(path)) this.refused.set(path, why);
    return why === null;
  }

  #whyTooLarge(path: GitPath, size: number, comingBytes = 0): string | null {
    if (size > MOST_FILE_BYTES) return TOO_LARGE;
    const bytes = this.#bytes - (this.#sizes.get(path) ?? 0) + comingBytes + size;
    return bytes > LIMITS.untrackedBytes || this.#sizes.size >= LIMITS.files ? TOO_MUCH : null;
  }

  #isWriting(path: GitPath): boolean {
    return this.#writing.values().some((paths) => paths.has(path));
  }

  #count(path: GitPath, size: number | null): void {
    this.#bytes += (size ?? 0) - (this.#sizes.get(path) ?? 0);
    if (size === null) this.#sizes.delete(path);
    else this.#sizes.set(path, size);
  }

  async #removeDoomed(disk: MirrorDisk): Promise<void> {
    await pacedEach(
      [...this.#doomed],
      (path) => this.#doomed.delete(path) && !this.#isWriting(path) && disk.remove(path),
    );
    if (this.#doomed.size === 0) this.#doomedFolded.clear();
  }

  #noteGone(path: GitPath): void {
    for (const known of [this.owed, this.elsewhere, this.refused]) known.delete(path);
    this.#count(path, null);
    if (this.#isWriting(path) || whyNameUnfit(path, this.#platform)) return;
    this.#doomed.add(path);
    this.#doomedFolded.add(folded(path));
  }

  #note(disk: MirrorDisk, entry: Entry): void {
    const { path, kind } = entry;
    for (const known of [this.owed, this.refused, this.forgiven, this.#doomed]) known.delete(path);
    // Whether a rule matches can depend on what kind of thing is at the path.
    if (this.elsewhere.has(path) && (kind !== 'folder' || !disk.hasFolder(path))) this.elsewhere.delete(path);
    if (isUnder(path, this.elsewhere) || isDraft(path) || this.#isWriting(path)) return;
    const why = whyNameUnfit(path, this.#platform);
    if (kind === 'folder') return why ? undefined : disk.makeWayForFolder(path);
    if (why || kind === 'other') this.refused.set(path, why ?? NOT_A_FILE);
    else this.owed.set(path, entry);
  }

  #write(disk: MirrorDisk, arrival: Arrival): void {
    const { path, kind, bytes } = arrival;
    this.refused.delete(path);
    const unfit = whyNameUnfit(path, this.#platform);
    if (!unfit && (this.#isWriting(path) || disk.holds(arrival))) return;
    const why =
      unfit ??
      (kind === 'link' && leadsOut(arrival) ? LEADS_OUT : null) ??
      (disk.isTwin(path) ? 'differs from another file only in letter case' : null) ??
      this.#whyTooLarge(path, bytes.length);
    if (why) return void this.refused.set(path, why);
    disk.write(arrival);
    this.#count(path, bytes.length);
  }
}
