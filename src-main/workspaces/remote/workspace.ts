import { addAbortListener } from 'node:events';
import { readFile } from 'node:fs/promises';
import { posix, relative, sep } from 'node:path';
import { messageOf } from '../../../src-shared/problem';
import { listSome } from '../../../src-shared/text';
import type { Platform } from '../../common/platform';
import type { OverlayView } from '../../terminals/terminal';
import { type GitPath, isUnder, onDisk, parentsOf, shown, toBytes, toText } from '../../worktrees/paths';
import { walk } from '../../worktrees/walk';
import type { Capture, Folder, LandOutcome, Tree, Worktree } from '../../worktrees/worktrees';
import { localFiles } from '../local/files';
import type { Machine, SeatRequest } from '../machine';
import type { Workspace } from '../workspace';
import { remoteFiles } from './files';
import { RemoteTerminal, type Shared } from './programs/terminal';
import { Site, type SiteOptions } from './site';
import { checkOut, prepareSpare } from './sync/check-out';
import { Sync } from './sync/sync';

export interface RemoteOptions extends SiteOptions, SeatRequest {
  /** The user's folder that the conversation works in. */
  dir: string;
  platform: Platform;
  /** The tree that the worktree holds, and its files that are to be sent although they are in no tree. */
  tree: Tree;
  ignoredGiven(): readonly GitPath[];
  /** Is told when the workspace is gone. The mirror then has all that was fetched. */
  onLost?: ((reason: unknown) => void) | undefined;
  /** Is told when the link to the machine drops, and when it is back. */
  onLink?: ((isUp: boolean) => void) | undefined;
}

export interface RemoteWorkspace extends Workspace {
  /** The mirror, as the folder that the run's children start from and land in. */
  folder: Folder;
  /** Marks that the run begins, so that a file which was refused before is not missed in its work. */
  begin(): void;
  /** Tells the listener which files of the work cannot be fetched, whenever that changes. */
  watchRefused(listener: (paths: string[]) => void): void;
  /** Sends the machine a folder that has been put in the mirror, by its path from the folder that the run works in. */
  sendFolder(this: void, path: string): Promise<void>;
}

/** Makes a workspace on another machine that has the files of a mounted worktree, which is its mirror from then on. */
export async function remoteWorkspace(
  machine: Machine,
  worktree: Worktree,
  options: RemoteOptions,
): Promise<RemoteWorkspace> {
  const { shipping } = worktree;
  const { prefix } = shipping;
  await using owned = new AsyncDisposableStack();
  const site = owned.use(new Site(await machine.join(options), options));
  const { connection } = site.session;
  const onLink = (isUp: boolean): void => options.onLink?.(isUp);
  connection.on('link', onLink);
  owned.defer(() => void connection.off('link', onLink));
  owned.use(addAbortListener(site.lost, () => options.onLost?.(site.lost.reason)));

  await checkOut(machine, site, shipping, options.tree);
  owned.defer(() => prepareSpare(site, options.tree));
  const sync = owned.use(new Sync(site, shipping, options.platform));
  await sendLoose(worktree, sync, options.ignoredGiven());
  sync.start();

  const folderThere = (cwd = worktree.place.dir): string =>
    posix.join(site.top, relative(worktree.place.root, cwd).replaceAll(sep, '/'));
  const shared: Shared = { site, sync, folderThere, terminals: new Set() };
  const terminal = new RemoteTerminal(shared);
  owned.defer(async () => {
    await Promise.all([...shared.terminals].map((each) => each[Symbol.asyncDispose]()));
  });
  const fromRoot = (path: string): GitPath => toBytes(posix.join(prefix, path));
  const view = (): Promise<OverlayView | null> => worktree.view().then((at) => at && { ...at, takesWrites: true });
  const overlay = worktree.place.layers && { target: worktree.place.root, view };
  const here = {
    dir: worktree.place.dir,
    project: options.dir,
    seenAt: folderThere(),
    borrowed: [],
    overlay,
    hidden: [],
  };
  const files = localFiles(here, (args, signal) => worktree.git(args, signal), options.platform);

  const held = owned.move();
  return {
    files: async () => remoteFiles(files, sync, prefix),
    terminal: async () => terminal,
    spawn: (program) => terminal.spawn(program),
    capture: (written) => capture(worktree, sync, written.map(fromRoot)),
    folder: syncedFolder(worktree, sync, fromRoot),
    begin: () => sync.mirror.forgiveRefused(),
    watchRefused: (listener) => sync.watchRefused((paths) => listener(paths.map((path) => shown(shipping, path)))),
    sendFolder: (path) => sendLoose(worktree, sync, [fromRoot(path)]),
    [Symbol.asyncDispose]: () => held.disposeAsync(),
  };
}

/** Sends files that are in no tree. They may be secrets, so they go to the run's own folder and not to the cache. */
function sendLoose({ shipping }: Worktree, sync: Sync, tops: readonly GitPath[]): Promise<void> {
  return shipping.withRoot(async (root) => {
    for (const top of tops) {
      for await (const { path, stats } of walk(root, toText(top), () => true)) {
        if (!stats.isFile()) continue;
        const bytes = await readFile(onDisk(root, toBytes(path)));
        await sync.write(toBytes(path), bytes, async () => {}, (stats.mode & 0o777).toString(8));
      }
    }
  });
}

function syncedFolder(worktree: Worktree, sync: Sync, fromRoot: (path: string) => GitPath): Folder {
  const landing = async (land: () => Promise<LandOutcome>): Promise<LandOutcome> => {
    await sync.refresh();
    const outcome = await land();
    // The landing stands in the mirror whatever becomes of the machine, and the loss of that ends the run.
    if (outcome.kind === 'landed') await Promise.allSettled([sync.send(outcome.applied, outcome.paths.map(fromRoot))]);
    return outcome;
  };
  return {
    dir: worktree.dir,
    snapshot: (options) => sync.refresh().then(() => worktree.snapshot(options)),
    land: (change, options) => landing(() => worktree.land(change, options)),
    landTogether: (steps, options) => landing(() => worktree.landTogether(steps, options)),
    git: (args, signal) => sync.refresh().then(() => worktree.git(args, signal)),
  };
}

async function capture(worktree: Worktree, sync: Sync, written: readonly GitPath[]): Promise<Capture> {
  const { kept, unfetched } = await sync.finish(written).then(
    ({ kept, lacking }) => ({ kept, unfetched: lacking.length > 0 ? `${listSome(lacking, 4)}.` : undefined }),
    (error: unknown) => ({ kept: written, unfetched: messageOf(error) }),
  );
  const named = (paths: readonly GitPath[]): string[] => paths.map((path) => shown(worktree.shipping, path));
  const { elsewhere } = sync.mirror;
  // A part of an ignored folder that was fetched for the file tools would pass for the whole of it.
  const holders = new Set(kept.flatMap((path) => [path, ...parentsOf(path)]));
  const left = [...elsewhere].filter((top) => !holders.has(top) && !isUnder(posix.dirname(top), elsewhere));
  if (left.length > 0) await sync.mirror.withDisk(async (disk) => left.forEach((top) => disk.remove(top)));
  const captured = await worktree.capture(named(kept));
  if (left.length === 0) return { ...captured, unfetched };
  const withLeft = (paths: readonly string[] = []): string[] => [...new Set([...paths, ...named(left.slice(0, 100))])];
  return { ...captured, ignored: withLeft(captured.ignored), unsaved: withLeft(captured.unsaved), unfetched };
}
