import { join } from 'node:path';
import { logSwallowed } from '../common/diagnostics';
import { type Platform, THIS_PLATFORM } from '../common/platform';
import { realPath } from '../common/real-path';
import { settle } from './apply/apply';
import { allPending, unacknowledgedLandings } from './apply/pending-landing';
import { branchStores } from './branches/stores';
import { Pool } from './checkouts/pool';
import { namesIn, removeAll, sizeOf } from './files';
import { branchesFolder, Home } from './home';
import { keyOf, statOf } from './paths';
import { openProject } from './project';
import { TRASH_PREFIX } from './store/collect';
import { Store } from './store/store';
import type { StoreUpkeep } from './store/store-upkeep';
import { carryOver, upkeepOf } from './store/upkeep';
import type { ProjectFolder, Worktrees } from './worktrees';

interface Parts {
  store: Store;
  pool: Pool;
  upkeep: StoreUpkeep;
}

export function createWorktrees(options: {
  home: string;
  platform?: Platform;
  syncLog?: () => Promise<void>;
  abandon?: AbortSignal;
}): Worktrees {
  const home = new Home(options.home, options.platform ?? THIS_PLATFORM, options.syncLog, options.abandon);
  const stores = new Map<string, Parts>();
  const projects = new Map<string, ProjectFolder>();

  const storeAt = (key: string): Parts => {
    const known = stores.get(key);
    if (known) return known;
    const store = new Store(home, key);
    const pool = new Pool(store);
    const made = { store, pool, upkeep: upkeepOf(store, pool) };
    stores.set(key, made);
    return made;
  };
  const find = (folder: string): { dir: string; store: Store; pool: Pool } => {
    const dir = realPath(folder);
    return { dir, ...storeAt(keyOf(dir)) };
  };

  return {
    branches: branchStores(find),
    project(folder) {
      const { dir, store, pool } = find(folder);
      const project = projects.get(dir) ?? openProject(store, pool, dir);
      projects.set(dir, project);
      return project;
    },
    // The old place may have become a link to the new one, so it is taken as it was recorded.
    moved: (from, to, traces) => carryOver({ dir: from, ...storeAt(keyOf(from)) }, find(to), traces),
    async recover() {
      // Under the lock, a landing that is still pending has lost its process. A folder that cannot be settled now says
      // why at its next snapshot or landing, and must not keep the app from starting.
      const settleAt = (root: string): Promise<void> =>
        home
          .locksOf(root)
          .files.run(() => settle(home, root))
          .catch((error: unknown) => logSwallowed('settling a pending landing', error));
      // An overlay is not mounted now, and is settled when its run's work is saved.
      const roots = allPending(home).map(({ place }) => place.root);
      await Promise.all(roots.filter((root) => !statOf(root)?.isSymbolicLink()).map(settleAt));
      return unacknowledgedLandings(home)
        .filter(({ owner }) => !home.isOtherLiveProcess(owner))
        .map(({ id, applied, acknowledge }) => ({ id, applied, acknowledge }));
    },
    async sweep(keep) {
      for (const key of home.storeKeys()) await storeAt(key).pool.sweep(keep);
    },
    async diskUsage() {
      const sizes = await Promise.all(
        [home.stores, home.worktrees, branchesFolder(home.dir)].map((dir) => sizeOf(dir)),
      );
      return sizes.reduce((sum, { bytes }) => sum + bytes, 0);
    },
    stores: () => home.storeKeys().map((key) => storeAt(key).upkeep),
    async emptyTrash() {
      for (const name of namesIn(home.stores))
        if (name.startsWith(TRASH_PREFIX)) await removeAll(join(home.stores, name));
    },
    async [Symbol.asyncDispose]() {
      home.closing.abort();
      await Promise.all([...stores.values()].map(({ pool }) => pool[Symbol.asyncDispose]()));
      await Promise.all([...stores.values()].map(({ store }) => store.quiet()));
      home[Symbol.dispose]();
    },
  };
}
