import { existsSync, rmSync, symlinkSync } from 'node:fs';
import { ProblemError } from '../../../src-shared/problem';
import { syncFolders } from '../apply/staging';
import { syncToDisk } from '../files';
import { runGitInside } from '../git/namespaces';
import { onDisk, parentsOf, prober, type GitPath } from '../paths';
import type { Mounter } from '../worktrees';

/** An overlay is mounted so that it syncs nothing, so files that must outlast a loss of power are synced in `upper`. */
export async function syncInUpper(upper: string, paths: readonly GitPath[]): Promise<void> {
  const probe = prober(upper);
  for (const path of paths) if (probe(path)?.isFile()) await syncToDisk(onDisk(upper, path), 'file');
  const folders = new Set(paths.flatMap(parentsOf).filter((folder) => probe(folder)?.isDirectory()));
  await syncFolders(['', ...folders].map((folder) => onDisk(upper, folder)));
}

/**
 * An overlay is mounted only in its sandbox, and is reached through that process. A link leads there, so that the
 * worktree keeps its path when the sandbox is started again.
 */
export class Mount implements AsyncDisposable {
  readonly #link: string;
  readonly #mounter: Mounter;
  #current: { path: string; git: Disposable } | undefined;

  constructor(link: string, mounter: Mounter) {
    this.#link = link;
    this.#mounter = mounter;
  }

  /** Runs a job while the link leads to the files. If the sandbox dies meanwhile, what the job found does not count. */
  async during<T>(job: () => Promise<T>): Promise<T> {
    const view = await this.#mounter.view();
    if (!view?.inside) {
      throw new ProblemError(
        "This worktree is an overlay, which only Muster's own sandbox on Linux can mount, and it could not. In Settings → Project, set the backend to this computer, or choose plain checkouts for new work.",
      );
    }
    if (view.path !== this.#current?.path) {
      this.#unlink();
      symlinkSync(view.path, this.#link);
      this.#current = { path: view.path, git: runGitInside(this.#link, view.inside) };
    }
    const [outcome] = await Promise.allSettled([job()]);
    if (!existsSync(view.path)) throw new ProblemError('The sandbox that held the worktree was ended. Try again.');
    if (outcome.status === 'rejected') throw outcome.reason;
    return outcome.value;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#unlink();
    await this.#mounter[Symbol.asyncDispose]();
  }

  #unlink(): void {
    this.#current?.git[Symbol.dispose]();
    this.#current = undefined;
    rmSync(this.#link, { force: true });
  }
}
