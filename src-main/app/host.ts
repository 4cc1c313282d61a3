import { dirname, join } from 'node:path';
import { app, type BrowserWindow, clipboard, dialog, type FileFilter, nativeTheme, shell } from 'electron';
import type { FileKind, Host } from '../commands/host';
import { notifier } from './notifications';
import { printPdf } from './print-pdf';

function filtersFor(kind: FileKind | null): FileFilter[] {
  return kind ? [{ name: kind.name, extensions: [kind.extension] }] : [];
}

export function electronHost(window: BrowserWindow, keychain: Host['keychain']): Host {
  // Since Electron 43, a dialog that is given no folder opens in Downloads every time.
  let lastParent = app.getPath('home');
  return {
    keychain,
    async chooseFolder() {
      const { filePaths } = await dialog.showOpenDialog(window, {
        defaultPath: lastParent,
        properties: ['openDirectory', 'createDirectory'],
      });
      const [folder = null] = filePaths;
      if (folder) lastParent = dirname(folder);
      return folder;
    },
    async chooseFile(kind) {
      const { filePaths } = await dialog.showOpenDialog({ properties: ['openFile'], filters: filtersFor(kind) });
      return filePaths[0] ?? null;
    },
    async chooseSavePath({ name, kind, inDownloads }) {
      const { canceled, filePath } = await dialog.showSaveDialog(window, {
        defaultPath: inDownloads ? join(app.getPath('downloads'), name) : name,
        filters: filtersFor(kind),
        properties: ['createDirectory', 'showOverwriteConfirmation'],
      });
      return canceled ? null : filePath;
    },
    openLink: (url) => shell.openExternal(url),
    async openFile(path) {
      const failure = await shell.openPath(path);
      if (failure) throw new Error(failure);
    },
    reveal: (path) => shell.showItemInFolder(path),
    trash: (path) => shell.trashItem(path),
    copy: (text) => clipboard.writeText(text),
    printPdf,
    setTheme: (theme) => void (nativeTheme.themeSource = theme),
    isFocused: () => !window.isDestroyed() && window.isFocused(),
    notify: notifier(window),
  };
}
