import { hash } from 'node:crypto';
import { existsSync, mkdirSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { waitForLock } from '../storage/file-lock';
import { randomName, removeAll, writeWhole } from './files';
import { git, NO_USER_CONFIG, requireGit, type GitOptions, type GitResult } from './git';
import type { Home } from './home';
import { looseForm } from './loose-object';
import type { Tree } from './worktrees';

/** These outrank the project's own attributes, so that what goes in and comes out is the bytes on disk. */
const ATTRIBUTES = '* -text -filter -ident -working-tree-encoding !diff !merge !conflict-marker-size\n';
const CONFIG = `[core]
	compression = 1
	ignoreCase = false
	quotePath = false
[checkout]
	workers = 0
[gc]
	auto = 0
[index]
	version = 2
[merge]
	directoryRenames = false
`;

/** A folder, and the index in which the store tracks it. */
export interface Tracked {
  readonly root: string;
  readonly index: string;
}

type StoreOptions = Omit<GitOptions, 'cwd'> & { on?: Tracked };

/** A project's private bare repository. It owns every object that it needs, and only `collect` deletes any. */
export class Store {
  readonly home: Home;
  readonly key: string;
  readonly dir: string;
  /** The trees that this process has handed out. */
  readonly pinned = new Set<Tree>();
  #opened: Promise<void> | undefined;
  readonly #jobs = new Set<Promise<unknown>>();
  #alone: Promise<unknown> = Promise.resolve();

  constructor(home: Home, key: string) {
    this.home = home;
    this.key = key;
    this.dir = join(home.stores, key);
  }

  /** Runs a job during which no object is deleted. */
  use<T>(job: () => Promise<T>): Promise<T> {
    const work = this.#ready()
      .then(job)
      .finally(() => this.#jobs.delete(work));
    this.#jobs.add(work);
    return work;
  }

  /** Resolves when the jobs that are under way have ended. */
  async quiet(): Promise<void> {
    await Promise.allSettled([...this.#jobs, this.#alone]);
  }

  /** Runs a job only if this process is not using the store, and keeps every process from starting to. */
  async whenIdle(job: () => Promise<void>): Promise<void> {
    if (this.#jobs.size > 0) return;
    const done = this.#alone.then(async () => {
      using _gate = await this.#gate();
      await job();
    });
    this.#alone = done.catch(() => {});
    await done;
  }

  git(args: readonly string[], { on, env, ...options }: StoreOptions = {}): Promise<GitResult> {
    const place = on && { GIT_WORK_TREE: on.root, GIT_INDEX_FILE: on.index };
    return git(args, {
      ...options,
      cwd: on?.root ?? this.dir,
      env: { ...NO_USER_CONFIG, GIT_DIR: this.dir, ...place, ...env },
    });
  }

  pin(tree: Tree): Tree {
    this.pinned.add(tree);
    return tree;
  }

  async writeTree(on: Tracked): Promise<Tree> {
    return this.pin((await this.git(['write-tree'], { on })).stdout.trim());
  }

  /** Writes a small object without the cost of a process. */
  async writeObject(type: 'blob' | 'tree' | 'commit', content: Buffer): Promise<string> {
    const object = Buffer.concat([Buffer.from(`${type} ${content.length}\0`), content]);
    const id = hash('sha1', object);
    const dir = join(this.dir, 'objects', id.slice(0, 2));
    if (!existsSync(join(dir, id.slice(2)))) {
      mkdirSync(dir, { recursive: true });
      writeWhole(join(dir, id.slice(2)), await looseForm(object));
    }
    return id;
  }

  async temporaryFolder(): Promise<{ path: string } & AsyncDisposable> {
    const path = join(this.dir, 'tmp', randomName());
    await mkdir(path, { recursive: true });
    return { path, [Symbol.asyncDispose]: () => removeAll(path) };
  }

  async #ready(): Promise<void> {
    await requireGit();
    await this.#alone;
    this.#opened ??= this.#open().catch((error: unknown) => {
      this.#opened = undefined;
      throw error;
    });
    await this.#opened;
  }

  #gate(): Promise<Disposable> {
    return waitForLock(this.home.lockFile(`store-${this.key}`));
  }

  async #open(): Promise<void> {
    const user = this.home.enter();
    using _gate = await this.#gate();
    const attributes = join(this.dir, 'info', 'attributes');
    // The attributes come last, so a store whose making was cut short is made again.
    if (!existsSync(attributes)) {
      for (const name of ['info', 'users', 'private']) await mkdir(join(this.dir, name), { recursive: true });
      for (const name of ['config', 'config.lock', 'HEAD.lock']) await rm(join(this.dir, name), { force: true });
      await this.git(['init', '--quiet', '--bare', '--template=', '--object-format=sha1'], {
        env: { GIT_DEFAULT_REF_FORMAT: 'files' },
      });
      await writeFile(join(this.dir, 'config'), CONFIG, { flag: 'a' });
      writeWhole(attributes, ATTRIBUTES);
    }
    await writeFile(join(this.dir, 'users', user), '');
  }
}
