import type { IncomingHttpHeaders } from 'node:http';

// oxlint-disable-next-line typescript/no-explicit-any -- bodies come in four vendors' shapes, and a wrong one gets a 400
export type Json = any;

export interface SeenMessage {
  role: 'user' | 'assistant' | 'tool';
  text: string;
  /** The message's images as base64. The field is absent when there are none. */
  images?: string[];
  calls?: { id: string; name: string; args: Json }[];
  /** A tool result has the name of its tool, and the id of the call that it answers. */
  name?: string;
  callId?: string;
}

/** A request, in one shape for all wire formats. */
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
  /** All the images in the history, in order, as base64. */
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
  /** The tool calls. Arguments that are given as a string are sent as they are, so they can be malformed. */
  calls?: {
    name: string;
    args: object | string;
    /** The Responses API can group tools, as Codex does with an MCP server's. */
    namespace?: string;
  }[];
  /** The default counts four characters a token, and null sends no usage. `cached` is part of `input`. */
  usage?: { input: number; output: number; cached?: number } | null;
  /** `stop`, `length` and `tool_calls` are translated for each format. Any other value is sent as it is. */
  finish?: string;
  /** The server streams the thinking and the text, and waits for this promise before it sends the rest. */
  hold?: Promise<unknown>;
  chunkDelayMs?: number;
  /** Answers with this HTTP status, and `error` as its message. */
  status?: number;
  /** Without a `status`, this is sent as an error event after the text, under HTTP 200. */
  error?: string;
  /** With a `status`, this replaces the whole body, to imitate a provider's own kind of refusal. */
  body?: unknown;
  headers?: Record<string, string>;
  /** Drops the connection after the text, or half-way through the first call's arguments. */
  cut?: true;
  /** Events to send in place of a well-formed reply. A generator can go on for as long as a test needs. */
  raw?: Iterable<unknown>;
}

export type Answer = string | FullAnswer;
export type Script = (request: ModelRequest) => Answer | Promise<Answer>;

/** An answer with every default filled in. */
export interface Reply {
  model: string;
  text: string;
  thinking: string;
  calls: { id: string; name: string; json: string; namespace?: string }[];
  usage: { input: number; output: number; cached: number } | null;
  finish: string;
}

export interface Format {
  name: ModelRequest['format'];
  path: RegExp;
  key(headers: IncomingHttpHeaders): unknown;
  /** Reads a request's body. It throws if the body breaks a rule that is special to this format's service. */
  read(body: Json, model: string): Pick<ModelRequest, 'system' | 'tools' | 'messages'>;
  /** Returns a reply's events in three parts. `calls` ends inside the first call, so that `cut` can fall there. */
  events(reply: Reply): { text: unknown[]; calls: unknown[]; rest: unknown[] };
  error(status: number, message: string): unknown;
  errorEvent(message: string): unknown;
  tooLong(tokens: number, limit: number): string;
  models(ids: string[]): unknown;
}
