import { randomUUID } from 'node:crypto';
import { type Readable, Writable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { messageOf, ProblemError } from '../../src-shared/problem';
import { STARTED_BY_MUSTER } from '../../src-shared/settings/outside-agents';
import type { Door } from '../commands/door';
import { abortable } from '../common/abortable';
import { logFault } from '../common/diagnostics';
import { mcpServerOf, type ServedTools } from '../common/mcp-server';
import type { Command } from './arguments';
import { type Console, EXIT, printable } from './console';

type McpCommand = Extract<Command, { name: 'mcp' }>;

const NO_CLIENT =
  'mcp serves the MCP client that starts it, through piped standard input. Give your agent or editor the command "muster mcp", with any options after it.';
const INSIDE_MUSTER =
  'mcp does not serve an agent that Muster has started, whose subagents must stay within its own budgets.';

/** Carries out `muster mcp`, which serves the client until it goes away. `requests` is what the client writes. */
export async function serveMcp(
  door: Door,
  command: McpCommand,
  console: Console,
  requests?: Readable,
): Promise<number> {
  if (!requests) throw new ProblemError(NO_CLIENT);
  if (process.env[STARTED_BY_MUSTER]) throw new ProblemError(INSIDE_MUSTER);
  const project = await door.call('project.resolve', { path: command.cwd });
  const warn = (problem: unknown): void => console.err(`muster: ${printable(messageOf(problem))}\n`);
  // Few clients show why a server did not start. So the server starts with broken settings too, and a call names the fault.
  const { problem } = await door.call('app.state', {});
  if (problem) warn(problem.message);
  else door.call('engine.recover', {}).catch(logFault);

  const tools = await toolsOf(door, { project, mode: command.mode });
  const answers = new Writable({
    decodeStrings: false,
    write(text: string, _encoding, done) {
      console.out(text);
      done();
    },
  });
  const transport = new StdioServerTransport(requests, answers);
  const server = serveStdio(() => mcpServerOf(tools), { transport, onerror: warn });
  const closed = Promise.withResolvers<void>();
  // The transport stops reading when it closes, as it does after a message that is too large.
  requests.once('pause', closed.resolve);
  await abortable(closed.promise, console.signal).catch(() => {});
  // Requests that came together with the end of the input are answered first, if they need no work.
  await setImmediate();
  await server.close();
  await door.call('caller.leave', {});
  return EXIT.ok;
}

async function toolsOf(door: Door, place: Pick<McpCommand, 'mode'> & { project: string }): Promise<ServedTools> {
  const { instructions } = await door.call('caller.offer', place);
  return {
    instructions,
    list: async () => (await door.call('caller.offer', place)).tools,
    async call(name, args, gone, caller) {
      gone.throwIfAborted();
      const key = randomUUID();
      gone.addEventListener('abort', () => void door.call('caller.cancel', { key }).catch(logFault));
      return door.call('caller.call', { ...place, key, caller, name, args });
    },
  };
}
