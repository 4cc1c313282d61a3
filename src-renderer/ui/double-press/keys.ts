import { type Aim, aimAt, DOUBLE_MS, isSameAim, swallow } from './aim';

interface Stroke {
  key: string;
  target: EventTarget | null;
  aim: Aim;
  at: number;
}

/**
 * Lets a held or doubled Enter or Space act only on what the first stroke did. By the second, the button may have
 * another meaning, or the focus may have moved to a dialog's button or to a message box that holds a draft.
 */
export function guardDoubleKeys(): void {
  let first: Stroke | null = null;
  let isRepeated = false;

  function hasChanged({ target }: Event): boolean {
    return first !== null && (target !== first.target || !isSameAim(first.aim, aimAt(target)));
  }

  function onKeyDown(event: KeyboardEvent): void {
    const { key, target, repeat, timeStamp } = event;
    // Two strokes are the usual way to open a menu and take its first item.
    const opensMenu = first?.aim.control?.ariaHasPopup === 'menu';
    isRepeated = first?.key === key && (repeat || (timeStamp - first.at < DOUBLE_MS && !opensMenu));
    if (first && isRepeated && hasChanged(event)) {
      first.at = timeStamp;
      return swallow(event);
    }
    const aim = aimAt(target);
    const acts = key === 'Enter' || (key === ' ' && aim.control !== null);
    first = acts && !event.isComposing ? { key, target, aim, at: timeStamp } : null;
  }

  function onKeyUp(event: KeyboardEvent): void {
    if (first?.key !== event.key) return;
    first.at = event.timeStamp;
    // Space presses a button when it is released, and the button can change while it is down.
    if (isRepeated && hasChanged(event)) swallow(event);
  }

  addEventListener('keydown', onKeyDown, true);
  addEventListener('keyup', onKeyUp, true);
  addEventListener('pointerdown', () => (first = null), true);
  // Text that arrives with no key, as by a paste or dictation, also shows that the user has moved on.
  addEventListener('beforeinput', () => (first = null), true);
}
