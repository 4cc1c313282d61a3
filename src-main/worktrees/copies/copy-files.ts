import * as fs from 'node:fs';
import { copyFile, mkdir, readFile, utimes, writeFile } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { codeOf } from '../../../src-shared/problem';
import { cloneFolder } from '../../common/clone-folder';
import { logSwallowed } from '../../common/diagnostics';
import { isHeld } from '../../common/held-files';
import { paced } from '../../common/pacing';
import type { Platform } from '../../common/platform';
import { realPath } from '../../common/real-path';
import { contains, within } from '../../common/within';
import { removeAll, type Size } from '../files';
import { parentsOf, statOf } from '../paths';
import { makeLink } from './links';
import { otherNames } from './other-names';
import { pathRewriter, type Rewrite } from './own-paths';

const AT_ONCE = 64;
export const MOST_BYTES_REWRITTEN = 1024 ** 2;

/** The top of the user's checkout, and that of the worktree. */
export interface Roots {
  checkout: string;
  root: string;
}

export interface Copying {
  platform: Platform;
  signal?: AbortSignal | undefined;
  /** Whether to leave out a path, which leads from the root. */
  leavesOut?: (path: string, isFolder: boolean) => boolean;
  /** With this, a top that is a link is copied as what it leads to, so that the worktree never writes through it. */
  followsTop?: boolean;
  /** Whether a file may name the user's checkout, and must name the worktree instead. Links then do so too. */
  mayNameCheckout?: (path: string) => boolean;
  /** Clones whole folders, which the disk is known to allow. */
  clones?: boolean;
  /** Says that the worktree holds an earlier copy, which was finished at this time, and is to be brought up to date. */
  copiedAt?: number | undefined;
  /** Is called before each few files are written, and may throw to stop the copy. */
  beforeWriting?: () => void;
}

/** A file or folder of the user's, and its place in the worktree. `path` leads from the root. */
interface Entry {
  from: string;
  to: string;
  path: string;
  /** What lies at `to` is a copy from this time. Without one it is the worktree's own, and stays. */
  copiedAt: number | undefined;
}

/** The user goes on working, so a file that was just listed may be gone. On Windows their programs may also lock it. */
export function unlessVanished(error: unknown): void {
  if (!['ENOENT', 'EACCES', 'EBUSY'].includes(codeOf(error) ?? '')) throw error;
}

function orNothing<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (!['EPERM', 'ENOTDIR'].includes(codeOf(error) ?? '')) unlessVanished(error);
    return undefined;
  }
}

function look(path: string): fs.Stats | undefined {
  return orNothing(() => fs.lstatSync(path, { throwIfNoEntry: false }));
}

/**
 * Copies a file or folder of the user's to the worktree, with its times, and returns its size. What the worktree already
 * has stays, and no link of the worktree's is followed. After a failure or an abort, nothing is still being written.
 */
export async function copyInto(roots: Roots, top: string, copying: Copying): Promise<Size> {
  const from = copying.followsTop ? realPath(join(roots.checkout, top)) : join(roots.checkout, top);
  const isFolderOrFree = (path: string): boolean => statOf(join(roots.root, path))?.isDirectory() ?? true;
  if (!parentsOf(top).every(isFolderOrFree) || !look(from)) return { files: 0, bytes: 0 };
  const to = join(roots.root, top);
  await mkdir(dirname(to), { recursive: true });
  return new Copy(roots, { from, to, path: top, copiedAt: copying.copiedAt }, copying).run();
}

class Copy {
  readonly #roots: Roots;
  readonly #top: Entry;
  readonly #copying: Copying;
  readonly #size = { files: 0, bytes: 0 };
  readonly #entries: Entry[];
  readonly #writes: (() => Promise<void>)[] = [];
  #rewrite: Rewrite | undefined;

  constructor(roots: Roots, top: Entry, copying: Copying) {
    this.#roots = roots;
    this.#top = top;
    this.#copying = copying;
    this.#entries = [top];
  }

  async run(): Promise<Size> {
    for (let entry = this.#entries.pop(); entry; entry = this.#entries.pop()) {
      this.#copying.signal?.throwIfAborted();
      await paced(this.#visit.bind(this, entry));
      if (this.#writes.length >= AT_ONCE) await this.#flush();
    }
    await this.#flush();
    return this.#size;
  }

  async #flush(): Promise<void> {
    if (this.#writes.length > 0) this.#copying.beforeWriting?.();
    // Visual Studio, for one, keeps its ignored files locked for as long as it runs.
    const passOver = (error: unknown): void =>
      isHeld(error, this.#copying.platform) ? logSwallowed('copying a locked file', error) : unlessVanished(error);
    const writes = this.#writes.splice(0).map((write) => write().catch(passOver));
    await Promise.allSettled(writes).then(() => Promise.all(writes));
  }

  async #visit(entry: Entry): Promise<void> {
    const theirs = this.#wanted(entry);
    let own = look(entry.to);
    if (own && entry.copiedAt !== undefined && !(theirs && this.#isCurrent(entry, entry.copiedAt, theirs, own))) {
      await removeAll(entry.to);
      own = undefined;
    }
    if (!theirs) return;
    if (theirs.isDirectory()) return own && !own.isDirectory() ? undefined : this.#enter(entry, own !== undefined);
    this.#size.files++;
    this.#size.bytes += theirs.size;
    if (!own) this.#writes.push(() => (theirs.isFile() ? this.#copyFile(entry, theirs) : this.#copyLink(entry)));
  }

  #wanted({ from, path }: Entry): fs.Stats | undefined {
    const stats = look(from);
    if (!stats || this.#copying.leavesOut?.(path, stats.isDirectory())) return undefined;
    // Python takes a compiled file for current by its source's time and size, which a rewritten finder may both keep.
    if (this.#copying.mayNameCheckout && path.endsWith('/site-packages/__pycache__')) return undefined;
    // A `.git` file would lead git from the copy to the user's own repository.
    const isContent = (stats.isFile() || stats.isSymbolicLink()) && basename(from) !== '.git';
    return isContent || stats.isDirectory() ? stats : undefined;
  }

  async #enter({ from, to, path, copiedAt }: Entry, exists: boolean): Promise<void> {
    const { platform, clones, signal } = this.#copying;
    const isCloned = !exists && clones && (await cloneFolder(platform, from, to, signal));
    if (!exists && !isCloned) {
      if (clones) await removeAll(to);
      fs.mkdirSync(to);
    }
    // A clone has all that the user has, so it is gone through like an earlier copy.
    const at = isCloned ? Infinity : copiedAt;
    const theirs = orNothing(() => fs.readdirSync(from)) ?? [];
    if (at !== undefined && (exists || isCloned))
      for (const name of new Set(fs.readdirSync(to)).difference(new Set(theirs))) await removeAll(join(to, name));
    for (const name of theirs)
      this.#entries.push({ from: join(from, name), to: join(to, name), path: `${path}/${name}`, copiedAt: at });
  }

  /** No program can set the time of a file's last change of status, so that tells of every write on either side. */
  #isCurrent(entry: Entry, copiedAt: number, theirs: fs.Stats, own: fs.Stats): boolean {
    if (theirs.isSymbolicLink())
      return own.isSymbolicLink() && fs.readlinkSync(entry.to) === orNothing(() => this.#destination(entry));
    if (theirs.isDirectory()) return own.isDirectory() && (own.mode & theirs.mode & 0o700) === (theirs.mode & 0o700);
    const isUntouched = theirs.ctimeMs <= own.ctimeMs && own.ctimeMs <= copiedAt;
    const isAlike = own.isFile() && own.size === theirs.size && Math.abs(own.mtimeMs - theirs.mtimeMs) < 1;
    if (!isUntouched || !isAlike) return false;
    if (!this.#mayRewrite(entry, theirs)) return true;
    const content = orNothing(() => fs.readFileSync(entry.from));
    return content !== undefined && this.#rewritten(content) === content;
  }

  #mayRewrite({ path }: Entry, { size }: fs.Stats): boolean {
    return size <= MOST_BYTES_REWRITTEN && (this.#copying.mayNameCheckout?.(path) ?? false);
  }

  /** A top that is a link, such as a `.venv` kept elsewhere, is named in its files by where it really is. */
  #rewritten(content: Buffer): Buffer {
    const project = { from: this.#roots.checkout, to: this.#roots.root };
    this.#rewrite ??= pathRewriter(this.#copying.platform, [this.#top, ...otherNames(this.#top, project), project]);
    return this.#rewrite(content);
  }

  async #copyFile(entry: Entry, stats: fs.Stats): Promise<void> {
    const content = this.#mayRewrite(entry, stats) ? await readFile(entry.from) : null;
    const own = content && this.#rewritten(content);
    if (own && own !== content) await writeFile(entry.to, own, { mode: stats.mode, flag: 'wx' });
    // On a Dev Drive, or any other ReFS, Windows 11 24H2 makes this a clone by itself.
    else await copyFile(entry.from, entry.to, fs.constants.COPYFILE_FICLONE | fs.constants.COPYFILE_EXCL);
    await utimes(entry.to, stats.atimeMs / 1000, stats.mtimeMs / 1000);
  }

  async #copyLink(entry: Entry): Promise<void> {
    await makeLink(this.#copying.platform, { path: entry.to, leadsTo: this.#destination(entry), like: entry.from });
  }

  /** A link that leads into the user's checkout would let an install or a build in the worktree write there. */
  #destination({ from }: Entry): string {
    const { checkout, root } = this.#roots;
    const written = fs.readlinkSync(from);
    if (!this.#copying.mayNameCheckout) return written;
    const destination = resolve(dirname(from), written);
    const inTop = within(this.#top.from, destination);
    if (inTop !== null) return isAbsolute(written) ? join(this.#top.to, inTop) : written;
    const way = within(checkout, destination);
    if (way !== null) return isAbsolute(written) || !contains(checkout, from) ? join(root, way) : written;
    // A junction holds a whole path, which may lead into the checkout through another link or a `subst` drive.
    const realWay = within(checkout, realPath(destination));
    return realWay === null ? destination : join(root, realWay);
  }
}
