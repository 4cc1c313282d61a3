import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { CACHE } from '../../scripts/form.js';
import { say } from '../../scripts/process.js';
import { npm } from '../../scripts/set-up/packages.js';
import type { Timing } from '../fan-out.ts';
import { flushDisk, type Project } from '../project.ts';

export const VERSION = '2.1.358';
const PACKAGE = '@anthropic-ai/claude-code';
const RUN = join(import.meta.dirname, 'claude-code-run.ts');

/** Returns Claude Code's executable, which is kept in the user's cache. */
export function installClaudeCode(): string {
  const folder = join(CACHE, `claude-code-${VERSION}`);
  if (!existsSync(folder)) {
    say(`Installing Claude Code ${VERSION} into ${folder}…`);
    mkdirSync(CACHE, { recursive: true });
    const scratch = mkdtempSync(`${folder}-`);
    try {
      // The package's install script only links the executable, which comes in a package for each platform.
      npm(['install', '--prefix', scratch, '--ignore-scripts', '--include=optional', `${PACKAGE}@${VERSION}`], scratch);
      renameSync(scratch, folder);
    } finally {
      rmSync(scratch, { recursive: true, force: true });
    }
  }
  return join(folder, 'node_modules', `${PACKAGE}-linux-${process.arch}`, 'claude');
}

/** Times a fan-out of Claude Code's from a new home, and leaves the project as it was committed. */
export async function timeClaudeCode(executable: string, project: Project, count: number): Promise<Timing> {
  const home = project.newFolder('claude');
  flushDisk(home);
  // This is no sandbox. It gives Claude Code and its model server a network that has only loopback.
  const offline = ['--dev-bind', '/', '/', '--unshare-net', '--unshare-pid', '--proc', '/proc', '--die-with-parent'];
  const run = [process.execPath, ...process.execArgv, RUN, executable, home, String(count)];
  const { stdout } = await promisify(execFile)('bwrap', [...offline, ...run], { cwd: project.dir });
  renameSync(join(project.dir, '.claude'), join(home, 'worktrees'));
  project.forgetWorktrees();
  return JSON.parse(stdout);
}
