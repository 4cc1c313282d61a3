import { ProblemError } from '../../../../src-shared/problem';
import type { Terminals } from '../../../terminals/terminal';
import { mountAlone } from '../../../workspaces/local';
import type { Machine } from '../../../workspaces/machine';
import { type RemoteOptions, type RemoteWorkspace, remoteWorkspace } from '../../../workspaces/remote/workspace';
import type { Tree, Worktree } from '../../../worktrees/worktrees';
import type { OpenProject } from '../../projects/open-project';

/** This is enough for a set-up command and a verify command that each take as long as they may. */
const USUAL_DEADLINE_SECONDS = 3600;

type Passed = 'runId' | 'isTemporary' | 'deadlineSeconds' | 'patienceSeconds' | 'onWaiting' | 'onLink' | 'onLost';

/** Where a workspace is to be. With no `machine`, it is on this computer. */
export interface Where extends Partial<Pick<RemoteOptions, Passed>> {
  machine?: Machine | undefined;
  /** Is told when the workspace is about to be made there, which may take long. */
  onOpening?(this: void, over: Promise<unknown>): void;
}

/** The worktree that is to be the workspace's mirror. It holds `tree`, unless it was kept from an earlier job. */
interface Mirrored {
  worktree: Worktree;
  tree: Tree | null;
  /** Whether it was made while the user let secrets be sent, and so may hold some. */
  hasIncluded: boolean;
}

/** Makes a workspace on another machine. The user may take that off the project's list until the files have left. */
export async function openElsewhere(
  { project, terminals }: { project: OpenProject; terminals: Terminals },
  { worktree, tree, hasIncluded }: Mirrored,
  { machine, onOpening, ...where }: Where & { machine: Machine },
  signal: AbortSignal,
): Promise<RemoteWorkspace> {
  const unlisted = new AbortController();
  const check = (): void => {
    if (where.isTemporary || project.ownSettings().machines.includes(machine.name)) return;
    const message = `${machine.name} is not among this project's machines, so it was not sent the code.`;
    unlisted.abort(new ProblemError(message, 'machines'));
  };
  using _watch = project.onSettingsChange(check);
  check();
  unlisted.signal.throwIfAborted();

  await mountAlone(worktree, terminals);
  const making = remoteWorkspace(machine, worktree, {
    runId: null,
    deadlineSeconds: USUAL_DEADLINE_SECONDS,
    onWaiting() {},
    ...where,
    tree: tree ?? (await worktree.snapshot()),
    ignoredGiven() {
      const isRevoked = hasIncluded && !project.ownSettings().sendsIncluded;
      // A kept worktree may have been a local one, with all of the user's ignored files.
      return tree === null || isRevoked ? [] : worktree.shipping.ignoredGiven;
    },
    project: project.path,
    dir: project.dir,
    platform: project.folder().platform,
    network: project.settings().sandbox.network,
    allowed: project.ownSettings().sandbox,
    hidden: Object.values(project.settings().providers).flatMap(({ stateDirs = [] }) => stateDirs),
    signal: AbortSignal.any([signal, unlisted.signal]),
  });
  onOpening?.(making);
  return await making;
}
