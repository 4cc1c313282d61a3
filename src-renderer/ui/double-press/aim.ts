/** How long after one press the next counts as its double. It is the usual setting of macOS and Windows. */
export const DOUBLE_MS = 500;

const CONTROL = `button, summary, label, select, a[href], input:is([type=checkbox], [type=radio]),
  [role=button], [role=tab], [role=option], [role^=menuitem], [role=switch], [role=checkbox], [role=radio]`;
/** Pressing one of these twice means the same both times, however its words have changed. */
const REPEATABLE = 'summary, [aria-expanded], [aria-pressed], [aria-checked], [aria-selected], [data-repeatable]';

/** What a press would act on, and what that says it does. */
export interface Aim {
  /** Null for plain text, a text field or empty space. */
  control: Element | null;
  meaning: string;
}

/**
 * React reuses a button's node, so its meaning is taken from its words and from the names of the groups around it. A
 * button whose words do not show what it acts on says so in `data-acts-on`.
 */
export function aimAt(target: EventTarget | null | undefined): Aim {
  const control = target instanceof Element ? target.closest(CONTROL) : null;
  if (!control || control.matches(REPEATABLE)) return { control, meaning: '' };
  const words = [control.textContent, control.getAttribute('data-acts-on')];
  for (let each: Element | null = control; each; each = each.parentElement) words.push(each.ariaLabel ?? '');
  return { control, meaning: words.join('\n') };
}

export function isSameAim(a: Aim, b: Aim): boolean {
  return a.control === b.control && a.meaning === b.meaning;
}

/** Keeps an event from the page, when called as it passes the window on its way down. */
export function swallow(event: Event): void {
  event.preventDefault();
  event.stopPropagation();
}
