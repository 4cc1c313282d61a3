import { once } from 'node:events';
import type { Menu, Notification } from 'electron';
import { type App, expect } from './app.ts';

/** Stands in for what a virtual display lacks: notifications, a window manager and a way to use native menus. */
export async function watchDesktop({ electron, project }: App) {
  const seen = await electron.evaluateHandle((modules) => {
    const [window] = modules.BrowserWindow.getAllWindows();
    const state = { window, focused: true, notifications: [] as Notification[], popup: [] as string[] };
    window.isFocused = () => state.focused;
    modules.Notification.isSupported = () => true;
    modules.Notification.prototype.show = function (this: Notification) {
      state.notifications.push(this);
    };
    modules.Menu.prototype.popup = function (this: Menu) {
      state.popup = this.items.map(({ label }) => label).filter(Boolean);
    };
    return state;
  });
  await expect.poll(() => electron.evaluate((modules) => modules.Menu.getApplicationMenu() !== null)).toBe(true);
  const bounds = () => seen.evaluate(({ window }) => window.getBounds());

  return {
    bounds,
    notifications: () => seen.evaluate((state) => state.notifications.map(({ title, body }) => `${title} | ${body}`)),
    clickNotification: (title: string) =>
      seen.evaluate(
        (state, wanted) => state.notifications.find((shown) => shown.title === wanted)?.emit('click'),
        title,
      ),
    setFocused: (focused: boolean) => seen.evaluate((state, value) => (state.focused = value), focused),
    lastPopup: () => seen.evaluate(({ popup }) => popup),
    chooseFromMenu: (id: string) =>
      electron.evaluate((modules, item) => void modules.Menu.getApplicationMenu()?.getMenuItemById(item)?.click(), id),
    /** Presses Ctrl or ⌘ with a key. Unlike Playwright's key presses, it reaches the menu if the page ignores it. */
    pressShortcut: (key: string) =>
      seen.evaluate(({ window }, keyCode) => {
        const modifier = process.platform === 'darwin' ? 'meta' : 'control';
        for (const type of ['keyDown', 'keyUp'] as const)
          window.webContents.sendInputEvent({ type, keyCode, modifiers: [modifier] });
      }, key),
    saveTo: (path: string) =>
      electron.evaluate(({ dialog }, filePath) => {
        dialog.showSaveDialog = async () => ({ canceled: false, filePath });
      }, path),
    /** Returns the command line that starts this build on another folder. */
    async commandLine(folder: string) {
      const argv = await electron.evaluate(() => [process.execPath, ...process.argv.slice(1)]);
      return argv
        .filter((word) => !/^--(inspect|remote-debugging)/.test(word))
        .map((word) => (word === project ? folder : word));
    },
    async resize(width: number, height: number) {
      await seen.evaluate(({ window }, size) => window.setBounds({ x: 40, y: 60, ...size }), { width, height });
      return bounds();
    },
    /** Closes the window and resolves with the exit code. On macOS the app outlives its window, so it quits. */
    async closeWindow(): Promise<number> {
      const exited = once(electron.process(), 'exit');
      if (process.platform === 'darwin') await electron.close();
      else await seen.evaluate(({ window }) => void setImmediate(() => window.close()));
      return (await exited)[0];
    },
  };
}
