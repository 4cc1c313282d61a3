const sizes = new WeakMap<object, number>();

/** The bytes of a list as JSON. Its items must never change, because each is measured only once. */
export function jsonSize(items: readonly object[]): number {
  const punctuation = Math.max(2, items.length + 1);
  return items.reduce((sum: number, item) => {
    const size = sizes.get(item) ?? Buffer.byteLength(JSON.stringify(item));
    sizes.set(item, size);
    return sum + size;
  }, punctuation);
}
