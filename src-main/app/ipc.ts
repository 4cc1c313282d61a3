import { type BrowserWindow, ipcMain } from 'electron';
import { COMMAND_CHANNEL, PUSH_CHANNEL } from '../../src-shared/commands/channels';
import type { CommandName, Push, Request, Result } from '../../src-shared/ipc';
import { ProblemError, problemOf } from '../../src-shared/problem';
import { ORIGIN } from './page-files';

/** Passes the page's commands to the door, which checks their names and requests. Only the sender is checked here. */
export function serveCommands(
  window: BrowserWindow,
  call: (name: CommandName, request: Request<CommandName>) => Promise<unknown>,
): void {
  ipcMain.handle(
    COMMAND_CHANNEL,
    async ({ senderFrame }, name: CommandName, request: Request<CommandName>): Promise<Result<unknown>> => {
      try {
        if (senderFrame !== window.webContents.mainFrame || senderFrame.origin !== ORIGIN) {
          throw new ProblemError("Only Muster's own page can send commands.");
        }
        return { ok: true, value: await call(name, request) };
      } catch (error) {
        return { ok: false, problem: problemOf(error) };
      }
    },
  );
}

export function push(window: BrowserWindow, message: Push): void {
  if (!window.isDestroyed()) window.webContents.send(PUSH_CHANNEL, JSON.stringify(message));
}
