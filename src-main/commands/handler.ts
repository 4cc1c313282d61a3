import type { CommandName, Push, Request, Response } from '../../src-shared/ipc';

export type Handlers = { [Name in CommandName]: (request: Request<Name>) => Response<Name> | Promise<Response<Name>> };

/** The handlers for the commands whose names begin with one of these prefixes. */
export type HandlersFor<Prefix extends string> = Pick<Handlers, Extract<CommandName, `${Prefix}.${string}`>>;

/** Gives a push to all who have subscribed at the door. */
export type Send = (push: Push) => void;
