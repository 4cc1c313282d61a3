import { CLIENT_INFO_META_KEY, Server } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { version } from '../../package.json';
import { messageOf } from '../../src-shared/problem';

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
  /** `gone` aborts when the client cancels the call or goes away. `caller` is the client's name, if it gave one. */
  call(name: string, args: Record<string, unknown>, gone: AbortSignal, caller: string): Promise<ServedResult>;
}

const clientSchema = z.object({ name: z.string(), title: z.string().optional() });

/** Makes an MCP server of Muster's tools, which check their own arguments. */
export function mcpServerOf(tools: ServedTools): Server {
  const server = new Server(
    { name: 'muster', version },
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
    // A newer client names itself in each request, and an older one when it connects.
    const envelope: Record<string, unknown> = { ...mcpReq.envelope };
    const client = clientSchema.safeParse(envelope[CLIENT_INFO_META_KEY] ?? server.getClientVersion()).data;
    const {
      text,
      isError,
      images = [],
    } = await tools
      .call(params.name, params.arguments ?? {}, mcpReq.signal, client?.title || client?.name || '')
      .catch((error: unknown): ServedResult => ({ text: messageOf(error), isError: true }));
    const pictures = images.map(({ mimeType, data }) => ({ type: 'image' as const, mimeType, data }));
    return { content: [{ type: 'text', text }, ...pictures], isError };
  });
  return server;
}
