import { hash } from 'node:crypto';
import { existsSync, writeFileSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { deflateSync } from 'node:zlib';
import pLimit from 'p-limit';
import { messageOf, ProblemError } from '../../../src-shared/problem';
import { batched } from '../../common/batched';
import { removeFileSync } from '../../common/held-files';
import { writeWhole } from '../../common/write-whole';
import { waitForLock } from '../../storage/file-lock';
import { namesIn, randomName, removeAll } from '../files';
import { git, GitError, NO_USER_CONFIG, requireGit, type GitOptions, type GitResult } from '../git/git';
import type { Home } from '../home';
import { statOf } from '../paths';
import type { Tree } from '../worktrees';
import { ObjectSyncer } from './object-sync';
import { diskOf, lossNote, prepareStore, removeDamagedObjects, wasCutOff, type Disk } from './store-checks';

/** How git's commands tell of an object that they cannot find or read. */
const LOST_OBJECT =
  /corrupt|inflate|is empty|packfile|missing|(bad|invalid) (tree|object|file)|not a (valid|tree)|(unable to|failed to|could not|cannot) (read|unpack|parse)|can merge/i;
/**
 * Only git can sync its read-only objects there. A link is checked out as a file that holds its target, since making one
 * takes a privilege, and no file has an executable bit.
 */
const ON_WINDOWS = { 'core.fsync': 'loose-object', 'core.symlinks': 'false', 'core.fileMode': 'false' };
/**
 * For each object that git compresses, glibc would ask the system for memory and give it back. Keeping a few megabytes
 * took the compressing of 10,000 files from 1.8 s to 1.1 s.
 */
const KEEP_MEMORY = { MALLOC_TRIM_THRESHOLD_: String(2 ** 23), MALLOC_MMAP_THRESHOLD_: String(2 ** 22) };
/** These commands write no object. */
const READING = new Set(['cat-file', 'diff-files', 'diff-tree', 'ls-files', 'ls-tree', 'rev-list', 'status']);
const OBJECT_ID = /\b[0-9a-f]{40}\b/g;

function complaintOf(error: unknown): string {
  return error instanceof GitError ? error.stderr : '';
}

/** Objects that some work needs are gone for good. */
export class LostObjects extends ProblemError {
  constructor(store: Store, cause: string) {
    super(
      `Muster's copy of some files of this work is lost, and the project no longer has them. Other work is not affected. Discard this work and ask for it again, or restore ${store.dir} from a backup. (${cause})`,
    );
  }
}

/** Objects to write again: those that these ids lead to, and those in these folders' indexes. */
export interface Wanted {
  ids: readonly string[];
  folders: readonly Tracked[];
}

/** A folder, and the index in which the store tracks it. */
export interface Tracked {
  readonly root: string;
  readonly index: string;
}

type StoreOptions = Omit<GitOptions, 'cwd'> & { on?: Tracked };

/** A project's private bare repository. It owns every object that it needs, and only its upkeep deletes any. */
export class Store {
  readonly home: Home;
  readonly key: string;
  readonly dir: string;
  /** The trees that this process has handed out, and that no log may name yet. */
  readonly pinned = new Set<Tree>();
  /** Waits until every object written so far is on the disk. Callers share the work. */
  readonly sync: () => Promise<void>;
  /** Writes lost objects again, and returns those that it cannot. The project sets it, since only it has their content. */
  restore: ((wanted: Wanted) => Promise<string[]>) | undefined;
  /** Counts the times that objects were deleted. A tree that was remembered before then may be gone. */
  collections = 0;
  /** Counts the jobs that have begun. */
  uses = 0;
  #disk: Disk | undefined;
  readonly #syncer: ObjectSyncer;
  readonly #wanted: Wanted[] = [];
  #opened: Promise<void> | undefined;
  readonly #jobs = new Set<Promise<unknown>>();
  /** The jobs that delete objects. Any other job waits for those that are queued here. */
  readonly #deleting = pLimit(1);

  constructor(home: Home, key: string) {
    this.home = home;
    this.key = key;
    this.dir = join(home.stores, key);
    this.#syncer = new ObjectSyncer(this.dir);
    this.sync = this.#syncer.sync;
  }

  /** Runs a job during which no object is deleted. */
  use<T>(job: () => Promise<T>): Promise<T> {
    this.uses++;
    const work = this.#ready()
      .then(job)
      .finally(() => this.#jobs.delete(work));
    this.#jobs.add(work);
    return work;
  }

  /** Resolves when the jobs that are under way have ended. */
  async quiet(): Promise<void> {
    await Promise.allSettled([...this.#jobs, this.#deleting(() => {})]);
  }

  get disk(): Disk {
    return (this.#disk ??= diskOf(this.dir));
  }

  /** Whether the trees tell which files are executable. They do not on Windows, or in a home on a disk such as exFAT. */
  get hasModes(): boolean {
    return this.home.platform !== 'win32' && this.disk.keepsModes;
  }

  get isInUse(): boolean {
    return this.#jobs.size > 0;
  }

  /** Whether another live process has the store open, and so may hold trees that no log names yet. */
  isOpenElsewhere(): boolean {
    return namesIn(join(this.dir, 'users')).some((id) => this.home.isOtherLiveProcess(id));
  }

  /** Changes whenever this process uses the store, and whenever any process opens or closes it. */
  activity(): string {
    return `${this.uses} ${statOf(join(this.dir, 'users'))?.mtimeNs}`;
  }

  /**
   * Runs a job that deletes objects, while no process can start to use the store. It does so only if none has since
   * `activity` was read, and says whether it did.
   */
  async whileUnused(activity: string, job: () => Promise<void>): Promise<boolean> {
    if (this.isInUse) return false;
    return this.#deleting(async () => {
      using _gate = await this.#gate();
      if (this.activity() !== activity || this.isOpenElsewhere()) return false;
      this.collections++;
      await job();
      if (!existsSync(this.dir)) this.#opened = undefined;
      return true;
    });
  }

  /** A command that fails for a lost object is run again, once that has been restored. */
  async git(args: readonly string[], options: StoreOptions = {}): Promise<GitResult> {
    const [first] = await Promise.allSettled([this.#run(args, options)]);
    const isFailure = first.status === 'rejected';
    const complaint = isFailure ? complaintOf(first.reason) : first.value.exitCode === 0 ? '' : first.value.stderr;
    if (this.restore && !options.signal?.aborted && LOST_OBJECT.test(complaint)) {
      const ids = [...args, options.input ?? '', complaint].join(' ').match(OBJECT_ID) ?? [];
      const lost = await this.mend({ ids, folders: options.on && args[0] === 'write-tree' ? [options.on] : [] });
      // Output that was handed over as it came cannot be handed over again.
      if (!options.read) {
        return this.#run(args, options).catch((error: unknown) => {
          throw lost.length > 0 && LOST_OBJECT.test(complaintOf(error))
            ? new LostObjects(this, messageOf(error))
            : error;
        });
      }
    }
    if (isFailure) throw first.reason;
    return first.value;
  }

  /** Clears away damaged objects, and writes again what is wanted. Returns the ids that are still lost. */
  mend(wanted: Wanted): Promise<string[]> {
    this.#wanted.push(wanted);
    return this.#mendWanted();
  }

  /** A fan-out's runs all meet the same damage, and share its mending. */
  readonly #mendWanted = batched(async () => {
    const all = this.#wanted.splice(0);
    {
      using _gate = await this.#gate();
      await removeDamagedObjects(this.dir, true);
    }
    const ids = all.flatMap((each) => each.ids);
    const restoring = this.restore?.({ ids, folders: all.flatMap(({ folders }) => folders) });
    return (await restoring?.finally(() => this.#syncer.addUnknown())) ?? ids;
  });

  #run(args: readonly string[], { on, env, ...options }: StoreOptions): Promise<GitResult> {
    const layout = on && { GIT_WORK_TREE: on.root, GIT_INDEX_FILE: on.index };
    return git(args, {
      ...options,
      signal: options.signal ?? this.home.abandon,
      config: { ...(this.home.platform === 'win32' && ON_WINDOWS), ...options.config },
      cwd: on?.root ?? this.dir,
      env: { ...NO_USER_CONFIG, ...KEEP_MEMORY, GIT_DIR: this.dir, ...layout, ...env },
    }).finally(() => READING.has(args[0] ?? '') || this.#syncer.addUnknown());
  }

  /** Notes that object files have been put into the store from outside, so that the next sync finds them. */
  noteCopiedObjects(): void {
    this.#syncer.addUnknown();
  }

  pin(tree: Tree): Tree {
    this.pinned.add(tree);
    return tree;
  }

  async writeTree(on: Tracked): Promise<Tree> {
    return this.pin((await this.git(['write-tree'], { on })).stdout.trim());
  }

  /** Writes an object's file as git would, so that `withSmallChange` needs no process. */
  async writeObject(type: 'blob' | 'tree' | 'commit', content: Buffer): Promise<string> {
    const object = Buffer.concat([Buffer.from(`${type} ${content.length}\0`), content]);
    const id = hash('sha1', object);
    const file = join(this.dir, 'objects', id.slice(0, 2), id.slice(2));
    if (!existsSync(file)) writeWhole(file, deflateSync(object, { level: 1 }), { fsync: false });
    this.#syncer.add(file);
    return id;
  }

  async temporaryFolder(): Promise<{ path: string } & AsyncDisposable> {
    const path = join(this.dir, 'tmp', randomName());
    await mkdir(path, { recursive: true });
    return { path, [Symbol.asyncDispose]: () => removeAll(path) };
  }

  async #ready(): Promise<void> {
    await requireGit();
    await this.#deleting(() => {});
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
    const users = join(this.dir, 'users');
    // Settling a landing opens the store a second time, perhaps while the first is in use.
    if (existsSync(join(users, user))) return;
    await prepareStore(this.dir);
    if (wasCutOff(this.home, this.dir)) {
      writeFileSync(lossNote(this.dir), '');
      // An idle folder's files may not have reached the disk. Without its mark and its index, it is made anew.
      for (const checkout of namesIn(join(this.dir, 'slots')).map((name) => join(this.dir, 'slots', name))) {
        if (existsSync(join(checkout, 'lease'))) continue;
        for (const name of ['idle', 'index']) removeFileSync(join(checkout, name));
      }
    }
    await removeDamagedObjects(this.dir, false);
    writeFileSync(join(users, user), '');
  }
}
