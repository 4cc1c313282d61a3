import { Readable } from 'node:stream';

interface AwsRequest {
  method: string;
  protocol: string;
  hostname: string;
  port?: number;
  path: string;
  query?: Record<string, string>;
  headers: Record<string, string>;
  body?: string | Uint8Array;
}

interface AwsResponse {
  statusCode: number;
  headers: Record<string, string>;
  body: Readable;
}

export interface AwsHandler {
  handle(request: AwsRequest): Promise<{ response: AwsResponse }>;
}

type Send = (url: URL, init: RequestInit & { headers: Headers }) => Promise<Response>;

/** Lets AWS's clients send through a `fetch`, and so through the user's proxy and with their certificates. */
export function awsHandler(send: Send): AwsHandler {
  return {
    async handle({ method, protocol, hostname, port, path, query, body, ...request }) {
      const url = new URL(`${protocol}//${hostname}${port ? `:${port}` : ''}${path}`);
      url.search = new URLSearchParams(query).toString();
      const headers = new Headers(request.headers);
      // `send` writes these headers itself, with the values that were signed.
      for (const name of ['host', 'content-length']) headers.delete(name);
      const text = body instanceof Uint8Array ? new TextDecoder().decode(body) : body;
      const response = await send(url, { method, headers, body: text, redirect: 'manual' });
      const stream = Readable.from(response.body ?? [], { objectMode: false });
      return { response: { statusCode: response.status, headers: Object.fromEntries(response.headers), body: stream } };
    },
  };
}
