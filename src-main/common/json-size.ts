/** Returns the size in bytes of a list as JSON. */
export function jsonSize(items: readonly object[]): number {
  return Buffer.byteLength(JSON.stringify(items));
}
