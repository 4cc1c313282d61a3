import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import type { Approval } from '../../../src-shared/log/events';
import { argumentsAsMeant } from '../../models/as-meant/arguments';
import type { Reach } from '../../workspaces/file-operations';
import { localFiles } from '../../workspaces/local/files';
import type { LocalFolder } from '../../workspaces/local/paths';
import { builtInTools } from '../built-in';
import type { Tool, ToolContext } from '../tool';

export function put(dir: string, files: Record<string, string | Uint8Array>) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content);
  }
}

/** A run's folder beside the user's project, and a context that records what the tools ask of it. */
export function workbench(
  files: Record<string, string | Uint8Array> = {},
  tools: Tool[] = builtInTools({ mayLeaveSandbox: false }),
) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'muster-tools-')));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  const dir = join(root, 'work');
  const project = join(root, 'project');
  mkdirSync(dir);
  mkdirSync(project);
  put(dir, files);

  const git = (args: readonly string[], cwd = dir) =>
    execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], {
      cwd,
      encoding: 'utf8',
      stdio: 'pipe',
      env: { PATH: process.env.PATH, HOME: root, GIT_CONFIG_NOSYSTEM: '1' },
    });
  const folder: LocalFolder = { dir, project, borrowed: [], hidden: [] };
  const reach: Reach = { only: null };
  const approvals: Omit<Approval, 'id'>[] = [];
  const changes: (readonly string[] | null)[] = [];
  const stop = new AbortController();
  const context: ToolContext = {
    signal: stop.signal,
    resultLimit: 30_000,
    folder: async () => ({ files: localFiles(folder, async (args) => git(args, folder.dir)), reach }),
    terminal: () => Promise.reject(new Error('This test has no terminal.')),
    shellKind: () => 'posix',
    approve: async (request) => void approvals.push(request),
    change: (intent, act) => {
      changes.push('paths' in intent ? intent.paths : intent.command);
      return act();
    },
    showOutput: () => undefined,
    savedOutput: () => null,
    savedImage: () => null,
  };
  const call = (name: string, args: unknown) => {
    const tool = tools.find((each) => each.name === name)!;
    return tool.call(argumentsAsMeant(args, tool), context);
  };
  const text = async (name: string, args: unknown) => (await call(name, args)).text;
  const bytes = (path: string) => readFileSync(join(dir, path));
  return { root, dir, project, folder, reach, context, approvals, changes, stop, git, call, text, bytes };
}
