import { useEffect } from 'react';
import { runAction } from './actions';
import { actionOfKey } from './shortcuts';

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
