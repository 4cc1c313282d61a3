import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ConversationEntry } from '../../src-shared/conversations';
import { logSwallowed } from '../common/diagnostics';
import { writeWhole } from '../common/write-whole';

function fileIn(home: string): string {
  return join(home, 'last-shown');
}

/** Notes which conversation the window shows. A full disk must not keep it from opening, so a failure is only logged. */
export function saveLastShown(home: string, conversationId: string): void {
  try {
    writeWhole(fileIn(home), conversationId, { fsync: false });
  } catch (error) {
    logSwallowed('noting the open conversation', error);
  }
}

/** Returns the conversation that the window last showed, if it still exists and, given a project, is that project's. */
export function lastShown(
  home: string,
  conversations: readonly ConversationEntry[],
  project: string | null,
): ConversationEntry | undefined {
  const id = existsSync(fileIn(home)) && readFileSync(fileIn(home), 'utf8');
  return conversations.find((entry) => entry.id === id && (project === null || entry.project === project));
}
