import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { firstOnPath, fromCondaForge } from '../../real/projects/toolchains.ts';
import { startGitHub, TOKEN } from './github.ts';

/**
 * Makes a bare repository, and a stand-in for GitHub that the real `gh` talks to. Whatever runs with `env` reaches only
 * these two: `gh` sends every request to the stand-in's socket, and git pushes to the bare repository.
 */
export async function startForge() {
  const folder = mkdtempSync(join(tmpdir(), 'forge-'));
  const [bare, config, socket] = ['shop.git', 'gh', 'api.sock'].map((name) => join(folder, name));
  const git = (cwd: string, ...args: string[]) =>
    execFileSync('git', args, { cwd, encoding: 'utf8', stdio: 'pipe' }).trim();
  git(folder, 'init', '--bare', '--initial-branch=main', bare);
  const branches = () => git(bare, 'for-each-ref', '--format=%(refname:short)', 'refs/heads').split('\n');
  const github = await startGitHub(socket, (name) => branches().includes(name));
  mkdirSync(config);
  writeFileSync(join(config, 'config.yml'), `version: "1"\nhttp_unix_socket: ${JSON.stringify(socket)}\n`);
  const env = { ...firstOnPath(await fromCondaForge('gh', 'gh')), GH_CONFIG_DIR: config, GH_TELEMETRY: '0' };

  return {
    github,
    bare,
    branches,
    /** Without `GH_TOKEN`, `gh` is not signed in. */
    env: { ...env, GH_TOKEN: TOKEN, GITHUB_TOKEN: '', GH_HOST: '' },
    git: (...args: string[]) => git(bare, ...args),
    /** Makes the forge a project's `origin`, with the project's `main` on it. */
    addTo(project: string, address = 'https://github.com/acme/shop.git') {
      git(project, 'remote', 'add', 'origin', address);
      git(project, 'remote', 'set-url', '--push', 'origin', bare);
      git(project, 'push', '--set-upstream', 'origin', 'main');
    },
    async [Symbol.asyncDispose]() {
      await github.close();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
