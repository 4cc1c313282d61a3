import { randomBytes } from 'node:crypto';

/** Returns a name for a draft, which is a file that is written in full and then renamed into place. */
export function draftName(): string {
  return `.muster-${randomBytes(6).toString('hex')}.tmp`;
}

/** Recognises the draft that a process leaves when it is killed while writing. Such a file is nobody's work. */
export function isDraft(path: string): boolean {
  return /(^|\/)\.muster-[0-9a-f]{12}\.tmp$/.test(path);
}
