/** Returns the key in capitals. A keyboard with no Latin letters is read by the places of its keys. */
export function keyOf({ key, code }: Pick<KeyboardEvent, 'key' | 'code'>): string {
  const letter = /^[^ -~]$/.test(key) ? /^Key(.)$/.exec(code)?.[1] : undefined;
  return letter ?? key.toUpperCase();
}

/** Whether this is the user's own Enter, and not the one with which an input method ends a word. */
export function isEnter(event: { key: string; nativeEvent: Pick<KeyboardEvent, 'isComposing'> }): boolean {
  return event.key === 'Enter' && !event.nativeEvent.isComposing;
}
