export const EXIT = { ok: 0, failed: 1, usage: 2, interrupted: 130 } as const;

/** Where a command prints, and how it hears that it should stop. */
export interface Console {
  out(text: string): void;
  err(text: string): void;
  signal: AbortSignal;
  /** Aborts when a Stop has taken too long. The process is about to end, so the command must print what it has. */
  overdue: AbortSignal;
}

/** Removes control characters, so that text from a model or a file cannot drive the user's terminal. */
export function printable(text: string): string {
  return text.replaceAll(/[^\P{Cc}\n\t]/gu, '');
}
