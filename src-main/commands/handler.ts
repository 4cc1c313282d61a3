import type { CommandName, Push, Request, Response } from '../../src-shared/ipc';
import { requireInOrder } from '../orchestrator/branches/fault';
import type { Conversation } from '../orchestrator/conversation/conversation';
import type { Engine } from '../orchestrator/engine';

export type Handlers = { [Name in CommandName]: (request: Request<Name>) => Response<Name> | Promise<Response<Name>> };

/** The handlers for the commands whose names begin with one of these prefixes. */
export type HandlersFor<Prefix extends string> = Pick<Handlers, Extract<CommandName, `${Prefix}.${string}`>>;

/** Gives a push to all who have subscribed at the door. */
export type Send = (push: Push) => void;

type Holding = <Request extends { conversationId: string }, Value>(
  act: (conversation: Conversation, request: Request, signal: AbortSignal) => Value | Promise<Value>,
) => (request: Request) => Promise<Value>;

/** Returns a maker of handlers that hold their conversation while they run, and that Stop aborts. */
export function holding(engine: Engine): Holding {
  return (act) => (request) => {
    const conversation = engine.conversation(request.conversationId);
    return conversation.command(async (signal) => {
      // An edit that was just saved in a tryout belongs to the change that the command may act on.
      if (conversation.tryouts.all().length > 0) await conversation.tryouts.save();
      signal.throwIfAborted();
      return act(conversation, request, signal);
    });
  };
}

/** Like `holding`, for commands that set agents to work, which an archived conversation or a faulty worktree refuses. */
export function startingWork(engine: Engine): Holding {
  return (act) =>
    holding(engine)(async (conversation, request, signal) => {
      await requireInOrder(conversation);
      signal.throwIfAborted();
      return act(conversation, request, signal);
    });
}
