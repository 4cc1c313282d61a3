import { execFileSync } from 'node:child_process';
import { onTestFinished, vi } from 'vitest';
import type { Backend } from '../../terminals/terminal';
import { fixture, writeFiles } from '../../terminals/testing/fixture';
import { createWorktrees } from '../../worktrees/manager';
import { localWorkspace } from '../local';
import type { OpenSubject } from './workspace-suite';

/** Opens local workspaces on real worktrees of a new repository. Podman keeps its images in the real user's home. */
export function localSubject(backend: () => Backend): OpenSubject {
  return async (files, { network = false } = {}) => {
    const { home, original: dir, terminals, spec } = fixture(backend(), { realUser: backend().kind !== 'local' });
    vi.stubEnv('GIT_CONFIG_GLOBAL', '/dev/null');
    writeFiles(dir, files);
    const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
    for (const args of [['init'], ['add', '.'], ['commit', '--allow-empty', '-m', 'Begin']])
      execFileSync('git', [...identity, ...args], { cwd: dir, stdio: 'pipe' });

    const worktrees = createWorktrees({ home });
    const project = worktrees.project(dir);
    const base = await project.snapshot();
    const { mountsBorrowed } = await terminals.abilities(spec.backend, network);
    const worktree = await project.checkout(base, { link: !mountsBorrowed });
    const workspace = await localWorkspace(worktree, terminals, {
      project: dir,
      backend: spec.backend,
      network,
      readable: [],
    });
    onTestFinished(async () => {
      for (const resource of [workspace, worktree, worktrees]) await resource[Symbol.asyncDispose]();
    });
    const changedIn = async (result: string) => (await project.files({ base, result })).map(({ path }) => path);
    return { workspace, project: dir, home, changedIn };
  };
}
