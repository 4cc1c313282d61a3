import { app, type BrowserWindow, nativeImage } from 'electron';
import iconUrl from '../../build/icons/256x256.png?inline';

/** Sets the icon where the package does not supply it: on Linux, and in a run from source on any system. */
export function showIcon(window: BrowserWindow): void {
  if (window.isDestroyed() || (app.isPackaged && process.platform !== 'linux')) return;
  (app.dock ?? window).setIcon(nativeImage.createFromDataURL(iconUrl));
}
