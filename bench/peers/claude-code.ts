import { execFile } from 'node:child_process';
import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { installCached, modulesOf } from '../../real/agents/cached-package.ts';
import { ONLY_LOOPBACK } from '../../scripts/process.js';
import type { Timing } from '../fan-out.ts';
import { flushDisk, type Project } from '../project.ts';

export const VERSION = '2.1.358';
const PACKAGE = '@anthropic-ai/claude-code';
const RUN = join(import.meta.dirname, 'claude-code-run.ts');

/** Returns Claude Code's executable, which is kept in the user's cache. */
export function installClaudeCode(): string {
  const pinned = { name: PACKAGE, version: VERSION };
  installCached(pinned);
  return join(modulesOf(pinned), `${PACKAGE}-linux-${process.arch}`, 'claude');
}

/** Times a fan-out of Claude Code's from a new home, and leaves the project as it was committed. */
export async function timeClaudeCode(executable: string, project: Project, count: number): Promise<Timing> {
  const home = project.newFolder('claude');
  flushDisk(home);
  const [bwrap, ...offline] = [...ONLY_LOOPBACK, '--unshare-pid', '--proc', '/proc'];
  const run = [process.execPath, ...process.execArgv, RUN, executable, home, String(count)];
  const { stdout } = await promisify(execFile)(bwrap, [...offline, ...run], { cwd: project.dir });
  renameSync(join(project.dir, '.claude'), join(home, 'worktrees'));
  project.forgetWorktrees();
  return JSON.parse(stdout);
}
