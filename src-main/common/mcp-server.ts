import { Server } from '@modelcontextprotocol/server';
import { version } from '../../package.json';
import { messageOf } from '../../src-shared/problem';

/** The name under which Muster serves its tools. Each agent makes it part of the tools' names. */
export const SERVER_NAME = 'muster';

export interface ServedTool {
  name: string;
  description: string;
  /** A JSON Schema. */
  parameters: Record<string, unknown>;
}

export interface ServedResult {
  text: string;
  isError: boolean;
  images?: readonly { mimeType: string; data: string }[] | undefined;
}

export interface ServedTools {
  instructions?: string;
  list(): readonly ServedTool[] | Promise<readonly ServedTool[]>;
  /** `gone` aborts when the client cancels the call or goes away. */
  call(name: string, args: Record<string, unknown>, gone: AbortSignal): Promise<ServedResult>;
}

/** Makes an MCP server of Muster's tools, which check their own arguments. */
export function mcpServerOf(tools: ServedTools): Server {
  const server = new Server(
    { name: SERVER_NAME, version },
    { capabilities: { tools: {} }, instructions: tools.instructions },
  );
  server.setRequestHandler('tools/list', async () => ({
    tools: (await tools.list()).map(({ name, description, parameters }) => ({
      name,
      description,
      inputSchema: { ...parameters, type: 'object' as const },
    })),
  }));
  server.setRequestHandler('tools/call', async ({ params }, { mcpReq }) => {
    const {
      text,
      isError,
      images = [],
    } = await tools
      .call(params.name, params.arguments ?? {}, mcpReq.signal)
      .catch((error: unknown): ServedResult => ({ text: messageOf(error), isError: true }));
    const pictures = images.map(({ mimeType, data }) => ({ type: 'image' as const, mimeType, data }));
    return { content: [{ type: 'text', text }, ...pictures], isError };
  });
  return server;
}
