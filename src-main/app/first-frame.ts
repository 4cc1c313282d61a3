import { existsSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import type { BrowserWindow } from 'electron';
import type { AppState } from '../../src-shared/ipc';
import type { Door } from '../commands/door';
import { appState } from '../commands/handlers/app';
import { logSwallowed } from '../common/diagnostics';
import { realPath } from '../common/real-path';
import { lastShown } from '../storage/last-shown';
import { Log } from '../storage/log';
import { SettingsFile } from '../storage/settings-file';
import { hasKeychain } from './keychain';

/** A hidden window draws no frame, so the engine waits for one only this long. */
const PATIENCE_MS = 1000;
const NEXT_FRAME = 'new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))';

/**
 * Lets the page draw its first frame from the home's files, and loads the engine after that frame. Every other command
 * waits for the engine. This takes launch from 2.1 times a blank window's time to 1.5, for a target of 1.75.
 */
export function startAfterFirstFrame(
  home: string,
  window: BrowserWindow,
  project: string | null,
): { door: Promise<Door>; earlyState(): AppState | null } {
  let state = readState(home, project);
  let isAnswered = false;
  const drawn = Promise.withResolvers<unknown>();

  async function start(): Promise<Door> {
    if (state) await Promise.race([drawn.promise, delay(PATIENCE_MS)]);
    state = null;
    const door = await (await import('./desktop')).startDesktop(home, window, isAnswered ? null : project);
    // The engine learns from this command that the page has loaded, and can be told of problems.
    if (isAnswered) await door.call('app.state', {});
    return door;
  }

  return {
    door: start(),
    earlyState() {
      if (!state) return null;
      isAnswered = true;
      setImmediate(() => void window.webContents.executeJavaScript(NEXT_FRAME).then(drawn.resolve, drawn.resolve));
      return state;
    },
  };
}

/** Returns null when only the engine can answer: a conversation has to be made first, or something cannot be read. */
function readState(home: string, project: string | null): AppState | null {
  try {
    using log = new Log(home);
    const conversations = log.conversations();
    const path = project && realPath(project);
    const first =
      lastShown(home, conversations, path) ??
      conversations.find((entry) => !entry.archived && (path === null || entry.project === path));
    if (!first || (path !== null && !existsSync(path))) return null;
    return appState(new SettingsFile(home).state(), conversations, first.id, hasKeychain());
  } catch (error) {
    logSwallowed('reading the first frame', error);
    return null;
  }
}
