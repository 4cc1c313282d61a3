import type { BrowserWindow, IpcMainInvokeEvent } from 'electron';
import { PUSH_CHANNEL } from '../../src-shared/commands/channels';
import { type CommandName, commands, type Push, type Request, type Response, type Result } from '../../src-shared/ipc';
import { describeIssues, ProblemError, problemOf } from '../../src-shared/problem';
import { ORIGIN } from './window';

export type Handlers = { [Name in CommandName]: (request: Request<Name>) => Response<Name> | Promise<Response<Name>> };

/** The handlers for the commands whose names begin in one of these ways. */
export type HandlersFor<Prefix extends string> = Pick<Handlers, Extract<CommandName, `${Prefix}.${string}`>>;

export type Answer = (event: IpcMainInvokeEvent, name: unknown, request: unknown) => Promise<Result<unknown>>;

/** The one door from the page into this process. It checks the sender, the name and the request. */
export function serve(window: BrowserWindow, handlers: Handlers): Answer {
  return async (event, name, request) => {
    try {
      if (event.senderFrame !== window.webContents.mainFrame || event.senderFrame.origin !== ORIGIN) {
        throw new ProblemError("Only Muster's own page can send commands.");
      }
      if (!isCommandName(name)) throw new ProblemError(`There is no command ${JSON.stringify(name)}.`);
      const parsed = commands[name].schema.safeParse(request);
      if (!parsed.success) throw new ProblemError(`That cannot be done: ${describeIssues(parsed.error)}.`);
      // The schema and the handler belong to the same name, which the types cannot follow through a union.
      const handler = handlers[name] as (request: unknown) => unknown;
      return { ok: true, value: await handler(parsed.data) };
    } catch (error) {
      return { ok: false, problem: problemOf(error) };
    }
  };
}

function isCommandName(name: unknown): name is CommandName {
  return typeof name === 'string' && Object.hasOwn(commands, name);
}

export function push(window: BrowserWindow, message: Push): void {
  if (!window.isDestroyed()) window.webContents.send(PUSH_CHANNEL, JSON.stringify(message));
}
