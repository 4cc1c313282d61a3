import { subscribe } from 'node:diagnostics_channel';
import type { DiagnosticsChannel } from 'undici';
import { codeOf } from '../../../src-shared/problem';

// undici's errors do not say how far a request got, but its diagnostics channels do.

type Connection = 'new' | 'reused';

const usedSockets = new WeakSet<object>();
/** The connection on which a request was sent, by the request and then by its error. */
const sentOn = new WeakMap<object, Connection | undefined>();

subscribe('undici:client:sendHeaders', (message) => {
  const { request, socket } = message as DiagnosticsChannel.ClientSendHeadersMessage;
  sentOn.set(request, usedSockets.has(socket) ? 'reused' : 'new');
  usedSockets.add(socket);
});

subscribe('undici:request:error', (message) => {
  const { request, error } = message as DiagnosticsChannel.RequestErrorMessage;
  // The reason for an abort may be any value.
  if (error instanceof Error) sentOn.set(error, sentOn.get(request));
});

/** Whether the request that failed with `error` had left for the server. */
export function wasSent(error: Error): boolean {
  return sentOn.get(error) !== undefined;
}

/**
 * Sends a request again if it met a kept connection that the server had closed. llama.cpp says that it keeps a
 * connection, and closes it after a stream, just as the next request takes it. The request must be safe to repeat.
 */
export async function resendingIfStale(send: () => Promise<Response>): Promise<Response> {
  try {
    return await send();
  } catch (error) {
    const wasClosed = codeOf(error) === 'ECONNRESET' || codeOf(error) === 'EPIPE';
    if (wasClosed && sentOn.get(error as Error) === 'reused') return resendingIfStale(send);
    throw error;
  }
}
