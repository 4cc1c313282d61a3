import type { Terminals, TerminalSpec } from '../terminals/terminal';
import type { ProjectFolder, Worktree } from '../worktrees/worktrees';
import type { FileOperations } from './file-operations';
import { localFiles } from './local/files';
import type { Workspace } from './workspace';

export interface LocalOptions extends Pick<TerminalSpec, 'backend' | 'network' | 'allowed' | 'readable' | 'missing'> {
  /** The user's folder that the conversation works in. */
  project: string;
}

/** Makes a workspace of a local worktree and a confined terminal. The caller still disposes of the worktree. */
export function localWorkspace(worktree: Worktree, terminals: Terminals, options: LocalOptions): Workspace {
  const { project, ...confinement } = options;
  const { dir, root, original, borrowed } = worktree;
  const readable = [...worktree.readable, ...options.readable];
  const terminal = terminals.open({ ...confinement, cwd: dir, root, original, borrowed, readable });
  return {
    async files() {
      const viewed = borrowed.map((each) => ({ ...each, view: () => terminal.view(each.target) }));
      const folder = { dir, project, seenAt: await terminal.startFolder(), borrowed: viewed, hidden: [] };
      return localFiles(folder, (args, signal) => worktree.git(args, signal));
    },
    terminal: async () => terminal,
    spawn: (program) => terminal.spawn(program),
    capture: (written) => worktree.capture(written),
    [Symbol.asyncDispose]: async () => terminal[Symbol.asyncDispose](),
  };
}

/** Gives access to the user's own folder. `withholdsSecrets` hides the ignored secrets that a worktree would lack. */
export function projectFiles(
  project: ProjectFolder,
  { hidden, withholdsSecrets = false }: { hidden: readonly string[]; withholdsSecrets?: boolean },
): FileOperations {
  const { dir } = project;
  const isWithheld = async (path: string): Promise<boolean> => withholdsSecrets && project.withholds(path);
  return localFiles({ dir, project: dir, borrowed: [], hidden, isWithheld }, (args, signal) =>
    project.git(args, signal),
  );
}
