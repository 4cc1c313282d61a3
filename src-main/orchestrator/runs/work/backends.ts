import { join } from 'node:path';
import { projectSettings, type Settings } from '../../../../src-shared/settings/settings';
import type { Backend, Terminal } from '../../../terminals/terminal';
import { localWorkspace } from '../../../workspaces/local';
import type { Workspace } from '../../../workspaces/workspace';
import type { CheckoutOptions, Tree, Worktree } from '../../../worktrees/worktrees';
import { skillFoldersOutside } from '../../prompts/skills';
import type { Team } from '../../team';

const PROJECT_COMMAND_SECONDS = 900;
/** A clean build of several modules may stop at each mounted folder in turn. */
const MOST_RETRIES = 5;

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
export function warmUp(team: Team, moment: 'opened' | 'typing'): void {
  const { settings, terminals } = team.services;
  const { delegation } = settings.current();
  if (!delegation.enabled || team.info().mode === 'read-only') return;
  const { backend, network } = subagentBackend(team);
  if (backend.kind === 'local') void terminals.isolation(backend, network).catch(() => {});
  // Opening a folder makes no copy of it. It only brings up to date the copies that earlier work has left.
  if (moment === 'typing' || team.project().hasWarmWorktree()) void team.project().warm(delegation.maxConcurrent);
}

/** A worktree with its confined terminal. Disposing of it ends the processes before the folder is reused. */
export interface Desk extends AsyncDisposable {
  worktree: Worktree;
  workspace: Workspace;
  terminal: Terminal;
  /** Another terminal with the same private files and network, in a sub-folder. The caller disposes of it. */
  terminalIn(path: string): Terminal;
}

export async function openDesk(
  team: Team,
  tree: Tree,
  signal: AbortSignal,
  { kept, ...options }: Pick<CheckoutOptions, 'generated' | 'history' | 'judging'> & { kept?: Worktree } = {},
): Promise<Desk> {
  const { terminals, settings } = team.services;
  const { backend, network } = subagentBackend(team);
  const { mountsBorrowed } = await terminals.abilities(backend, network);
  const worktree = kept ?? (await team.project().checkout(tree, { ...options, link: !mountsBorrowed, signal }));
  const readable = skillFoldersOutside(team, worktree.original);
  // A trial names what is missing by itself, with an offer to include it.
  const missing = options.judging ? [] : worktree.missing;
  const allowed = projectSettings(settings.current(), team.info().project).sandbox;
  const { project } = team.info();
  const workspace = localWorkspace(worktree, terminals, { project, backend, network, readable, allowed, missing });
  const terminal = await workspace.terminal();
  return {
    worktree,
    workspace,
    terminal,
    terminalIn: (path) => terminal.another(join(worktree.dir, path)),
    async [Symbol.asyncDispose]() {
      await using _worktree = worktree;
      await workspace[Symbol.asyncDispose]();
    },
  };
}

export interface ProjectCommandResult {
  ok: boolean;
  exitCode: number | null;
  output: string;
  sandboxCauses: string[];
}

/** Runs a command of the user's, such as the verify command. A failure inside a pipe, as before `| tee`, fails it. */
export async function runProjectCommand(
  { terminal }: Pick<Desk, 'terminal'>,
  command: string,
  signal: AbortSignal,
): Promise<ProjectCommandResult> {
  const start = await terminal.startFolder();
  const options = { signal, timeoutSeconds: PROJECT_COMMAND_SECONDS };
  let result = await terminal.run(command, options);
  for (
    let retries = 0;
    retries < MOST_RETRIES && result.mayRetry && (result.exitCode || result.failedInPipe);
    retries++
  ) {
    await terminal.run(changeFolder(start), options);
    result = await terminal.run(command, options);
  }
  signal.throwIfAborted();
  const { timedOut, failedInPipe, causes = [] } = result;
  const exitCode = result.exitCode === 0 ? (failedInPipe ?? 0) : result.exitCode;
  const inPipe = exitCode === result.exitCode ? '' : ', inside a pipe';
  const ending = timedOut ? `[timed out after ${PROJECT_COMMAND_SECONDS} s]` : `[exit code ${exitCode}${inPipe}]`;
  const sandboxCauses = exitCode === 0 ? [] : causes;
  const output = [result.output.trimEnd(), ...sandboxCauses, ending].join('\n').trim();
  return { ok: exitCode === 0, exitCode, output, sandboxCauses };
}

/** Runs the set-up command in the lasting shell, so that what it exports carries over. Where it went to does not. */
export async function setUp(desk: Desk, command: string, signal: AbortSignal): Promise<ProjectCommandResult> {
  const result = await runProjectCommand(desk, command, signal);
  await runProjectCommand(desk, changeFolder(await desk.terminal.startFolder()), signal);
  return result;
}

function changeFolder(path: string): string {
  return `cd '${path.replaceAll("'", process.platform === 'win32' ? "''" : "'\\''")}'`;
}

export function setupCommandOf(team: Team): string | null {
  return projectSettings(team.services.settings.current(), team.info().project).setupCommand?.trim() || null;
}
