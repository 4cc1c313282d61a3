import { execFileSync } from 'node:child_process';
import { onTestFinished, vi } from 'vitest';
import type { Backend } from '../../terminals/terminal';
import { fixture, writeFiles } from '../../terminals/testing/fixture';
import { createWorktrees } from '../../worktrees/manager';
import { localWorkspace } from '../local';
import type { OpenSubject } from './workspace-suite';

/** Makes a repository with these files committed. Podman keeps its images in the real user's home. */
export function committedProject(backend: Backend, files: Record<string, string>) {
  const { home, original: dir, terminals } = fixture(backend, { realUser: backend.kind !== 'local' });
  vi.stubEnv('GIT_CONFIG_GLOBAL', '/dev/null');
  writeFiles(dir, files);
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
  for (const args of [['init'], ['add', '.'], ['commit', '--allow-empty', '-qm', 'Begin']])
    execFileSync('git', [...identity, ...args], { cwd: dir, stdio: 'pipe' });
  const worktrees = createWorktrees({ home });
  onTestFinished(() => worktrees[Symbol.asyncDispose]());
  return { home, dir, terminals, project: worktrees.project(dir) };
}

/** Opens local workspaces on real worktrees of a new repository. */
export function localSubject(chosen: () => Backend): OpenSubject {
  return async (files, { network = false } = {}) => {
    const backend = chosen();
    const { home, dir, terminals, project } = committedProject(backend, files);
    const base = await project.snapshot();
    const { mountsBorrowed } = await terminals.abilities(backend, network);
    const worktree = await project.checkout(base, { link: !mountsBorrowed });
    const workspace = await localWorkspace(worktree, terminals, { project: dir, backend, network, readable: [] });
    onTestFinished(async () => {
      for (const resource of [workspace, worktree]) await resource[Symbol.asyncDispose]();
    });
    const changedIn = async (result: string) => (await project.files({ base, result })).map(({ path }) => path);
    return { workspace, project: dir, home, changedIn };
  };
}
