import { createHash, createHmac } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { crc32 } from 'node:zlib';
import type { Json } from './types.ts';
import { halves, pieces, sign } from './wire.ts';

export interface BedrockRequest {
  model: string;
  /** The access key's id, or `bearer`. */
  caller: string;
  /** The region that the signature names, or null for a bearer token. */
  region: string | null;
  headers: IncomingHttpHeaders;
  body: Json;
  closed: Promise<unknown>;
}

export interface BedrockAnswer {
  text?: string;
  thinking?: string;
  call?: { name: string; args: object };
  /** The server streams the text, and then waits for this promise. */
  hold?: Promise<unknown>;
  /** With a status, the request is refused. Without one, the error is sent as an event after the text. */
  error?: { status?: number; type: string; message: string };
}

export interface BedrockServer extends AsyncDisposable {
  origin: string;
  /** The requests whose credentials were right. */
  requests: BedrockRequest[];
  /** How many requests came, whether or not their credentials were right. */
  count: number;
}

interface Account {
  token?: string;
  /** The secret keys, by access key id. */
  secrets?: Record<string, string>;
}

const sha256 = (data: string | Buffer) => createHash('sha256').update(data).digest('hex');

function withChecksum(bytes: Buffer): Buffer {
  const sum = Buffer.alloc(4);
  sum.writeUInt32BE(crc32(bytes));
  return Buffer.concat([bytes, sum]);
}

/** Encodes one message of `application/vnd.amazon.eventstream`. Every header is a string, which is type 7. */
function frame(kind: 'event' | 'exception', type: string, payload: object): Buffer {
  const named = { [`:${kind}-type`]: type, ':content-type': 'application/json', ':message-type': kind };
  const headers = Buffer.concat(
    Object.entries(named).flatMap(([name, value]) =>
      [[name.length], name, [7, 0, value.length], value].map((part) => Buffer.from(part as string)),
    ),
  );
  const body = Buffer.from(JSON.stringify(payload));
  const lengths = Buffer.alloc(8);
  lengths.writeUInt32BE(16 + headers.length + body.length);
  lengths.writeUInt32BE(headers.length, 4);
  return withChecksum(Buffer.concat([withChecksum(lengths), headers, body]));
}

/** Computes Signature Version 4 from the bytes that arrived, without any of AWS's code. */
function signatureOf(incoming: IncomingMessage, body: Buffer, secret: string, scope: string, signed: string): string {
  const { method, url = '', headers } = incoming;
  const lines = signed.split(';').map((name) => `${name}:${String(headers[name]).trim().replaceAll(/ +/g, ' ')}\n`);
  const path = url.split('/').map(encodeURIComponent).join('/');
  const canonical = [method, path, '', lines.join(''), signed, sha256(body)].join('\n');
  const text = ['AWS4-HMAC-SHA256', headers['x-amz-date'], scope, sha256(canonical)].join('\n');
  return [...scope.split('/'), text]
    .reduce((key: Buffer, part) => createHmac('sha256', key).update(part).digest(), Buffer.from(`AWS4${secret}`))
    .toString('hex');
}

function identify(incoming: IncomingMessage, body: Buffer, { token, secrets = {} }: Account) {
  const { authorization = '', 'x-amz-security-token': session } = incoming.headers;
  if (authorization.startsWith('Bearer ')) {
    if (authorization === `Bearer ${token}`) return { caller: 'bearer', region: null };
    return 'Authentication failed: Please make sure your API Key is valid.';
  }
  const form =
    /^AWS4-HMAC-SHA256 Credential=(\w+)\/(\d+\/([\w-]+)\/bedrock\/aws4_request), SignedHeaders=(\S+), Signature=(\w+)$/;
  const [, caller, scope, region, signed, signature] = form.exec(authorization) ?? [];
  if (!secrets[caller]) return 'The security token included in the request is invalid.';
  if (signature === signatureOf(incoming, body, secrets[caller], scope, signed)) return { caller, region };
  const mismatch = 'The request signature we calculated does not match the signature you provided.';
  return session ? `${mismatch} x-amz-security-token:${String(session)}` : mismatch;
}

function faultOf({ messages, toolConfig }: Json, model: string): string | null {
  if (messages.some(({ role }: Json, index: number) => role !== (index % 2 ? 'assistant' : 'user'))) {
    return 'A conversation must alternate between user and assistant roles.';
  }
  const blocks = messages.flatMap(({ content }: Json) => content);
  if (!toolConfig && blocks.some((block: Json) => block.toolUse ?? block.toolResult)) {
    return 'The toolConfig field must be defined when using toolUse and toolResult content blocks.';
  }
  const thoughts = blocks.flatMap((block: Json) => block.reasoningContent?.reasoningText ?? []);
  const isSigned = thoughts.every(({ text, signature }: Json) => signature === sign(model, text));
  return isSigned ? null : 'Invalid `signature` in `thinking` block';
}

async function stream(response: ServerResponse, request: BedrockRequest, answer: BedrockAnswer): Promise<void> {
  const { text = '', thinking, call, error } = answer;
  const send = (type: string, payload: object) => response.write(frame('event', type, payload));
  const block = (contentBlockIndex: number, deltas: object[]) => {
    for (const delta of deltas) send('contentBlockDelta', { contentBlockIndex, delta });
    send('contentBlockStop', { contentBlockIndex });
  };
  response.writeHead(200, { 'content-type': 'application/vnd.amazon.eventstream' });
  send('messageStart', { role: 'assistant' });
  if (thinking) {
    const parts = [{ text: thinking }, { signature: sign(request.model, thinking) }];
    block(
      0,
      parts.map((reasoningContent) => ({ reasoningContent })),
    );
  }
  block(
    1,
    pieces(text).map((piece) => ({ text: piece })),
  );
  if (answer.hold) await Promise.race([answer.hold, request.closed]);
  if (error) return void response.end(frame('exception', error.type, { message: error.message }));
  if (call) {
    send('contentBlockStart', {
      contentBlockIndex: 2,
      start: { toolUse: { toolUseId: 'tooluse_1', name: call.name } },
    });
    block(
      2,
      halves(JSON.stringify(call.args)).map((input) => ({ toolUse: { input } })),
    );
  }
  send('messageStop', { stopReason: call ? 'tool_use' : 'end_turn' });
  send('metadata', { usage: { inputTokens: 100, outputTokens: 20, totalTokens: 120 }, metrics: { latencyMs: 1 } });
  response.end();
}

/** Stands in for Amazon Bedrock's ConverseStream on loopback. */
export async function startBedrock(
  script: (request: BedrockRequest) => BedrockAnswer,
  account: Account,
): Promise<BedrockServer> {
  async function handle(incoming: IncomingMessage, response: ServerResponse): Promise<unknown> {
    const refuse = (status: number, type: string, message: string) =>
      response
        .writeHead(status, { 'content-type': 'application/json', 'x-amzn-errortype': type })
        .end(JSON.stringify({ message }));
    server.count++;
    const bytes = await buffer(incoming);
    const identity = identify(incoming, bytes, account);
    if (typeof identity === 'string') return refuse(403, 'AccessDeniedException', identity);
    const id = /^\/model\/([^/]+)\/converse-stream$/.exec(incoming.url ?? '')?.[1];
    if (!id) return refuse(404, 'UnknownOperationException', '');
    const [model, body] = [decodeURIComponent(id), JSON.parse(bytes.toString())];
    const request = { ...identity, model, body, headers: incoming.headers, closed: once(response, 'close') };
    server.requests.push(request);
    const fault = faultOf(body, model);
    if (fault) return refuse(400, 'ValidationException', fault);
    const answer = script(request);
    if (answer.error?.status) return refuse(answer.error.status, answer.error.type, answer.error.message);
    return stream(response, request, answer);
  }

  const http = createServer((incoming, response) => void handle(incoming, response));
  await once(http.listen(0, '127.0.0.1'), 'listening');
  const server: BedrockServer = {
    origin: `http://127.0.0.1:${(http.address() as AddressInfo).port}`,
    requests: [],
    count: 0,
    [Symbol.asyncDispose]: async () => http.close().closeAllConnections(),
  };
  return server;
}
