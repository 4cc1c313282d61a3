import { messageOf, ProblemError } from '../../src-shared/problem';
import { argumentsFor, type PromptOffer } from '../tools/mcp/prompts';
import type { Content } from '../tools/mcp/results';
import type { Team } from './team';

type Asker = Pick<Team, 'services' | 'info'>;

/** The prompts of the servers that have connected, as commands. It starts nothing and reads no file. */
export function serverPrompts({ services }: Asker): PromptOffer[] {
  return services.mcp.prompts().map(({ prompt }) => prompt);
}

/**
 * What `/command typed` stands for. It waits for servers that are connecting, so it works in a first message. Null, at
 * once, for a name that does not begin with `mcp__`. Any other failure throws a message for the user.
 */
export async function expandServerPrompt(
  { services }: Asker,
  command: string,
  typed: string,
  signal: AbortSignal,
): Promise<Content | null> {
  if (!command.startsWith('mcp__')) return null;
  await services.mcp.ready(signal);
  const found = services.mcp.prompts().find(({ prompt }) => prompt.command === command);
  if (!found) throw new ProblemError(`No MCP server that is connected has the prompt /${command}.`, 'integrations');
  const { args, rest } = argumentsFor(found.prompt, typed);
  try {
    const { text, images } = await found.server.prompt(found.prompt.name, args, signal);
    return { text: [text, rest].filter(Boolean).join('\n\n'), images };
  } catch (error) {
    signal.throwIfAborted();
    throw new ProblemError(`The server did not give the prompt /${command}. ${messageOf(error)}`);
  }
}
