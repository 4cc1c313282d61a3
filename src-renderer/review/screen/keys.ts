import { useEffect, useEffectEvent } from 'react';
import { keyOf } from '../../ui/keys';

/** Each key, by what it does. A key that starts with `Shift+` is told from the same key without. */
export const KEYS = {
  Move: {
    nextFile: ['J', 'Next file'],
    previousFile: ['K', 'Previous file'],
    nextChange: ['Shift+J', 'Next change'],
    previousChange: ['Shift+K', 'Previous change'],
    nextHunk: ['N', 'Next hunk'],
    previousHunk: ['P', 'Previous hunk'],
    nextLine: ['↓', 'Next line'],
    previousLine: ['↑', 'Previous line'],
    filter: ['/', 'Filter the files'],
    find: ['F', 'Find in this change'],
  },
  Read: {
    viewed: ['V', 'Mark the file viewed, and go on'],
    allViewed: ['Shift+V', 'The same for the whole change'],
    fold: ['O', 'Fold or unfold the file'],
    context: ['E', 'Show more lines around the hunks'],
    wholeFile: ['Shift+E', 'Show the whole file'],
    split: ['U', 'Unified or side by side'],
    since: ['H', 'Since your last look, or whole'],
    details: ['I', 'Show or hide the summary'],
    list: ['B', 'Show or hide the list'],
    scope: ['W', 'Choose what to review'],
    help: ['?', 'Show these keys'],
  },
  Decide: {
    extendDown: ['Shift+↓', 'Select lines downward'],
    extendUp: ['Shift+↑', 'Select lines upward'],
    comment: ['C', 'Comment on the selected lines'],
    comments: ['Shift+C', 'List the comments, to send them'],
    agentReview: ['A', 'Review the change with an agent'],
    selectFile: ['X', 'Select the file to land'],
    selectAll: ['Shift+X', 'Select all listed files to land'],
    selectHunk: ['S', 'Select the hunk to land'],
    land: ['Shift+L', 'Land the change'],
    discard: ['Shift+D', 'Discard the change'],
    undo: ['Shift+U', 'Undo the change'],
  },
} as const;

type Groups = typeof KEYS;
type KeyAction = { [Group in keyof Groups]: keyof Groups[Group] }[keyof Groups];

const ACTION_OF_KEY = new Map(
  Object.values(KEYS).flatMap((group) => Object.entries(group).map(([action, [key]]) => [key, action as KeyAction])),
);
const ARROWS: Record<string, string> = { ArrowDown: '↓', ArrowUp: '↑' };
/** A held key must not go on to mark, land or toggle whatever comes next. */
const REPEATING = /^(next|previous|extend)/;

export const SCREEN_ID = 'review-screen';

/** Whether a key is meant for the review, and not for a dialog, a menu or a terminal. A removed button leaves the focus on the body. */
export function isForScreen(event: KeyboardEvent): boolean {
  const { target } = event;
  if (event.defaultPrevented || event.isComposing || !(target instanceof Element)) return false;
  return target === document.body || target.closest('[role=dialog], [role=menu]')?.id === SCREEN_ID;
}

export function isTyping(event: Event): boolean {
  const [target] = event.composedPath();
  return target instanceof Element && target.matches('textarea, select, input:not([type=checkbox])');
}

let pausedUntil = 0;

/** Call this when a box is about to take the focus, so that what is typed ahead cannot land or discard anything. */
export function pauseKeys(): void {
  pausedUntil = performance.now() + 2000;
  document.addEventListener('focusin', () => (pausedUntil = 0), { once: true });
}

function actionOf(event: KeyboardEvent): KeyAction | undefined {
  if (performance.now() < pausedUntil) return undefined;
  if (event.ctrlKey || event.metaKey || event.altKey || !isForScreen(event) || isTyping(event)) return undefined;
  const key = ARROWS[event.key] ?? keyOf(event);
  // Layouts differ in which punctuation needs Shift.
  return ACTION_OF_KEY.get(event.shiftKey && /[A-Z↓↑]/.test(key) ? `Shift+${key}` : key);
}

export function useKeys(handlers: Partial<Record<KeyAction, () => unknown>>): void {
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    const action = actionOf(event);
    const handler = action && handlers[action];
    if (!handler) return;
    event.preventDefault();
    if (!event.repeat || REPEATING.test(action)) handler();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent): void => onKeyDown(event);
    document.addEventListener('keydown', listener);
    return () => document.removeEventListener('keydown', listener);
  }, []);
}

export const DIFFS_ID = 'review-diffs';

/** Puts the focus where Space and Page Down scroll the diffs. */
export function focusDiffs(): void {
  (document.getElementById(DIFFS_ID) ?? document.getElementById(SCREEN_ID))?.focus({ preventScroll: true });
}
