import { app, type BrowserWindow, nativeImage } from 'electron';
import iconUrl from '../../build/icons/256x256.png?inline';
import { type Door, openDoor } from '../commands/door';
import { logFault } from '../common/diagnostics';
import { offerContextMenus } from './context-menu';
import { electronHost } from './host';
import { push } from './ipc';
import { installMenu } from './menu';
import { startEngine } from './start-engine';
import { bringForward } from './window';

/** Starts the engine, and ties it to the window. `project` is the folder that the launch named. */
export async function startDesktop(home: string, window: BrowserWindow, project: string | null): Promise<Door> {
  const { engine, keychain } = await startEngine(home);
  const door = openDoor(engine, electronHost(window, keychain));
  door.subscribe((message) => push(window, message));
  door.startBackgroundWork();

  installMenu((action) => {
    // The logs are wanted most when the page does not work, so this action does not go through the page.
    if (action === 'showLogs') return void door.call('app.showLogs', {}).catch(logFault);
    bringForward(window);
    push(window, { type: 'action', action });
  });
  offerContextMenus(window);
  showIcon(window);

  let closing: Promise<void> | undefined;
  app.on('before-quit', (event) => {
    event.preventDefault();
    closing ??= Promise.resolve(door[Symbol.asyncDispose]())
      .catch(logFault)
      .then(() => app.exit(0));
  });
  // Windows ends its session without a quit. Work that is not saved by then is recovered at the next start.
  window.on('query-session-end', () => app.quit());
  if (project !== null) await door.call('app.showProject', { project });
  return door;
}

/** Sets the icon where the package does not supply it: on Linux, and in a run from source on any system. */
function showIcon(window: BrowserWindow): void {
  if (window.isDestroyed() || (app.isPackaged && process.platform !== 'linux')) return;
  (app.dock ?? window).setIcon(nativeImage.createFromDataURL(iconUrl));
}
