import { join } from 'node:path';
import { projectSettings, type Settings } from '../../src-shared/settings';
import type { Backend, Terminal } from '../terminals/terminal';
import type { Tree, Worktree } from '../worktrees/worktrees';
import type { Team } from './team';

const PROJECT_COMMAND_SECONDS = 900;

/** Where a project's terminals run. `sandbox` is for this machine; a container is its own boundary. */
export function backendOf(settings: Settings, project: string, user: 'subagent' | 'main', sandbox: boolean): Backend {
  const { backend, image, containerArgs, containerPerSubagent } = projectSettings(settings, project);
  if (backend === 'local') return { kind: 'local', sandbox };
  const shareKey = user === 'subagent' && containerPerSubagent ? null : project;
  return { kind: backend, image, args: containerArgs, shareKey };
}

export function subagentBackend(team: Team): { backend: Backend; network: boolean } {
  const settings = team.services.settings.current();
  return { backend: backendOf(settings, team.info().project, 'subagent', true), network: settings.sandbox.network };
}

/** Does in the background what the first fan-out would otherwise wait for. Whatever fails is reported then. */
export function warmUp(team: Team): void {
  const { settings, terminals } = team.services;
  const { backend, network } = subagentBackend(team);
  if (backend.kind === 'local') void terminals.isolation(backend, network).catch(() => {});
  void team.project().warm(settings.current().delegation.maxConcurrent);
}

/** A worktree with its confined terminal. Disposing of it ends the processes before the folder is reused. */
export interface Desk extends AsyncDisposable {
  worktree: Worktree;
  terminal: Terminal;
  /** Another terminal, in a sub-folder. The caller disposes of it. */
  terminalIn(path: string): Terminal;
}

export async function openDesk(team: Team, tree: Tree, signal: AbortSignal): Promise<Desk> {
  const { terminals } = team.services;
  const { backend, network } = subagentBackend(team);
  const link = !(await terminals.mountsBorrowed(backend));
  const worktree = await team.project().checkout(tree, { link, signal });
  const { dir, root, original, borrowed, readable } = worktree;
  const terminalIn = (path: string): Terminal =>
    terminals.open({ backend, network, cwd: join(dir, path), root, original, borrowed, readable });
  const terminal = terminalIn('.');
  return {
    worktree,
    terminal,
    terminalIn,
    async [Symbol.asyncDispose]() {
      await using _worktree = worktree;
      await terminal[Symbol.asyncDispose]();
    },
  };
}

/** Runs a command of the user's, such as the verify command. */
export async function runProjectCommand(
  { terminal }: Pick<Desk, 'terminal'>,
  command: string,
  signal: AbortSignal,
): Promise<{ ok: boolean; exitCode: number | null; output: string; sandboxCauses: string[] }> {
  const result = await terminal.run(command, { signal, timeoutSeconds: PROJECT_COMMAND_SECONDS });
  signal.throwIfAborted();
  const ending = result.timedOut ? `[timed out after ${PROJECT_COMMAND_SECONDS} s]` : `[exit code ${result.exitCode}]`;
  const { exitCode } = result;
  return { ok: exitCode === 0, exitCode, output: `${result.output.trimEnd()}\n${ending}`.trim(), sandboxCauses: [] };
}

/** Runs the set-up command in the lasting shell, so that what it exports carries over. Where it went to does not. */
export async function setUp(desk: Desk, command: string, signal: AbortSignal): ReturnType<typeof runProjectCommand> {
  const result = await runProjectCommand(desk, command, signal);
  const quoted = desk.worktree.dir.replaceAll("'", process.platform === 'win32' ? "''" : "'\\''");
  await runProjectCommand(desk, `cd '${quoted}'`, signal);
  return result;
}

export function setupCommandOf(team: Team): string | null {
  return projectSettings(team.services.settings.current(), team.info().project).setupCommand?.trim() || null;
}
