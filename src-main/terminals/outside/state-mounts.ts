import { lstatSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { existingPath, findSystemProgram, isWithin } from '../paths';
import type { TerminalFolder } from '../private-folders';
import { mountPoints } from '../sandboxes/covered-folders';
import { type Overlay, writeMountTable } from '../sandboxes/keeper';
import { inPlace, type Mount } from '../sandboxes/project-mounts';
import { withhold } from '../sandboxes/run-namespaces';
import { followSignIn } from './overlaid-sign-in';
import type { PreparedState, StateFolder } from './state';

/** The arguments are the folder of mounts, the mount program, and the command to go on with. */
const MOUNT_AND_RUN = '(cd "$1" && echo $$ >pid && "$2" --no-mtab --all --fstab table) >&2 && shift 2 && exec "$@"';
const UNSAVED =
  'It may be unable to save its sign-in, which is a link or has no overlay. If it renews a token, sign in again.';
const NO_OVERLAY = 'On this machine it can read its own settings and saved files, but cannot update them.';

/** Disposing of this, once the agent has ended, saves a sign-in that it has renewed. */
export interface StateMounts extends Disposable {
  /** The command prefix that mounts the overlays. They are in a namespace of the program's own, and so end with it. */
  prefix: string[];
  mounts: Mount[];
  limits: string[];
}

/** Returns the mounts that show an agent its state on Linux, and send its writes to its kept folders. */
export async function stateMounts(
  { folders, files, renamed, writable, limits }: PreparedState,
  terminal: TerminalFolder,
  hasOverlays: boolean,
): Promise<StateMounts> {
  const points = [...mountPoints().keys()];
  const overlays: (Overlay & { target: string })[] = [];
  const mounts: Mount[] = [];
  for (const folder of folders) {
    const { path, kept, withheld } = folder;
    const given = [...files, ...renamed.filter((file) => file.real !== file.path)]
      .filter((file) => dirname(file.path) === path)
      .map((file) => basename(file.path));
    for (const name of given) rmSync(join(kept, name), { recursive: true, force: true });
    const mask = mkdtempSync(join(terminal.path, 'mask-'));
    // The kernel gives an ordinary user no overlay of a folder that has a mount below it.
    const canOverlay = hasOverlays && !points.some((point) => point !== path && isWithin(path, point));
    if (canOverlay && (await withhold({ source: path, target: mask, withheld }))) {
      // An empty file takes the mount, since the user's own may be a link.
      for (const name of given) writeFileSync(join(mask, name), '');
      overlays.push({ lower: mask, beneath: [path], upper: kept, inMemory: false, target: path });
    } else mounts.push(...withoutOverlay(folder));
  }
  const table = mkdtempSync(join(terminal.path, 'mounts-'));
  writeMountTable(table, overlays);
  using following = new DisposableStack();
  const unsaved = renamed.filter(({ path, real }) => {
    const index = overlays.findIndex(({ target }) => isWithin(target, path));
    const overlay = overlays[index];
    if (!overlay || real !== path) return true;
    const way = relative(overlay.target, path);
    following.use(
      followSignIn({ real, upper: join(overlay.upper, way), table, shown: join(table, String(index), way) }),
    );
    return false;
  });
  const held = following.move();
  const [unshare = '', mount = ''] = ['unshare', 'mount'].map((name) => findSystemProgram(name) ?? name);
  return {
    prefix: overlays.length > 0 ? [unshare, '--mount', '/bin/sh', '-c', MOUNT_AND_RUN, 'state', table, mount] : [],
    mounts: [
      ...overlays.map(({ target }, index): Mount => ({ access: 'write', source: join(table, String(index)), target })),
      ...mounts,
      ...files.map(({ real, path }): Mount => ({ access: 'read', source: real, target: path })),
      ...unsaved.map(({ real, path }): Mount => ({ access: 'write', source: real, target: path })),
      ...writable.map((path) => inPlace('write', path)),
    ],
    limits: [
      ...limits,
      ...(overlays.length < folders.length ? [NO_OVERLAY] : []),
      ...(unsaved.length > 0 ? [UNSAVED] : []),
    ],
    [Symbol.dispose]: () => held.dispose(),
  };
}

/** Puts the kept folder in the place of the user's, with each of the user's entries in it, read-only. */
function withoutOverlay({ path, kept, shown }: StateFolder): Mount[] {
  // An earlier mount has left an empty file, which would pass for a setting that the user has since deleted.
  for (const name of readdirSync(kept)) {
    const found = lstatSync(join(kept, name));
    if (found.isFile() && found.size === 0) rmSync(join(kept, name));
  }
  const entries = shown.flatMap((name): Mount[] => {
    const source = existingPath(join(path, name));
    const own = lstatSync(join(kept, name), { throwIfNoEntry: false });
    // What the agent has made under this name stays, and bubblewrap must not follow it if it is a link.
    const isTaken = own && !(own.isDirectory() && readdirSync(join(kept, name)).length === 0);
    return source && !isTaken ? [{ access: 'read', source, target: join(path, name) }] : [];
  });
  return [{ access: 'write', source: kept, target: path }, ...entries];
}
