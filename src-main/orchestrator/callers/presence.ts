import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ProblemError } from '../../../src-shared/problem';
import { tryLock } from '../../storage/file-lock';
import type { Journal } from '../conversation/journal';

type Place = Pick<Journal, 'home' | 'conversationId'>;

/** A caller's process holds the lock `presence` while the caller is connected, and takes commands from `requests`. */
export function callerPaths({ home, conversationId }: Place): { presence: string; requests: string } {
  const presence = join(home, 'locks', `caller-${conversationId}`);
  return { presence, requests: `${presence}-requests` };
}

function isHeld(path: string): boolean {
  if (!existsSync(path)) return false;
  using lock = tryLock(path);
  return lock === null;
}

/** Returns the name of the MCP client that has this conversation now, in whichever process, or null if none has. */
export function callerOf(journal: Journal): string | null {
  const caller = journal.all('turn_started').at(-1)?.caller;
  return caller !== undefined && isHeld(callerPaths(journal).presence) ? caller : null;
}

/** Throws while a caller has the conversation, because the main agent would take the reports that the caller waits for. */
export function requireNoCaller(journal: Journal): void {
  const caller = callerOf(journal);
  if (caller === null) return;
  throw new ProblemError(
    `${caller} leads this conversation through muster mcp. Write to it there, or start a new chat. You can write here once it has closed.`,
  );
}

/** Says why the conversation's lock cannot be had. */
export function describeBusy(journal: Journal): string {
  const caller = callerOf(journal);
  return caller === null
    ? 'Another Muster process is at work in this conversation. Wait for it, or stop it there.'
    : `Subagents of ${caller} are at work in this conversation. Wait for them, or press Stop in the chat, and then try again.`;
}
