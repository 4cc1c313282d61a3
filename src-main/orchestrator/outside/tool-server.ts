import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import type { McpServer } from '@agentclientprotocol/sdk/unstable';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { SERVER_NAME } from '../../../src-shared/settings/outside-agents';
import { logSwallowed } from '../../common/diagnostics';
import { mcpServerOf, type ServedTools } from '../../common/mcp-server';

const idSchema = z.union([z.string(), z.number()]);
const requestSchema = z.object({ id: idSchema });
const cancellingSchema = z.object({
  method: z.literal('notifications/cancelled'),
  params: z.object({ requestId: idSchema }),
});

export interface ToolServer extends AsyncDisposable {
  /** What the agent needs to reach the server. */
  address: McpServer;
}

/** Serves tools on loopback to one agent. Every sandbox can reach the port, so a request must carry that agent's token. */
export async function serveTools(tools: ServedTools): Promise<ToolServer> {
  const authorization = Buffer.from(`Bearer ${randomBytes(24).toString('hex')}`);
  const open = new Map<string | number, AbortController>();

  async function handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const given = Buffer.from(request.headers.authorization ?? '');
    if (given.length !== authorization.length || !timingSafeEqual(given, authorization))
      return void response.writeHead(403).end();
    const body = request.method === 'POST' ? await json(request) : undefined;
    // Each request gets a server of its own, so the library cannot pass a cancellation on to the call that it names.
    const cancelled = cancellingSchema.safeParse(body).data?.params.requestId;
    if (cancelled !== undefined) open.get(cancelled)?.abort();
    const gone = new AbortController();
    const id = requestSchema.safeParse(body).data?.id;
    if (id !== undefined) open.set(id, gone);
    response.once('close', () => {
      gone.abort();
      if (id !== undefined && open.get(id) === gone) open.delete(id);
    });
    const call: ServedTools['call'] = (name, args, _gone, caller) => tools.call(name, args, gone.signal, caller);
    await toNodeHandler(createMcpHandler(() => mcpServerOf({ ...tools, call })))(request, response, body);
  }

  const http = createServer((request, response) => {
    handle(request, response).catch((error: unknown) => {
      logSwallowed("an outside agent's MCP request", error);
      if (!response.headersSent) response.writeHead(400);
      response.end();
    });
  });
  await once(http.listen(0, '127.0.0.1'), 'listening');
  return {
    address: {
      type: 'http',
      name: SERVER_NAME,
      url: `http://127.0.0.1:${(http.address() as AddressInfo).port}/mcp`,
      headers: [{ name: 'Authorization', value: authorization.toString() }],
    },
    async [Symbol.asyncDispose]() {
      const closed = http[Symbol.asyncDispose]();
      http.closeAllConnections();
      await closed;
    },
  };
}
