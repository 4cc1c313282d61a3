import { ACTION_IDS, type ActionId, ACTIONS } from '../../src-shared/actions';

const onMac = (): boolean => navigator.userAgent.includes('Macintosh');

export function actionOfKey(event: KeyboardEvent): ActionId | undefined {
  if (event.altKey || event.metaKey !== onMac() || event.ctrlKey === onMac()) return undefined;
  const pressed = event.key.toUpperCase();
  return ACTION_IDS.find((id) => {
    const { key, shift = false } = ACTIONS[id];
    // Some keyboard layouts need Shift for a digit or a punctuation mark, so Shift is compared only for letters.
    return key === pressed && (shift === event.shiftKey || !/[A-Z]/.test(key));
  });
}

/** Returns an action's shortcut in the notation of the user's system. */
export function describeShortcut(id: ActionId): string | undefined {
  const { key, shift } = ACTIONS[id];
  if (!key) return undefined;
  return onMac() ? `${shift ? '⇧' : ''}⌘${key}` : `Ctrl+${shift ? 'Shift+' : ''}${key}`;
}
