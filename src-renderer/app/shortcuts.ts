import { useEffect } from 'react';
import { ACTION_IDS, type ActionId, ACTIONS } from '../../src-shared/actions';
import { keyOf } from '../ui/keys';
import { runAction } from './actions';

const onMac = (): boolean => navigator.userAgent.includes('Macintosh');

export function actionOfKey(event: KeyboardEvent): ActionId | undefined {
  if (event.altKey || event.metaKey !== onMac() || event.ctrlKey === onMac()) return undefined;
  const pressed = keyOf(event);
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

export function useShortcuts(): void {
  useEffect(() => {
    const onKeyDown = (event: KeyboardEvent): void => {
      const action = actionOfKey(event);
      // An editor may have its own use for the key.
      if (!action || event.defaultPrevented) return;
      // Preventing the default also keeps the key from the application menu, which has the same shortcut.
      event.preventDefault();
      if (!event.repeat) runAction(action);
    };
    window.addEventListener('keydown', onKeyDown);
    return () => window.removeEventListener('keydown', onKeyDown);
  }, []);
}
