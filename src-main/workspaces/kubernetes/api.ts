import { type IncomingMessage, request as requestPlain } from 'node:http';
import { request as requestSecure } from 'node:https';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { codeOf, messageOf, ProblemError } from '../../../src-shared/problem';
import { abortable } from '../../common/abortable';
import { isPassingStatus, retryAfterMs } from '../../common/retrying';
import type { Credentials } from './credentials';

const TIMEOUT_MS = 10_000;
const PAUSES_MS = [0, 250, 1000];
const LONGEST_PAUSE_MS = 5000;
const REQUESTS_AT_ONCE = 32;

/** A request failed. `status` is null if the server did not answer, and `reason` is then the system's own words. */
export class ApiProblem extends ProblemError {
  readonly status: number | null;
  readonly reason: string;
  readonly waitMs: number;

  constructor(server: string, status: number | null, reason: string, waitMs = 0) {
    super(describe(server, status, reason), 'machines');
    this.status = status;
    this.reason = reason;
    this.waitMs = waitMs;
  }
}

export function hasStatus(error: unknown, ...statuses: (number | null)[]): error is ApiProblem {
  return error instanceof ApiProblem && statuses.includes(error.status);
}

function describe(server: string, status: number | null, reason: string): string {
  if (status === null)
    return `The cluster at ${server} cannot be reached (${reason}). Check your network or VPN, and that kubectl works.`;
  if (status === 401)
    return `The cluster at ${server} does not accept your credentials, which may have expired. Sign in again, until kubectl works.`;
  return `The cluster at ${server} refused a request: ${reason}`;
}

export interface ApiRequest {
  method: 'GET' | 'POST' | 'PATCH' | 'DELETE';
  path: string;
  query?: Record<string, string>;
  body?: object;
  signal?: AbortSignal;
}

/**
 * Sends JSON to the API server as it is. The client's generated methods would drop a template's misspelt fields, and
 * make a new connection for each request.
 */
export class Api {
  readonly credentials: Credentials;
  readonly namespace: string;
  readonly jobs: string;
  readonly pods: string;
  readonly events: string;
  readonly #queue = pLimit(REQUESTS_AT_ONCE);

  constructor(credentials: Credentials, namespace: string) {
    this.credentials = credentials;
    this.namespace = namespace;
    const scope = `namespaces/${encodeURIComponent(namespace)}`;
    this.jobs = `/apis/batch/v1/${scope}/jobs`;
    this.pods = `/api/v1/${scope}/pods`;
    this.events = `/api/v1/${scope}/events`;
  }

  /** Tries again after a failure that may pass, so the request must be one that can be repeated. */
  async send<Answer>(request: ApiRequest): Promise<Answer> {
    for (let tries = 0; ; tries++) {
      try {
        return await abortable(
          this.#queue(() => this.#exchange<Answer>(request)),
          request.signal,
        );
      } catch (error) {
        const pause = PAUSES_MS[tries];
        if (pause === undefined || !(error instanceof ApiProblem) || !mayPass(error, tries)) throw error;
        await abortable(sleep(Math.min(Math.max(pause, error.waitMs), LONGEST_PAUSE_MS)), request.signal);
      }
    }
  }

  /** Resolves with a successful response, whose body is still to be read. Silence for `quietMs` ends it. */
  async open({ method, path, query, body, signal }: ApiRequest, quietMs: number): Promise<IncomingMessage> {
    const { server, options } = await abortable(this.credentials.get(), signal);
    const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
    const content = body ? JSON.stringify(body) : '';
    const headers = {
      ...options.headers,
      'User-Agent': 'muster',
      Accept: 'application/json',
      ...(body && { 'Content-Type': type, 'Content-Length': Buffer.byteLength(content) }),
    };
    try {
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        const url = `${server}${path}?${new URLSearchParams(query)}`;
        const start = url.startsWith('http:') ? requestPlain : requestSecure;
        const outgoing = start(url, { ...options, method, headers, signal, timeout: TIMEOUT_MS }, (incoming) => {
          outgoing.setTimeout(quietMs);
          resolve(incoming);
        });
        outgoing.on('timeout', () => outgoing.destroy(new Error(NO_ANSWER)));
        outgoing.on('error', reject).end(content);
      });
      const status = response.statusCode ?? 0;
      if (status < 300) return response;
      if (status === 401) this.credentials.forget();
      const reason = reasonIn(await text(response)) ?? `HTTP ${status}`;
      throw new ApiProblem(server, status, reason, retryAfterMs(response.headers['retry-after']));
    } catch (error) {
      signal?.throwIfAborted();
      throw error instanceof ApiProblem ? error : unanswered(server, error);
    }
  }

  async #exchange<Answer>(request: ApiRequest): Promise<Answer> {
    const response = await this.open(request, TIMEOUT_MS);
    try {
      return JSON.parse(await text(response)) as Answer;
    } catch (error) {
      throw unanswered((await this.credentials.get()).server, error);
    }
  }
}

const NO_ANSWER = 'it did not answer in time';

function unanswered(server: string, error: unknown): ApiProblem {
  return new ApiProblem(server, null, messageOf(error) || (codeOf(error) ?? 'no connection'));
}

function mayPass({ status, reason }: ApiProblem, tries: number): boolean {
  if (status === 401 || reason === NO_ANSWER) return tries === 0;
  return status === null || isPassingStatus(status);
}

function reasonIn(body: string): string | undefined {
  try {
    return (JSON.parse(body) as { message?: string }).message;
  } catch {
    // A proxy in front of the server may answer with a page, and its status then has to do.
    return undefined;
  }
}
