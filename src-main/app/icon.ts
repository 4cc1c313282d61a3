import { app, type BrowserWindow, nativeImage } from 'electron';
import iconUrl from '../../build/icons/256x256.png?inline';

/** On Linux a window carries its own icon. Elsewhere the packaged app has one, and only a run from source would show Electron's. */
export function showIcon(window: BrowserWindow): void {
  if (window.isDestroyed() || (app.isPackaged && process.platform !== 'linux')) return;
  (app.dock ?? window).setIcon(nativeImage.createFromDataURL(iconUrl));
}
