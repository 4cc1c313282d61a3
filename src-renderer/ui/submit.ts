import type { KeyboardEvent, SyntheticEvent } from 'react';

/** Returns an `onSubmit` handler that calls `submit`, and keeps the browser from loading a page. */
export function handleSubmit(submit: () => unknown): (event: SyntheticEvent) => void {
  return (event) => {
    event.preventDefault();
    submit();
  };
}

/** Submits the form on Enter. Shift+Enter still makes a new line, and an input method's Enter is left alone. */
export function submitOnEnter(event: KeyboardEvent<HTMLTextAreaElement>): void {
  if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing) return;
  event.preventDefault();
  // A held Enter that has just taken a suggestion must not send the message too.
  if (!event.repeat) event.currentTarget.form?.requestSubmit();
}
