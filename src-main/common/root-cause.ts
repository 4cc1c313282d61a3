/** Returns the innermost cause. `fetch` and its like wrap the error that names the cause in one that does not. */
export function rootCause(error: unknown): unknown {
  return error instanceof Error && error.cause ? rootCause(error.cause) : error;
}
