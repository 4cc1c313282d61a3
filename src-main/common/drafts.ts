import { randomBytes } from 'node:crypto';

/** A name for a file that is written in full, and then renamed into place. */
export function draftName(): string {
  return `.muster-${randomBytes(6).toString('hex')}.tmp`;
}

/** A process that is killed while it writes leaves its draft behind, and that is nobody's work. */
export function isDraft(path: string): boolean {
  return /(^|\/)\.muster-[0-9a-f]{12}\.tmp$/.test(path);
}
