import {
  type BrowserWindow,
  clipboard,
  type ContextMenuParams,
  Menu,
  type MenuItemConstructorOptions,
  shell,
} from 'electron';
import { commands } from '../../src-shared/ipc';
import { logFault } from '../common/diagnostics';

type Item = MenuItemConstructorOptions;

export function offerContextMenus(window: BrowserWindow): void {
  window.webContents.on('context-menu', (_event, target) => {
    const spelling = target.dictionarySuggestions.map((word): Item => ({
      label: word,
      click: () => window.webContents.replaceMisspelling(word),
    }));
    const template = [spelling, linkItems(target.linkURL), textItems(target)]
      .filter((group) => group.length > 0)
      .flatMap((group, index): Item[] => (index ? [{ type: 'separator' }, ...group] : group));
    if (template.length === 0) return;
    Menu.buildFromTemplate(template).popup({ window, x: target.x, y: target.y, sourceType: target.menuSourceType });
  });
}

/** A link comes from a model, so it must pass the same check as a click on it. */
function linkItems(url: string): Item[] {
  if (!commands['app.openLink'].schema.safeParse({ url }).success) return [];
  return [
    { label: 'Open link', click: () => void shell.openExternal(url).catch(logFault) },
    { label: 'Copy link address', click: () => void clipboard.writeText(url) },
  ];
}

function textItems({ isEditable, selectionText, editFlags }: ContextMenuParams): Item[] {
  if (!isEditable) return selectionText ? [{ role: 'copy' }] : [];
  return [
    { role: 'undo', enabled: editFlags.canUndo },
    { role: 'redo', enabled: editFlags.canRedo },
    { type: 'separator' },
    { role: 'cut', enabled: editFlags.canCut },
    { role: 'copy', enabled: editFlags.canCopy },
    { role: 'paste', enabled: editFlags.canPaste },
    { role: 'selectAll', enabled: editFlags.canSelectAll },
  ];
}
