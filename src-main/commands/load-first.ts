import type { Handlers } from '../app/ipc';
import type { Engine } from '../orchestrator/engine';

type Handler = (request: { conversationId?: string }) => unknown;

/**
 * Has a command's conversation read in pages before the command runs, since a long one would otherwise block this
 * process. Commands still begin in the order in which they came.
 */
export function loadingFirst(engine: Pick<Engine, 'load'>, handlers: Handlers): Handlers {
  let ahead = Promise.resolve();
  const wrap =
    (handler: Handler): Handler =>
    async (request) => {
      const { conversationId } = request;
      // A conversation that cannot be read fails again in the command, which reports it.
      ahead = ahead.then(() => (conversationId ? engine.load(conversationId) : undefined)).catch(() => {});
      await ahead;
      return handler(request);
    };
  const wrapped = Object.entries(handlers).map(([name, handler]) => [name, wrap(handler as Handler)]);
  return Object.fromEntries(wrapped) as Handlers;
}
