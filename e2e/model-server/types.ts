import type { IncomingHttpHeaders } from 'node:http';

// oxlint-disable-next-line typescript/no-explicit-any -- bodies come in four vendors' shapes, and a wrong one gets a 400
export type Json = any;

export interface SeenMessage {
  role: 'user' | 'assistant' | 'tool';
  text: string;
  /** As base64. Absent when there are none. */
  images?: string[];
  calls?: { id: string; name: string; args: Json }[];
  /** For a result: the tool that gave it, and the call that it answers. */
  name?: string;
  callId?: string;
}

/** A request, the same whichever wire format it came in. */
export interface ModelRequest {
  format: 'chat' | 'anthropic' | 'responses' | 'gemini';
  model: string;
  system: string;
  tools: string[];
  messages: SeenMessage[];
  /** The text of the first user message. */
  first: string;
  last: SeenMessage;
  /** How many assistant messages the history holds. */
  step: number;
  /** The tool results since the last assistant message. */
  results: string[];
  /** All in the history, in order, as base64. */
  images: string[];
  body: Json;
  bytes: number;
  headers: IncomingHttpHeaders;
  /** Settles when the reply has ended or the client has hung up. */
  closed: Promise<void>;
}

export interface FullAnswer {
  text?: string;
  thinking?: string;
  /** A string is sent as it is, so it can be malformed. */
  calls?: { name: string; args: object | string }[];
  /** Counted at four characters a token when absent. Null sends none. `cached` is part of `input`. */
  usage?: { input: number; output: number; cached?: number } | null;
  /** `stop`, `length` or `tool_calls`, in each format's own word. Anything else is sent as it is. */
  finish?: string;
  /** Streams the thinking and the text, then waits for this before the rest. */
  hold?: Promise<unknown>;
  chunkDelayMs?: number;
  /** Answers with this HTTP status, and `error` as its message. */
  status?: number;
  /** Without a `status`, an error event that follows the text under HTTP 200. */
  error?: string;
  /** With a `status`, the whole body, for a provider's own kind of refusal. */
  body?: unknown;
  headers?: Record<string, string>;
  /** Drops the connection after the text, or half-way through the first call's arguments. */
  cut?: true;
  /** Events to send in place of a well-formed reply. */
  raw?: unknown[];
}

export type Answer = string | FullAnswer;
export type Script = (request: ModelRequest) => Answer | Promise<Answer>;

/** An answer with every default filled in. */
export interface Reply {
  model: string;
  text: string;
  thinking: string;
  calls: { id: string; name: string; json: string }[];
  usage: { input: number; output: number; cached: number } | null;
  finish: string;
}

export interface Format {
  name: ModelRequest['format'];
  path: RegExp;
  key(headers: IncomingHttpHeaders): unknown;
  /** Throws on a body that the real service refuses for a reason of its own. */
  read(body: Json, model: string): Pick<ModelRequest, 'system' | 'tools' | 'messages'>;
  /** `calls` stops short of completing the first call, so that a cut can fall there. */
  events(reply: Reply): { text: unknown[]; calls: unknown[]; rest: unknown[] };
  error(status: number, message: string): unknown;
  errorEvent(message: string): unknown;
  tooLong(tokens: number, limit: number): string;
  models(ids: string[]): unknown;
}
