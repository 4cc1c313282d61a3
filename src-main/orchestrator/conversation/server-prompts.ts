import { ProblemError } from '../../../src-shared/problem';
import { listSome, oneLine } from '../../../src-shared/text';
import { argumentsFor, type PromptOffer } from '../../tools/mcp/prompts';
import type { Content } from '../../tools/mcp/results';
import type { McpServers } from '../../tools/mcp/servers';

/** Lists the prompts of the connected MCP servers. It also starts to connect the project's approved servers. */
export function serverPrompts(mcp: McpServers, project: string): PromptOffer[] {
  mcp.open(project);
  return mcp.running(project).flatMap(({ server }) => server.prompts);
}

/**
 * Expands `/command typed` into an MCP server's prompt. It waits for servers that are still connecting, so that it
 * works in a first message. Returns null at once for a name that does not begin with `mcp__`. Any other failure throws
 * a message for the user.
 */
export async function expandServerPrompt(
  mcp: McpServers,
  project: string,
  command: string,
  typed: string,
  signal: AbortSignal,
): Promise<Content | null> {
  if (!command.startsWith('mcp__')) return null;
  await mcp.ready(signal, project);
  const server = mcp.running(project).find(({ name }) => command.startsWith(`mcp__${name}__`))?.server;
  const prompt = server?.prompts.find((each) => each.command === command);
  if (!server || !prompt) {
    const others = listSome(server?.prompts.map((each) => `/${each.command}`) ?? []);
    const cure = others ? `That server has ${others}.` : 'See its state in Settings → Integrations.';
    throw new ProblemError(`No MCP server that is connected has the prompt /${command}. ${cure}`, 'integrations');
  }
  const { args, rest } = argumentsFor(prompt, typed);
  const { text, images = [], isError } = await server.prompt(prompt.name, args, signal);
  if (isError) throw new ProblemError(`The server did not give the prompt /${command}: ${oneLine(text, 400)}`);
  return { text: [text, rest].filter(Boolean).join('\n\n'), images };
}
