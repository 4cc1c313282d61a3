/**
 * Pass this as `onCloseAutoFocus` to leave the focus in a text field. An overlay hands the focus back a moment after
 * it has closed, and by then the user may be typing somewhere else.
 */
export function keepTyping(event: Event): void {
  if (document.activeElement?.matches('input, textarea')) event.preventDefault();
}
