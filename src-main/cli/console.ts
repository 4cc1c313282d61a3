export const EXIT = { ok: 0, failed: 1, usage: 2, interrupted: 130 } as const;

/** Where a command prints, and how it hears that it should stop. */
export interface Console {
  out(text: string): void;
  err(text: string): void;
  signal: AbortSignal;
  /** Aborts when a Stop has taken so long that the command must say what it has, because the process is about to end. */
  overdue: AbortSignal;
}

/** Text from a model or a file must not be able to drive the user's terminal. */
export function printable(text: string): string {
  return text.replaceAll(/[^\P{Cc}\n\t]/gu, '');
}
