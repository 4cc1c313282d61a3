import type { CommandName } from '../../src-shared/ipc';
import { forward } from '../orchestrator/callers/forwarding';
import type { Engine } from '../orchestrator/engine';
import type { Handlers } from './handler';

/** These commands start or steer runs. A caller's runs must all be in its own process, so that they stop when it leaves. */
const FORWARDED = [
  'plan.approve',
  'run.message',
  'run.resume',
  'run.stop',
  'conversation.answer',
] satisfies CommandName[];

type Handler = (request: { conversationId: string }) => unknown;

/** Wraps the handlers of the commands that go to the process of `muster mcp` while it has their conversation. */
export function forwardingToCaller(engine: Pick<Engine, 'conversation'>, handlers: Handlers): Handlers {
  const wrapped = FORWARDED.map((name): [string, Handler] => [
    name,
    async (request) => {
      const conversation = engine.conversation(request.conversationId);
      // Only this process can save the edits in its own tryouts, which such a command does first.
      const isForwarded = conversation.tryouts.all().length === 0 && (await forward(conversation, name, request));
      return isForwarded ? undefined : (handlers[name] as Handler)(request);
    },
  ]);
  return { ...handlers, ...Object.fromEntries(wrapped) };
}
