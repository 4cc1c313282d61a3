import { messageOf, ProblemError } from '../../src-shared/problem';
import { ConversationBusy } from '../orchestrator/conversation/conversation';
import type { Engine } from '../orchestrator/engine';
import { STOPPED_BY_USER } from '../orchestrator/runs/scheduler';
import { listAgents } from './agents';
import { parseCommand, USAGE } from './arguments';
import { type Console, EXIT, printable } from './console';
import { landOrUndo, listLandings } from './landings';
import type { PipedInput } from './piped-input';
import { run } from './run';

interface CliOptions {
  args: readonly string[];
  input?: PipedInput;
  version: string;
  console: Console;
  openEngine(): Promise<Engine>;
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
    await using engine = await options.openEngine();
    engine.services.settings.require();
    if (command.name !== 'agents') await engine.recover();
    console.signal.addEventListener('abort', () => void engine.stop(STOPPED_BY_USER));
    switch (command.name) {
      case 'run':
        return await run(engine, command, console, input);
      case 'agents':
        return listAgents(engine, command, console);
      case 'landings':
        return listLandings(engine, command, console);
      case 'land':
      case 'undo':
      case 'redo':
        return await landOrUndo(engine, { ...command, name: command.name }, console);
    }
  } catch (error) {
    console.err(`muster: ${printable(messageOf(error)).trimEnd()}\n`);
    return error instanceof ProblemError && !(error instanceof ConversationBusy) ? EXIT.usage : EXIT.failed;
  }
}
