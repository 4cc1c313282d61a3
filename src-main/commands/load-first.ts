import pLimit from 'p-limit';
import type { Engine } from '../orchestrator/engine';
import type { Handlers } from './handler';

type Handler = (request: { conversationId?: string }) => unknown;

/**
 * Wraps the handlers so that a command's conversation is first read in pages, since a long one would otherwise block
 * this process. Commands still begin in the order in which they came.
 */
export function loadingFirst(engine: Pick<Engine, 'load'>, handlers: Handlers): Handlers {
  const inOrder = pLimit(1);
  const wrap =
    (handler: Handler): Handler =>
    async (request) => {
      const { conversationId } = request;
      // A conversation that cannot be read fails again in the command, which reports it.
      await inOrder(async () => conversationId && engine.load(conversationId).catch(() => {}));
      return handler(request);
    };
  const wrapped = Object.entries(handlers).map(([name, handler]) => [name, wrap(handler as Handler)]);
  return Object.fromEntries(wrapped) as Handlers;
}
