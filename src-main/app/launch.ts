import { Socket } from 'node:net';
import { resolve } from 'node:path';
import { app } from 'electron';
import { serveCommands } from './ipc';
import { registerScheme } from './page-files';
import { bringForward, createWindow } from './window';

/** Opens the window first, so that the page starts in its own process while this one loads the rest. */
export async function launchWindow(home: string): Promise<void> {
  const project = projectArgument();
  if (!app.requestSingleInstanceLock({ folder: project })) return app.exit(0);
  registerScheme();
  quitWhenLauncherAsks();
  // Windows shows no notification from an app that has no id. This id is the packaged app's.
  if (process.platform === 'win32') app.setAppUserModelId(app.isPackaged ? 'app.muster.desktop' : process.execPath);

  const opened = app.whenReady().then(createWindow);
  const starting = opened.then(async (window) =>
    (await import('./first-frame')).startAfterFirstFrame(home, window, project),
  );
  const started = starting.then(({ door }) => door);
  const showProject = (path: unknown): void => {
    void opened.then(bringForward);
    if (typeof path === 'string') void started.then((door) => door.call('app.showProject', { project: path }));
  };
  app.on('second-instance', (_event, _argv, _cwd, data) => showProject((data as { folder?: unknown } | null)?.folder));
  // macOS sends these two events when a folder is dropped on the Dock's icon, and when the icon is clicked.
  app.on('open-file', (event, path) => {
    event.preventDefault();
    showProject(path);
  });
  app.on('activate', () => showProject(null));
  app.on('window-all-closed', () => app.quit());

  const window = await opened;
  serveCommands(window, async (name, request) => {
    const early = name === 'app.state' && (await starting).earlyState();
    return early || (await started).call(name, request);
  });
  // Closing the window before the engine is up makes the start fail, and that is not worth reporting.
  await started.catch((error: unknown) => {
    if (!window.isDestroyed()) throw error;
  });
}

/** The launcher asks for a quit with a line, because Windows has no signal that lets a process finish. */
function quitWhenLauncherAsks(): void {
  if (process.env['MUSTER_LAUNCHED'] === undefined) return;
  delete process.env['MUSTER_LAUNCHED'];
  new Socket({ fd: 0, writable: false }).on('data', () => app.quit()).on('error', () => {});
}

/** Returns the folder that the launch named. In a run from source, the first plain argument is the app itself. */
function projectArgument(): string | null {
  const folder = process.argv.slice(1).filter((argument) => !argument.startsWith('-'))[app.isPackaged ? 0 : 1];
  return folder ? resolve(folder) : null;
}
