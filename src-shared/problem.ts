import type { z } from 'zod';

export const FIXES = ['models', 'delegation', 'project', 'folder', 'integrations', 'search', 'machines'] as const;

/** The program acts on these reasons for which work ends. It never tells them apart by a message's wording. */
export const CODES = ['stopped', 'interrupted', 'debate_time', 'no_such_model', 'declined', 'passed_over'] as const;
export type Code = (typeof CODES)[number];

/** A fault as the user reads it. The message names the cause and the remedy, and the window can lead to `fix`. */
export interface Problem {
  message: string;
  fix?: (typeof FIXES)[number] | undefined;
  code?: Code | undefined;
}

/** An expected failure, whose message is fit to show to the user or to a model as it is. */
export class ProblemError extends Error {
  readonly fix: Problem['fix'];
  readonly code: Problem['code'];

  constructor(message: string, fix?: Problem['fix'], code?: Code) {
    super(message);
    this.fix = fix;
    this.code = code;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function problemOf(error: unknown): Problem {
  return { message: messageOf(error), ...(error instanceof ProblemError && error.fix ? { fix: error.fix } : {}) };
}

/** Returns the `code` of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}

/** Names each wrong field by its path, on one line. */
export function describeIssues(error: z.ZodError): string {
  return error.issues.map(({ path, message }) => (path.length ? `${path.join('.')}: ${message}` : message)).join('; ');
}
