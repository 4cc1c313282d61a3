import { z } from 'zod';
import { ProblemError } from '../../src-shared/problem';
import { secondsSchema } from '../../src-shared/settings/settings';
import { plural } from '../../src-shared/text';
import type { CommandResult } from '../terminals/terminal';
import { refuseIfSealed } from '../workspaces/refusals';
import { commandPrefix } from './command-prefix';
import { defineTool, type Tool, type ToolContext, type ToolResult } from './tool';

const DEFAULT_TIMEOUT_SECONDS = 120;
const JOB_WAIT_SECONDS = 2;
const KILLED = 128 + 9;

const confinedSchema = z.object({
  command: z.string().trim().min(1).optional(),
  background: z.boolean().optional().describe('For a server or a long build: returns a job number at once'),
  job: z.int().min(1).optional().describe("In place of command: read that job's new output"),
  stop: z.boolean().optional().describe('With job: end it'),
  timeoutSeconds: secondsSchema.optional().describe(`Default ${DEFAULT_TIMEOUT_SECONDS}`),
  keepRunning: z.boolean().optional().describe('Past the timeout it goes on as a job'),
});
const leavingSchema = confinedSchema.extend({
  outsideSandbox: z.boolean().optional().describe('Asks the user. Only for a command that the sandbox has refused'),
});

export function createTerminalTool({ mayLeaveSandbox }: { mayLeaveSandbox: boolean }): Tool {
  return defineTool({
    name: 'terminal',
    description: 'Run a command in your own shell. Its folder and variables last. It takes no input.',
    schema: mayLeaveSandbox ? leavingSchema : confinedSchema,
    run: runCommand,
  });
}

async function runCommand(args: z.infer<typeof leavingSchema>, context: ToolContext): Promise<ToolResult> {
  const { command, timeoutSeconds = DEFAULT_TIMEOUT_SECONDS, outsideSandbox = false } = args;
  refuseIfSealed((await context.folder()).reach);
  if (command === undefined) return readJob(args, context);
  await context.approve(
    outsideSandbox
      ? { kind: 'leave-sandbox', subject: command, scope: null }
      : { kind: 'command', subject: command, scope: commandPrefix(command, context.shellKind()) },
  );
  const { signal, queueing } = context;
  if (args.background) {
    const id = await context.jobs.start(command, { outsideSandbox, signal, queueing });
    const text = `Started as job ${id}, in a new shell in your folder. Read it with {"job": ${id}}. You will be told if it ends.`;
    return { text, detail: { kind: 'command', command, exitCode: null, job: id } };
  }
  const possibleJob = args.keepRunning ? context.jobs.prepare(command) : null;
  const terminal = await context.terminal({ outsideSandbox });
  const onOutput = (text: string): void => context.showOutput(text);
  const afterTimeout = possibleJob?.options;
  const options = { signal, queueing, timeoutSeconds, onOutput, onStart: afterTimeout?.onStart, afterTimeout };
  let ran: CommandResult | undefined;
  const intent = { command, hasSucceeded: () => ran?.exitCode === 0 };
  const result = await context.change(intent, async () => (ran = await terminal.run(command, options)));
  const { output, notes, exitCode, failedInPipe, rest } = result;
  if (possibleJob && rest) {
    const id = possibleJob.adopt(rest);
    const text = `Still running after ${plural(timeoutSeconds, 'second')}, so it goes on as job ${id}. Read it with {"job": ${id}}. Your next command gets a new shell.`;
    return { text: `${output.trimEnd()}\n${text}`.trim(), detail: { kind: 'command', command, exitCode, job: id } };
  }
  return {
    text: [output.trimEnd(), ...notes, ending(result, timeoutSeconds)].filter(Boolean).join('\n'),
    isError: exitCode !== 0,
    detail: { kind: 'command', command, exitCode, ...(failedInPipe && { failedInPipe }) },
  };
}

async function readJob(args: z.infer<typeof leavingSchema>, { jobs, signal }: ToolContext): Promise<ToolResult> {
  const { job, stop = false, timeoutSeconds = JOB_WAIT_SECONDS } = args;
  if (job === undefined)
    throw new ProblemError('Wrong arguments for terminal: command is missing. Correct them and call it again.');
  const until = AbortSignal.any([signal, AbortSignal.timeout(Math.ceil(timeoutSeconds * 1000))]);
  const { startedAt, unread, result } = await jobs.read(job, { stop, until });
  const output = unread.trimEnd() || '(no new output)';
  if (!result) {
    // The time makes each result differ, so that waiting on a quiet job is not stopped as a repeated call.
    const seconds = ((Date.now() - startedAt) / 1000).toFixed(1);
    return {
      text: `${output}\nJob ${job} is still running after ${seconds} seconds. Raise timeoutSeconds to wait for it.`,
    };
  }
  const { exitCode, notes, causes = [] } = result;
  const why = exitCode === null && !stop ? notes : causes;
  return {
    text: [output, ...why, ending({ ...result, timedOut: false }, timeoutSeconds)].join('\n'),
    isError: exitCode !== 0 && !stop,
  };
}

function ending(result: Pick<CommandResult, 'exitCode' | 'failedInPipe' | 'timedOut'>, timeoutSeconds: number): string {
  const { exitCode, failedInPipe, timedOut } = result;
  if (timedOut) {
    return `Timed out after ${plural(timeoutSeconds, 'second')}. Raise timeoutSeconds, or set keepRunning or background.`;
  }
  if (exitCode === null) return 'Stopped before it ended.';
  if (exitCode === KILLED) return `Exit code: ${KILLED}. It was killed, perhaps because the machine ran out of memory.`;
  const inPipe = exitCode === 0 && failedInPipe ? `, but a program earlier in a pipe exited with ${failedInPipe}` : '';
  return `Exit code: ${exitCode}${inPipe}`;
}
