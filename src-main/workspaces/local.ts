import type { Platform } from '../common/platform';
import type { Terminal, Terminals, TerminalSpec } from '../terminals/terminal';
import type { ProjectFolder, Worktree } from '../worktrees/worktrees';
import type { FileOperations } from './file-operations';
import { localFiles } from './local/files';
import type { Workspace } from './workspace';

export interface LocalOptions extends Pick<
  TerminalSpec,
  'backend' | 'network' | 'allowed' | 'readable' | 'missing' | 'checkout'
> {
  /** The user's folder that the conversation works in. */
  project: string;
  platform?: Platform;
}

/** Makes a workspace of a local worktree and a confined terminal. The caller still disposes of the worktree. */
export async function localWorkspace(
  worktree: Worktree,
  terminals: Terminals,
  options: LocalOptions,
): Promise<Workspace> {
  const { project, platform, ...confinement } = options;
  const { original, borrowed } = worktree;
  const { dir, root, layers } = worktree.place;
  const readable = [...worktree.readable, ...options.readable];
  const terminal = terminals.open({ ...confinement, cwd: dir, root, layers, original, borrowed, readable });
  // A second terminal keeps the sandbox for the capture, after the run's own has ended with all its processes.
  await mountIn(worktree, () => terminal.another()).catch(async (error: unknown) => {
    await terminal[Symbol.asyncDispose]();
    throw error;
  });
  const overlay = layers && { target: root, view: () => terminal.view(root) };
  return {
    async files() {
      const viewed = borrowed.map((each) => ({ ...each, view: () => terminal.view(each.target) }));
      const folder = { dir, project, seenAt: await terminal.startFolder(), borrowed: viewed, overlay, hidden: [] };
      return localFiles({ ...folder, linked: worktree.linked }, (args, signal) => worktree.git(args, signal), platform);
    },
    terminal: async () => terminal,
    spawn: (program) => terminal.spawn(program),
    capture: (written) => worktree.capture(written),
    [Symbol.asyncDispose]: async () => terminal[Symbol.asyncDispose](),
  };
}

/** Makes a worktree ready to be captured, where no command is to run in it. */
export function mountAlone(worktree: Worktree, terminals: Terminals): Promise<void> {
  const { root, layers } = worktree.place;
  const folders = { cwd: root, root, layers, original: worktree.original, borrowed: [], readable: [] };
  return mountIn(worktree, () =>
    terminals.open({ ...folders, backend: { kind: 'local', sandbox: true }, network: false }),
  );
}

async function mountIn(worktree: Worktree, open: () => Terminal): Promise<void> {
  const { root, layers } = worktree.place;
  if (!layers) return;
  const holder = open();
  await worktree.mount({ view: () => holder.view(root), [Symbol.asyncDispose]: () => holder[Symbol.asyncDispose]() });
}

/** Gives access to the user's own folder. `withholdsSecrets` hides the ignored secrets that a worktree would lack. */
export function projectFiles(
  project: ProjectFolder,
  { hidden, withholdsSecrets = false }: { hidden: readonly string[]; withholdsSecrets?: boolean },
): FileOperations {
  const { dir } = project;
  const isWithheld = async (path: string): Promise<boolean> => withholdsSecrets && project.withholds(path);
  return localFiles(
    { dir, project: dir, borrowed: [], hidden, isWithheld },
    (args, signal) => project.git(args, signal),
    project.platform,
  );
}
