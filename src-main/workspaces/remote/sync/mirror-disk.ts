import { mkdirSync, readFileSync, readlinkSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { posix } from 'node:path';
import { draftName } from '../../../common/drafts';
import { renamePathSync } from '../../../common/held-files';
import { foldedText } from '../../../common/path-names';
import type { Platform } from '../../../common/platform';
import { type GitPath, onDisk, parentsOf, prober, statOf, toText } from '../../../worktrees/paths';
import type { Arrival } from './entries';

/** Changes the files of the local copy of a workspace. It follows no link, and no program runs there to plant one. */
export class MirrorDisk {
  readonly #root: string;
  readonly #platform: Platform;

  constructor(root: string, platform: Platform) {
    this.#root = root;
    this.#platform = platform;
  }

  has(path: GitPath): boolean {
    return prober(this.#root)(path) !== undefined;
  }

  hasFolder(path: GitPath): boolean {
    return prober(this.#root)(path)?.isDirectory() ?? false;
  }

  remove(path: GitPath): void {
    if (this.has(path) && !this.isTwin(path)) rmSync(onDisk(this.#root, path), { recursive: true, force: true });
  }

  /** Removes a file or a link whose place a folder has taken. */
  makeWayForFolder(path: GitPath): void {
    if (prober(this.#root)(path)?.isDirectory() === false) this.remove(path);
  }

  makeFolders(paths: readonly GitPath[]): void {
    for (const path of paths) {
      if (statOf(onDisk(this.#root, path))?.isDirectory()) continue;
      rmSync(onDisk(this.#root, path), { force: true });
      mkdirSync(onDisk(this.#root, path));
    }
  }

  /** Whether the file is here already, as it is when the run wrote it with a file tool. */
  holds({ path, kind, bytes }: Arrival): boolean {
    const stats = prober(this.#root)(path);
    const file = onDisk(this.#root, path);
    if (stats?.isSymbolicLink()) return kind === 'link' && readlinkSync(file, 'buffer').equals(bytes);
    if (!stats?.isFile() || Number(stats.size) !== bytes.length) return false;
    const hasMode = this.#platform === 'win32' || kind === (stats.mode & 0o100n ? 'executable' : 'file');
    return hasMode && readFileSync(file).equals(bytes);
  }

  /** Whether this disk takes the name for that of another file, which differs from it only in letter case. */
  isTwin(path: GitPath): boolean {
    if (this.#platform === 'linux' || !prober(this.#root)(path)?.isFile()) return false;
    const name = toText(posix.basename(path)).normalize();
    const found = realpathSync.native(onDisk(this.#root, path)).normalize().slice(-name.length);
    return found !== name && foldedText(found) === foldedText(name);
  }

  write({ path, kind, bytes }: Arrival): void {
    const parents = parentsOf(path);
    this.makeFolders(parents);
    const file = onDisk(this.#root, path);
    const draft = onDisk(this.#root, posix.join(parents.at(-1) ?? '', draftName()));
    // On Windows a checkout has a link as a file that holds its target.
    if (kind === 'link' && this.#platform !== 'win32') symlinkSync(bytes, draft);
    else writeFileSync(draft, bytes, { flag: 'wx', mode: kind === 'executable' ? 0o755 : 0o644 });
    if (statOf(file)?.isDirectory()) rmSync(file, { recursive: true });
    renamePathSync(draft, file);
  }
}
