import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { anthropic } from './anthropic.ts';
import { chat } from './chat.ts';
import { checkHistory } from './check-history.ts';
import { gemini } from './gemini.ts';
import { inputTokens, respond, sendJson } from './respond.ts';
import { responses } from './responses.ts';
import type { Format, ModelRequest, Script } from './types.ts';
import { demand } from './wire.ts';

export type { Answer, ModelRequest, Script } from './types.ts';

export interface ServerOptions {
  /** The key that every request must carry. */
  key?: string;
  /** The server refuses requests of more tokens than this, counting four characters a token. */
  contextWindow?: number;
  /** The model ids that the server lists. A request may name any model, listed or not. */
  models?: string[];
}

export interface ModelServer extends AsyncDisposable {
  origin: string;
  /** The origin with `/v1`. */
  url: string;
  script: Script;
  /** Handlers for paths that only some servers have, such as Ollama's `/api/ps`. */
  paths: Record<string, () => unknown>;
  /** The requests that reached the script, in order. */
  requests: ModelRequest[];
  /** The reason for each request that was refused with a 400, including any error that the script threw. */
  rejected: string[];
  /** How many model requests still have an open connection. */
  open: number;
  maxOpen: number;
  /** Resolves with the first request that matches, past or future. */
  waitFor(predicate: (request: ModelRequest) => unknown): Promise<ModelRequest>;
  close(): Promise<void>;
}

/** Returns a promise that a test resolves by calling `open`. It is meant for an answer's `hold`. */
export function gate(): { promise: Promise<void>; open: () => void } {
  let open = () => {};
  const promise = new Promise<void>((resolve) => (open = resolve));
  return { promise, open };
}

function formatOf({ headers }: IncomingMessage, path: string): Format {
  const byPath = [chat, responses, anthropic, gemini].find((format) => format.path.test(path));
  return byPath ?? (headers['anthropic-version'] ? anthropic : headers['x-goog-api-key'] ? gemini : chat);
}

function readRequest(format: Format, path: string, bytes: Buffer): Omit<ModelRequest, 'headers' | 'closed'> {
  const body = JSON.parse(bytes.toString());
  const model = format.path.exec(path)?.[1] ?? body.model;
  const { system, tools, messages } = format.read(body, model);
  checkHistory(messages);
  demand(new Set(tools).size === tools.length, 'Tool names must be unique.');
  const recent = messages.slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1);
  return {
    format: format.name,
    model,
    system,
    tools,
    messages,
    first: messages[0].text,
    last: messages[messages.length - 1],
    step: messages.filter(({ role }) => role === 'assistant').length,
    results: recent.filter(({ role }) => role === 'tool').map(({ text }) => text),
    images: messages.flatMap(({ images = [] }) => images),
    body,
    bytes: bytes.length,
  };
}

/** Stands in for a model provider on loopback. The path of a request decides its wire format. */
export async function startModelServer(script: Script, options: ServerOptions = {}): Promise<ModelServer> {
  const { key, contextWindow = Infinity, models = ['scripted'] } = options;
  const watchers = new Set<(request: ModelRequest) => void>();

  async function handle(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const path = (incoming.url ?? '').split('?')[0];
    const format = formatOf(incoming, path);
    const refuse = (status: number, message: string) => sendJson(response, status, format.error(status, message));
    const given = format.key(incoming.headers);
    if (key !== undefined && given !== key) return refuse(401, `Incorrect API key provided: ${String(given)}.`);
    if (Object.hasOwn(server.paths, path)) return sendJson(response, 200, await server.paths[path]());
    if (path.endsWith('/models')) return sendJson(response, 200, format.models(models));
    if (path.endsWith('/key')) return sendJson(response, 200, { data: { limit: null } });
    if (!format.path.test(path)) return refuse(404, `Unknown path: ${path}`);

    server.maxOpen = Math.max(server.maxOpen, ++server.open);
    const closed = new Promise<void>((resolve) => {
      response.once('close', () => {
        server.open--;
        resolve();
      });
    });
    try {
      const request = { ...readRequest(format, path, await buffer(incoming)), headers: incoming.headers, closed };
      const tokens = inputTokens(request);
      demand(tokens <= contextWindow, format.tooLong(tokens, contextWindow));
      server.requests.push(request);
      for (const watcher of watchers) watcher(request);
      const answer = await server.script(request);
      await respond(response, format, request, typeof answer === 'string' ? { text: answer } : answer);
    } catch (error) {
      if (!incoming.complete) return;
      const { message } = error as Error;
      server.rejected.push(message);
      if (response.headersSent) response.destroy();
      else refuse(400, message);
    }
  }

  // Only the client closes idle connections, so that it never reuses one just as the server drops it.
  const http = createServer({ keepAliveTimeout: 0 }, (incoming, response) => void handle(incoming, response));
  await once(http.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${(http.address() as AddressInfo).port}`;
  const close = () =>
    new Promise<void>((resolve) => {
      http.close(() => resolve());
      http.closeAllConnections();
    });

  const server: ModelServer = {
    origin,
    url: `${origin}/v1`,
    script,
    paths: {},
    requests: [],
    rejected: [],
    open: 0,
    maxOpen: 0,
    waitFor: (predicate) =>
      new Promise((resolve) => {
        const past = server.requests.find(predicate);
        if (past) return resolve(past);
        watchers.add(function watcher(request) {
          if (!predicate(request)) return;
          watchers.delete(watcher);
          resolve(request);
        });
      }),
    close,
    [Symbol.asyncDispose]: close,
  };
  return server;
}
