import type { Terminal } from '@xterm/xterm';
import { act } from '../app/bridge';
import { actionOfKey } from '../app/shortcuts';
import { keyOf } from '../ui/keys';

/** Returns what a key does to the clipboard. On macOS the Command key does both, through the menu. */
function clipboardUse(event: KeyboardEvent, terminal: Terminal): 'copy' | 'paste' | null {
  const { ctrlKey, shiftKey, altKey, metaKey } = event;
  const key = keyOf(event);
  if (!ctrlKey || altKey || metaKey || navigator.userAgent.includes('Macintosh')) return null;
  // Terminals on Windows also take these keys without Shift. Elsewhere, programs have their own uses for them.
  const isOnWindows = navigator.userAgent.includes('Windows');
  if (key === 'V' && (shiftKey || isOnWindows)) return 'paste';
  return key === 'C' && (shiftKey || (isOnWindows && terminal.hasSelection())) ? 'copy' : null;
}

/** The key that hides the terminal is the way out of it, and no program uses the Command key. */
function isForWindow(event: KeyboardEvent): boolean {
  return event.metaKey || actionOfKey(event) === 'terminal';
}

/** Gives the terminal every key but those of the clipboard and `isForWindow`, until the signal aborts. */
export function takeKeys(terminal: Terminal, box: HTMLElement, signal: AbortSignal): void {
  let isKeyDown = false;
  terminal.attachCustomKeyEventHandler((event) => {
    isKeyDown = event.type !== 'keyup';
    const use = clipboardUse(event, terminal);
    if (use === 'copy' && event.type === 'keydown' && terminal.hasSelection()) {
      void act('app.copy', { text: terminal.getSelection() });
      terminal.clearSelection();
    }
    return use === null && !isForWindow(event);
  });
  const keepFromWindow = (event: KeyboardEvent): void => {
    if (isForWindow(event)) return;
    event.stopPropagation();
    // The application's menu gets any key whose default is left. AltGr counts as Ctrl with Alt, and types a character.
    if (event.ctrlKey && !event.altKey && clipboardUse(event, terminal) !== 'paste') event.preventDefault();
  };
  box.addEventListener('keydown', keepFromWindow, { signal });
  // While it serves screen readers, xterm.js ignores text that comes with no key, as from dictation or an emoji picker.
  const typeKeyless = ({ inputType, data }: InputEvent): void => {
    if (inputType === 'insertText' && data && !isKeyDown) terminal.input(data);
  };
  box.addEventListener('beforeinput', typeKeyless, { signal });
}
