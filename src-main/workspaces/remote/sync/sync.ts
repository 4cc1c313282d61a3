import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Change } from '../../../../src-shared/log/changes';
import { batched } from '../../../common/batched';
import { pacedEach } from '../../../common/pacing';
import type { Platform } from '../../../common/platform';
import { shellWord } from '../../../common/shell-word';
import { type GitPath, isUnder, parentsOf, toText } from '../../../worktrees/paths';
import type { Shipping } from '../../../worktrees/shipping';
import { NEWLY_IGNORED } from '../../../worktrees/snapshots/ignored-work';
import { type Code, pathWord, word } from '../session/words';
import type { Site } from '../site';
import { type Entry, LINE_END, readEntries } from './entries';
import { Mirror, NOT_A_FILE } from './mirror';
import { listOf, sendPatch } from './patches';
import { type Reply, Worker } from './worker';

const BATCH = { files: 5000, bytes: 16 * 2 ** 20 };
/** A file that is here already is fetched without asking whether it is ignored, unless it is larger than this. */
const SMALL_BYTES = 2 ** 20;
/** An ignored folder with this many changed files is no longer looked through. Each such folder slows every look. */
const PRUNED = { fromFiles: 50, mostFolders: 200 };
const MOST_NEWLY_IGNORED = 2000;
const MOST_NAMED = 20;

/** Changed files, by the ignored path that they are at or below. */
type Groups = ReadonlyMap<GitPath, readonly Entry[]>;

/**
 * Keeps a workspace's files on another machine and their local copy, the mirror, in step. So the file tools, capture,
 * landing and recovery work on a worktree of this computer, and the machine needs neither git nor ripgrep.
 */
export class Sync implements AsyncDisposable {
  readonly mirror: Mirror;
  readonly #site: Site;
  readonly #shipping: Shipping;
  readonly #worker: Worker;
  readonly #pruned = new Set<GitPath>();
  /** The files that were asked for, and did not come. They are asked for again when they change, and at the end. */
  readonly #unread = new WeakSet<Entry>();
  readonly #told = new Set<GitPath>();
  readonly #news: string[] = [];
  /** Until a program has run, nothing but Muster has touched the files, so there is nothing to fetch. */
  #hasRunPrograms = false;
  #onRefused: ((lacking: readonly [GitPath, string][]) => void) | undefined;

  constructor(site: Site, shipping: Shipping, platform: Platform) {
    this.#site = site;
    this.#shipping = shipping;
    this.mirror = new Mirror(shipping, platform);
    this.#worker = new Worker(site, (reply) => this.mirror.take(reply));
  }

  get bell(): string {
    return this.#worker.bell;
  }

  /** Has the machine note its files as they are now. Whatever differs later is the run's work. */
  start(): void {
    this.#tell('baseline');
  }

  /** Resolves when a program may start, which is once the machine has listed its files and made all earlier writes. */
  beforeProgram(): Promise<void> {
    this.#hasRunPrograms = true;
    return this.#worker.ask({ prepare: () => ':' });
  }

  /** Runs `code`, which starts a command, after all earlier writes. Resolves when the command's changes are here. */
  async begin(token: string, code: Code, unless: AbortSignal): Promise<void> {
    this.#hasRunPrograms = true;
    const ended = this.#worker.afterCommand(token);
    this.#tell(code, unless);
    await ended;
    await this.#settle();
  }

  /** Resolves when all that had changed at the time of the call is here. */
  async refresh(): Promise<void> {
    if (this.#hasRunPrograms) await this.#scanOnce();
    this.#site.lost.throwIfAborted();
  }

  /** Writes a file in the mirror with `writeHere`, and then there. It does not wait for the machine's answer. */
  async write(path: GitPath, bytes: Uint8Array, writeHere: () => Promise<void>, mode = ''): Promise<void> {
    using writing = new DisposableStack();
    writing.use(this.mirror.writing([path]));
    await writeHere();
    const held = writing.move();
    const prepare = async (stem: string): Promise<Code> => {
      await this.#site.session.upload(`${stem}.file`, [bytes]);
      held.defer(() => this.#site.session.remove(`${stem}.file`));
      return `write ${pathWord(path)} ${word(`${stem}.file`)} ${mode}`;
    };
    this.#worker.ask({ prepare, take: async () => held.dispose() }).catch(ignore);
  }

  /** Makes a change there that has been made in the mirror, in the files at `paths`. */
  async send(change: Change, paths: readonly GitPath[]): Promise<void> {
    const { session, lost } = this.#site;
    using held = this.mirror.writing(paths);
    const prepare = async (stem: string): Promise<Code> => {
      await sendPatch(session, this.#shipping, change, stem, lost);
      return `patch ${word(stem)}`;
    };
    await this.#worker.ask({ prepare, take: async () => held[Symbol.dispose]() });
  }

  /** Fetches a path that is otherwise left there, and with `isDeep` all below it. Returns false if that is too large. */
  async show(path: GitPath, isDeep: boolean): Promise<boolean> {
    let fits = false;
    await this.#worker.ask({
      prepare: () => `deep=${isDeep ? 'yes' : ''}; show ${[...parentsOf(path), path].map(pathWord).join(' ')}`,
      take: async (reply) => void (fits = await this.mirror.takeShown(path, reply)),
    });
    return fits;
  }

  /** Tells the listener which files of the work cannot be fetched, whenever that changes. They end with the workspace. */
  watchRefused(listener: (paths: GitPath[]) => void): void {
    let known: GitPath[] = [];
    this.#onRefused = (lacking) => {
      const paths = lacking.slice(0, MOST_NAMED).map(([path]) => path);
      if (!isDeepStrictEqual(paths, known)) listener((known = paths));
    };
  }

  /** Returns what the run has not been told yet about files that will not come back. */
  news(): string[] {
    return this.#news.splice(0);
  }

  /**
   * Fetches the last of the work, once no program runs. `kept` are the files that are part of it even if git ignores
   * them, beside those that were `written`. `lacking` has a phrase for each file of it that could not be fetched.
   */
  async finish(written: readonly GitPath[]): Promise<{ kept: GitPath[]; lacking: string[] }> {
    const { owed, elsewhere } = this.mirror;
    let kept: Entry[] = [];
    const take = async ({ listed }: Reply): Promise<void> => void (kept = readEntries(listed));
    if (this.#hasRunPrograms)
      await Promise.all([this.#scan(), this.#worker.ask({ prepare: () => 'list_kept', take })]).then(this.#settle);
    for (const entry of kept) if (isUnder(entry.path, elsewhere)) owed.set(entry.path, entry);
    if (owed.size > 0) await this.#fetch([...owed.values()], { opensUp: true });
    for (const path of written) if (isUnder(path, elsewhere)) await this.show(path, false);

    const wanted = new Set([...written, ...kept.map(({ path }) => path)]);
    const missing = this.#missing();
    const lacking = new Set([...missing.filter(([path]) => wanted.has(path)), ...(await this.#ofWork(missing))]);
    this.#onRefused?.([...lacking]);
    return { kept: [...wanted], lacking: [...lacking].map(([path, why]) => `${toText(path)} ${why}`) };
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#worker[Symbol.asyncDispose]();
  }

  #tell(code: Code, unless?: AbortSignal): void {
    this.#worker.ask({ prepare: () => code, unless }).catch(ignore);
  }

  #scan(): Promise<void> {
    return this.#worker.ask({ prepare: () => 'scan', take: (reply) => this.mirror.take(reply) });
  }

  readonly #scanOnce = batched(() => this.#scan().then(this.#settle));

  /** A small change comes with its listing. Of a large one, this fetches what git does not ignore. */
  readonly #settle = batched(async (): Promise<void> => {
    const { mirror } = this;
    for (;;) {
      if (!mirror.owed.values().some((entry) => this.#isDue(entry))) await this.#takeBack();
      const due = [...mirror.owed.values()].filter((entry) => this.#isDue(entry));
      if (due.length === 0) break;
      const ignored = this.#withoutOwnRules(groupUnder(await this.#ignoredAmong(due), due));
      const left = new Set([...ignored.values()].flat());
      const wanted = due.filter((entry) => !left.has(entry));
      // New rules decide what else is wanted.
      const rules = wanted.filter(({ path }) => posix.basename(path) === '.gitignore');
      if (rules.length === 0) this.#leaveThere(ignored);
      await this.#fetch(rules.length > 0 ? rules : wanted);
    }
    const lacking = await this.#ofWork(this.#missing());
    this.#onRefused?.(lacking);
    await mirror.finishDeleting();
    const fresh = lacking.filter(([path]) => mirror.refused.has(path) && !this.#told.has(path));
    for (const [path] of fresh) this.#told.add(path);
    for (const [path, why] of fresh.slice(0, 10))
      this.#news.push(
        `${toText(path)} ${why}, so it cannot come back as part of your work. If you moved it, move it back, or the user's file would only be deleted. Otherwise delete it, or have git ignore it.`,
      );
  });

  #missing(): [GitPath, string][] {
    const { refused, owed } = this.mirror;
    const unread = [...owed.values()].filter((entry) => !this.#isDue(entry));
    return [...refused, ...unread.map(({ path }): [GitPath, string] => [path, 'could not be read'])];
  }

  #isDue(entry: Entry): boolean {
    return !this.#unread.has(entry);
  }

  /** Returns the topmost ignored path above each file. It goes down level by level, to spare git a folder of packages. */
  async #ignoredAmong(entries: readonly Entry[]): Promise<Set<GitPath>> {
    const isInDoubt = await this.mirror.withDisk(
      async (disk) => new Set(entries.filter(({ path, size }) => size > SMALL_BYTES || !disk.has(path))),
    );
    const tops = new Set<GitPath>();
    let ways = [...isInDoubt].map(({ path }) => [...parentsOf(path), path]);
    for (let depth = 0; ways.length > 0; depth++) {
      const level = (among: GitPath[][]): GitPath[] => [...new Set(among.flatMap((way) => way[depth] ?? []))];
      // Git must find a folder on the disk. Asked about `dir/`, it would take the rule `dir/*` to match the folder itself.
      const folders = level(ways.filter((way) => way.length > depth + 1));
      await this.mirror.withDisk((disk) => pacedEach(folders, (path) => disk.makeFolders([...parentsOf(path), path])));
      const ignored = await this.#shipping.ignored(level(ways));
      for (const path of ignored) tops.add(path);
      ways = ways.filter((way) => way.length > depth + 1 && !ignored.has(way[depth] ?? ''));
    }
    return tops;
  }

  /** What only a rule of the run's own ignores may be part of its work, if it is small, so a capture must see it. */
  #withoutOwnRules(groups: Groups): Groups {
    let room = this.mirror.hasChangedRules ? MOST_NEWLY_IGNORED : 0;
    const isLeft = (group: readonly Entry[]): boolean =>
      group.length > NEWLY_IGNORED.files ||
      group.reduce((bytes, { size }) => bytes + size, 0) > NEWLY_IGNORED.bytes ||
      (room -= group.length) < 0;
    return new Map([...groups].filter(([, group]) => isLeft(group)));
  }

  #leaveThere(groups: Groups): void {
    const { owed, elsewhere } = this.mirror;
    const large: GitPath[] = [];
    for (const [top, group] of groups) {
      elsewhere.add(top);
      for (const { path } of group) owed.delete(path);
      if (group.length >= PRUNED.fromFiles && this.#pruned.size + large.length < PRUNED.mostFolders) large.push(top);
    }
    for (const top of large) this.#pruned.add(top);
    if (large.length > 0) this.#forget(large);
  }

  /** Has the machine list again whatever was left there, and is no longer ignored. */
  async #takeBack(): Promise<void> {
    const { mirror } = this;
    const tops = mirror.hasNewRules ? [...mirror.elsewhere] : [];
    mirror.hasNewRules = false;
    const ignored = tops.length > 0 ? await this.#shipping.ignored(tops) : new Set();
    for (const top of tops) if (!ignored.has(top)) mirror.elsewhere.delete(top);
    // A folder that was deleted is looked through again too, since something else may take its place.
    const wanted = [...new Set([...tops, ...this.#pruned]).difference(mirror.elsewhere)];
    if (wanted.length === 0) return;
    for (const top of wanted) this.#pruned.delete(top);
    await mirror.withDisk(async (disk) => wanted.forEach((top) => disk.remove(top)));
    this.#forget(wanted);
    await this.#scan();
  }

  #forget(tops: readonly GitPath[]): void {
    const tests = [...this.#pruned].map((top) => ` -o -path ${pathWord(top.replaceAll(/[\\*?[]/g, '\\$&'))}`);
    const lines = tops.map((top) => `./${top.replaceAll('\n', LINE_END)}\n`).join('');
    const prepare = async (stem: string): Promise<Code> => {
      await this.#site.session.upload(`${stem}.paths`, [Buffer.from(lines, 'latin1')]);
      return `pruned=${shellWord(`-name .git${tests.join('')}`)}; forget ${word(`${stem}.paths`)}`;
    };
    this.#worker.ask({ prepare }).catch(ignore);
  }

  async #fetch(entries: readonly Entry[], { opensUp = false } = {}): Promise<void> {
    for (let at = 0; at < entries.length;) {
      const batch: Entry[] = [];
      for (let bytes = 0; at < entries.length && batch.length < BATCH.files; at++) {
        const entry = entries[at];
        if (!entry || (batch.length > 0 && bytes + entry.size > BATCH.bytes)) break;
        if (!this.mirror.admits(entry, bytes)) continue;
        batch.push(entry);
        bytes += entry.size;
      }
      if (batch.length === 0) return;
      const prepare = async (stem: string): Promise<Code> => {
        const list = word(`${stem}.paths`);
        await this.#site.session.upload(`${stem}.paths`, listOf(batch.map(({ path }) => path)));
        return `${opensUp ? `xargs -0 chmod u+r <${list}; ` : ''}pack ${list}`;
      };
      await this.#worker.ask({ prepare, take: (reply) => this.mirror.take(reply) });
      for (const entry of batch) this.#unread.add(entry);
    }
  }

  /** Returns those of the files that would have been part of the run's change. */
  async #ofWork(files: readonly [GitPath, string][]): Promise<[GitPath, string][]> {
    const { elsewhere, forgiven } = this.mirror;
    const content = files.filter(
      ([path, why]) => why !== NOT_A_FILE && !isUnder(path, elsewhere) && !forgiven.has(path),
    );
    if (content.length === 0) return [];
    const ignored = await this.#shipping.ignored(content.map(([path]) => path));
    return content.filter(([path]) => !ignored.has(path));
  }
}

function groupUnder(tops: ReadonlySet<GitPath>, entries: readonly Entry[]): Groups {
  const groups = Map.groupBy(entries, ({ path }) => [...parentsOf(path), path].find((each) => tops.has(each)) ?? '');
  groups.delete('');
  return groups;
}

/** A request fails only with the loss of its site, which whoever next uses the site is told of. */
function ignore(): void {}
