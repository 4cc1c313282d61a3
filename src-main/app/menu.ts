import { Menu, type MenuItemConstructorOptions } from 'electron';
import { type ActionId, ACTIONS } from '../../src-shared/actions';

type Item = MenuItemConstructorOptions;

const LINE: Item = { type: 'separator' };
/** The role's own key is the plus sign, which most keyboards type only with Shift. */
const ZOOM_IN_UNSHIFTED: Item = { role: 'zoomIn', accelerator: 'CmdOrCtrl+=', visible: false };

/** A shortcut never fires twice: the system offers a key to the menu only if the page has not taken it. */
export function installMenu(run: (action: ActionId) => void): void {
  const onMac = process.platform === 'darwin';
  const items = (...ids: ActionId[]): Item[] =>
    ids.map((id) => {
      const { label, key, shift } = ACTIONS[id];
      return { id, label, accelerator: key && `CmdOrCtrl+${shift ? 'Shift+' : ''}${key}`, click: () => run(id) };
    });
  const roles = (...names: NonNullable<Item['role']>[]): Item[] => names.map((role) => ({ role }));
  const menu = (label: string, ...groups: Item[][]): Item => ({
    label,
    submenu: groups.flatMap((group, index) => (index ? [LINE, ...group] : group)),
  });

  const file = [items('newChat', 'openFolder'), items('exportMarkdown', 'exportJson')];
  const shared: Item[] = [
    { role: 'editMenu' },
    menu(
      '&View',
      items('palette', 'search', 'agents', 'review'),
      items('panel', 'subagents', 'changes', 'log', 'terminal'),
      [...roles('resetZoom', 'zoomIn', 'zoomOut'), ZOOM_IN_UNSHIFTED],
      roles('togglefullscreen', 'reload', 'toggleDevTools'),
    ),
    menu(
      '&Conversation',
      items('write', 'stop'),
      items('commit', 'push', 'bring'),
      items('previous', 'next'),
      items('rename', 'pin', 'archive', 'delete'),
    ),
    { role: 'windowMenu' },
  ];
  const mac = [
    menu(
      'Muster',
      roles('about'),
      items('settings'),
      roles('services'),
      roles('hide', 'hideOthers', 'unhide'),
      roles('quit'),
    ),
    menu('File', ...file, roles('close')),
    ...shared,
    { role: 'help', submenu: items('doctor', 'showLogs') } satisfies Item,
  ];
  const others = [
    menu('&File', ...file, items('settings'), roles('quit')),
    ...shared,
    menu('&Help', items('doctor', 'showLogs'), roles('about')),
  ];
  Menu.setApplicationMenu(Menu.buildFromTemplate(onMac ? mac : others));
}
