import { tmpdir } from 'node:os';
import { inject, TestRunner } from 'vitest';
import { createTerminals } from '../../terminals/terminals';
import { mountAlone } from '../../workspaces/local';
import type { ProjectFolder, Worktree, Worktrees } from '../worktrees';

declare module 'vitest' {
  interface ProvidedContext {
    worktrees?: 'overlays' | 'clones';
    drive?: string | undefined;
  }
}

/** The kind of worktree that the tests get. Vitest runs them once for each kind. */
export const kind = inject('worktrees') ?? 'copies';

function skip(reason: string): never {
  return TestRunner.getCurrentTest()!.context.skip(reason);
}

/** Returns the folder to make a test's files in. */
export function driveOfKind() {
  if (kind === 'overlays' && process.platform !== 'linux') skip('Only Linux has overlays.');
  if (kind !== 'clones') return tmpdir();
  return inject('drive') ?? skip('This needs Linux, root, a loop device and btrfs.');
}

/** Has a manager hand out overlays that are mounted in real sandboxes, if that is the kind. */
export function ofKind(manager: Worktrees, home: string): Worktrees {
  if (kind !== 'overlays') return manager;
  const terminals = createTerminals({ home, secretVariables: () => [] });
  const mounted = async (worktree: Worktree) => {
    const { mountsLayers } = await terminals.abilities({ kind: 'local', sandbox: true }, false);
    if (!mountsLayers) skip('This needs bubblewrap, and overlays for ordinary users.');
    await mountAlone(worktree, terminals);
    return worktree;
  };
  const projects = new Map<ProjectFolder, ProjectFolder>();
  const overlaid = (project: ProjectFolder): ProjectFolder => ({
    ...project,
    checkout: async (tree, options) => mounted(await project.checkout(tree, { overlay: !options.link, ...options })),
    async reclaim(...args) {
      const worktree = await project.reclaim(...args);
      return worktree && mounted(worktree);
    },
  });
  return {
    ...manager,
    project(dir) {
      const project = manager.project(dir);
      if (!projects.has(project)) projects.set(project, overlaid(project));
      return projects.get(project)!;
    },
    async [Symbol.asyncDispose]() {
      await terminals[Symbol.asyncDispose]();
      await manager[Symbol.asyncDispose]();
    },
  };
}
