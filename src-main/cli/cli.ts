import type { Readable } from 'node:stream';
import { messageOf, ProblemError } from '../../src-shared/problem';
import { ConversationBusy, type Door } from '../commands/door';
import { logFault } from '../common/diagnostics';
import { listAgents } from './agents';
import { parseCommand, USAGE } from './arguments';
import { commit } from './commit';
import { type Console, EXIT, printable } from './console';
import { doctor } from './doctor';
import { landOrUndo, listLandings } from './landings';
import type { PipedInput } from './piped-input';
import { run } from './run';

interface CliOptions {
  args: readonly string[];
  input?: PipedInput;
  /** What an MCP client writes, for `muster mcp`. */
  requests?: Readable;
  version: string;
  console: Console;
  openDoor(): Promise<Door>;
}

/** Carries out one command, and returns its exit code. */
export async function runCli(options: CliOptions): Promise<number> {
  const { args, input, version, console } = options;
  try {
    const command = parseCommand(args, input !== undefined);
    if (command.name === 'help' || command.name === 'version') {
      console.out(command.name === 'help' ? USAGE : `${version}\n`);
      return EXIT.ok;
    }
    await using door = await options.openDoor();
    // The doctor reports broken settings itself, and must not wait for a recovery that the fault may hold up.
    if (command.name === 'doctor') return await doctor(door, command, console);
    if (command.name === 'mcp') return await (await import('./mcp')).serveMcp(door, command, console, options.requests);
    const { problem } = await door.call('app.state', {});
    if (problem) throw new ProblemError(problem.message);
    if (command.name !== 'agents') await door.call('engine.recover', {});
    console.signal.addEventListener('abort', () => void door.call('engine.stop', {}).catch(logFault));
    switch (command.name) {
      case 'run':
        return await run(door, command, console, input);
      case 'agents':
        return await listAgents(door, command, console);
      case 'landings':
        return await listLandings(door, command, console);
      case 'land':
      case 'undo':
      case 'redo':
        return await landOrUndo(door, { ...command, name: command.name }, console);
      case 'commit':
        return await commit(door, command, console);
    }
  } catch (error) {
    console.err(`muster: ${printable(messageOf(error)).trimEnd()}\n`);
    return error instanceof ProblemError && !(error instanceof ConversationBusy) ? EXIT.usage : EXIT.failed;
  }
}
