import { type BrowserWindow, Notification } from 'electron';
import type { Host } from '../commands/host';
import { logSwallowed } from '../common/diagnostics';
import { bringForward } from './window';

/** Shows system notifications: at most one for each conversation, the latest. */
export function notifier(window: BrowserWindow): Host['notify'] {
  // A notification that nothing refers to is collected, and its click is lost.
  const shown = new Map<string, Notification>();
  return (conversationId, wanted) => {
    shown.get(conversationId)?.close();
    shown.delete(conversationId);
    if (!wanted || !Notification.isSupported()) return;
    const { title, line } = wanted;
    // Notification servers on Linux read the body as markup.
    const body = process.platform === 'linux' ? line.replaceAll('<', '‹').replaceAll('>', '›') : line;
    const notification = new Notification({ title, body });
    notification.on('click', () => {
      if (window.isDestroyed()) return;
      wanted.onClick();
      bringForward(window);
    });
    // macOS refuses the notifications of an app that is not signed, such as a run from source.
    notification.on('failed', (_event, why) => logSwallowed('showing a notification', new Error(why)));
    shown.set(conversationId, notification);
    notification.show();
  };
}
