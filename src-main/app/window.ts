import { join } from 'node:path';
import { app, BrowserWindow, nativeTheme, screen, session } from 'electron';
import { logFault, logSwallowed } from '../common/diagnostics';
import { BUILD_DIR } from './build-dir';
import { ORIGIN, servePageFiles } from './page-files';
import { fitBounds, LEAST_SIZE } from './window-bounds';
import { keepWindowState, readWindowState } from './window-state';

export function createWindow(): BrowserWindow {
  confineSession();
  servePageFiles();
  const { bounds, maximized, theme } = readWindowState();
  nativeTheme.themeSource = theme;
  const screens = screen.getAllDisplays().map(({ workArea }) => workArea);
  const window = new BrowserWindow({
    ...fitBounds(bounds, screen.getPrimaryDisplay().workArea, screens),
    minWidth: LEAST_SIZE.width,
    minHeight: LEAST_SIZE.height,
    title: 'Muster',
    autoHideMenuBar: true,
    backgroundColor: nativeTheme.shouldUseDarkColors ? '#18191c' : '#ffffff',
    webPreferences: {
      preload: join(BUILD_DIR, 'preload', 'index.cjs'),
      sandbox: true,
      contextIsolation: true,
      nodeIntegration: false,
      // On other systems the spell checker would download a dictionary.
      spellcheck: process.platform === 'darwin',
    },
  });
  const { webContents } = window;
  webContents.setWindowOpenHandler(() => ({ action: 'deny' }));
  webContents.on('will-navigate', (event) => {
    if (event.url !== webContents.getURL()) event.preventDefault();
  });
  webContents.on('render-process-gone', (_event, { reason, exitCode }) => {
    logSwallowed(`the page's process ended (${reason})`, Object.assign(new Error(), { exitCode }));
    // The engine is in this process, so a page that has crashed loses nothing by loading again.
    if (reason === 'crashed' || reason === 'oom') webContents.reload();
  });
  // A quit during the start breaks the loading off, which is no fault.
  void window.loadURL(`${ORIGIN}/index.html`).catch((error: unknown) => window.isDestroyed() || logFault(error));
  if (maximized) window.maximize();
  keepWindowState(window);
  if (process.platform === 'darwin') hideOnClose(window);
  return window;
}

export function bringForward(window: BrowserWindow): void {
  if (window.isDestroyed()) return;
  if (window.isMinimized()) window.restore();
  window.show();
  window.focus();
}

/** On macOS an app outlives its window, so closing only hides it. Work goes on until Quit. */
function hideOnClose(window: BrowserWindow): void {
  let isQuitting = false;
  app.on('before-quit', () => (isQuitting = true));
  window.on('close', (event) => {
    // Until the engine is up, a quit works by closing the window.
    if (isQuitting) return;
    event.preventDefault();
    if (!window.isFullScreen()) return window.hide();
    // A window that is hidden in full screen would leave a black desktop behind.
    window.once('leave-full-screen', () => window.hide());
    window.setFullScreen(false);
  });
}

function confineSession(): void {
  const { defaultSession } = session;
  defaultSession.setPermissionRequestHandler((_contents, permission, decide) =>
    decide(permission === 'clipboard-sanitized-write'),
  );
  if (process.platform !== 'darwin') defaultSession.setSpellCheckerLanguages([]);
}
