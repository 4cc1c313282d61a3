/** A second press within this time counts as a double press. It is the usual setting of macOS and Windows. */
export const DOUBLE_MS = 500;

const CONTROL = `button, summary, label, select, a[href], input:is([type=checkbox], [type=radio]),
  [role=button], [role=tab], [role=option], [role^=menuitem], [role=switch], [role=checkbox], [role=radio]`;
/** Pressing one of these controls means the same both times, even if its words have changed in between. */
const REPEATABLE = 'summary, [aria-expanded], [aria-pressed], [aria-checked], [aria-selected], [data-repeatable]';

/** The control that a press would act on, and the words that say what the control does. */
export interface Aim {
  /** The control is null for plain text, a text field or empty space. */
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

/** Keeps an event from reaching the page. Call it from a capturing listener on the window. */
export function swallow(event: Event): void {
  event.preventDefault();
  event.stopPropagation();
}
