import { powerShellWord, shellWord } from '../../../common/shell-word';
import type { Queueing } from '../../../terminals/load/command-queue';
import type { RunTerminal } from '../../../terminals/terminal';

const PROJECT_COMMAND_SECONDS = 900;
/** A clean build of several modules may stop at each mounted folder in turn. */
const MOST_RETRIES = 5;

export interface ProjectCommandResult {
  ok: boolean;
  exitCode: number | null;
  output: string;
  sandboxCauses: string[];
}

/** Runs a command of the user's, such as the verify command. A failure inside a pipe, as before `| tee`, fails it. */
export async function runProjectCommand(
  terminal: RunTerminal,
  command: string,
  signal: AbortSignal,
  queueing: Queueing = { turn: 'first' },
): Promise<ProjectCommandResult> {
  const start = await terminal.startFolder();
  const options = { signal, queueing, timeoutSeconds: PROJECT_COMMAND_SECONDS };
  let result = await terminal.run(command, options);
  for (
    let retries = 0;
    retries < MOST_RETRIES && result.mayRetry && (result.exitCode || result.failedInPipe);
    retries++
  ) {
    await terminal.run(changeFolder(terminal, start), options);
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

/** Runs the set-up command in the lasting shell, so that its exports carry over. The working folder is then reset. */
export async function setUp(
  terminal: RunTerminal,
  command: string,
  signal: AbortSignal,
  queueing?: Queueing,
): Promise<ProjectCommandResult> {
  const result = await runProjectCommand(terminal, command, signal, queueing);
  await runProjectCommand(terminal, changeFolder(terminal, await terminal.startFolder()), signal);
  return result;
}

function changeFolder(terminal: RunTerminal, path: string): string {
  // PowerShell's plain `cd` would take brackets in the path for a pattern.
  if (terminal.shellKind() === 'powershell') return `Set-Location -LiteralPath ${powerShellWord(path)}`;
  return `cd ${shellWord(path)}`;
}
