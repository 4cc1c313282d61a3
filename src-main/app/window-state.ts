import { app, type BrowserWindow, nativeTheme } from 'electron';
import Store from 'electron-store';
import { logSwallowed } from '../common/diagnostics';
import type { Bounds } from './window-bounds';

const SAVE_AFTER_MS = 500;
const THEMES = ['system', 'light', 'dark'] as const;

interface WindowState {
  bounds: Bounds | null;
  maximized: boolean;
  /** This copies the setting, because the window is painted before the settings are read. */
  theme: (typeof THEMES)[number];
}

/** Opens `window.json` in the profile's folder. */
function openStore(): Store {
  return new Store({ name: 'window', clearInvalidConfig: true, serialize: (state) => JSON.stringify(state) });
}

/** Returns the default state if the file is missing or damaged. */
export function readWindowState(): WindowState {
  try {
    const { x, y, width, height, maximized, theme } = openStore().store;
    return {
      bounds: [x, y, width, height].every(Number.isInteger) ? ({ x, y, width, height } as Bounds) : null,
      maximized: maximized === true,
      theme: THEMES.find((name) => name === theme) ?? 'system',
    };
  } catch (error) {
    logSwallowed("reading the window's state", error);
    return { bounds: null, maximized: false, theme: 'system' };
  }
}

export function keepWindowState(window: BrowserWindow): void {
  let timer: NodeJS.Timeout | undefined;
  let maximized = window.isMaximized();
  const save = (): void => {
    clearTimeout(timer);
    if (window.isDestroyed()) return;
    // A minimised window does not say whether it will come back maximised.
    if (!window.isMinimized()) maximized = window.isMaximized();
    const state = { ...window.getNormalBounds(), maximized, theme: nativeTheme.themeSource };
    try {
      openStore().store = state;
    } catch (error) {
      logSwallowed("saving the window's state", error);
    }
  };
  const saveSoon = (): void => {
    clearTimeout(timer);
    timer = setTimeout(save, SAVE_AFTER_MS);
  };
  window.on('resize', saveSoon).on('move', saveSoon).on('maximize', saveSoon).on('unmaximize', saveSoon);
  window.on('close', save);
  app.on('before-quit', save);
}
