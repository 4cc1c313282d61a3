import { execFileSync, spawnSync } from 'node:child_process';
import { IMAGE, imageArchive, importArguments } from './image.ts';

/** What either engine needs on a build machine that is itself a small virtual machine. */
export const ENGINE_TEST_ARGS = '--network none --ulimit nofile=1024:1024 --ulimit nproc=1024:1024'.split(' ');
export const PODMAN_TEST_ARGS = ['--runtime', 'runc', ...ENGINE_TEST_ARGS];

export function podman(...args: string[]) {
  return execFileSync('podman', args, { encoding: 'utf8', stdio: ['ignore', 'pipe', 'pipe'] }).trim();
}

/** The name of the tests' image in this user's own Podman. */
export function busyboxImage() {
  if (spawnSync('podman', ['image', 'exists', IMAGE]).status !== 0)
    execFileSync('podman', importArguments(IMAGE), { input: imageArchive(), stdio: 'pipe' });
  return IMAGE;
}
