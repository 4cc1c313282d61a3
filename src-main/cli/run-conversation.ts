import { type ConversationEntry, dirOf, isBusy } from '../../src-shared/conversations';
import { listSome, plural } from '../../src-shared/text';
import type { Door } from '../commands/door';
import type { RunCommand } from './arguments';
import { type Console, printable } from './console';

/** Finds the conversation that the command goes on in. A branch's own worktree stands for that branch. */
export function earlierOne(
  conversations: readonly ConversationEntry[],
  folder: string,
  command: Pick<RunCommand, 'branch' | 'continue'>,
): ConversationEntry | undefined {
  const inWorktree = conversations.find(({ branch }) => branch?.dir === folder);
  if (command.branch !== undefined) {
    const project = inWorktree?.project ?? folder;
    return conversations.find((entry) => entry.project === project && entry.branch?.name === command.branch);
  }
  const latest = conversations.find((entry) => dirOf(entry) === folder && entry.title && !entry.archived);
  return inWorktree ?? (command.continue ? latest : undefined);
}

/** Starts the branch of a new conversation. If that fails, the conversation goes too, so that nothing has changed. */
async function startBranch(door: Door, conversationId: string, name: string, message: string): Promise<string[]> {
  try {
    const { isNew, copied, leftOut } = await door.call('branch.start', {
      conversationId,
      name,
      message,
      mayExist: true,
    });
    return [
      isNew ? `Made the branch ${name}.` : `Working on the branch ${name}, from its last commit.`,
      copied.length > 0 ? `It has a copy of ${plural(copied.length, 'uncommitted file')} of yours.` : '',
      leftOut.length > 0 ? `Too large to copy: ${listSome(leftOut)}.` : '',
    ].filter(Boolean);
  } catch (error) {
    await door.call('archive.delete', { conversationId });
    throw error;
  }
}

/** Returns the id of the conversation to work in, with its branch, mode and model set, or null after an interrupt. */
export async function conversationFor(
  door: Door,
  command: RunCommand,
  message: string,
  console: Console,
): Promise<string | null> {
  const { cwd, model, branch } = command;
  const folder = await door.call('project.resolve', { path: cwd });
  if (model) await door.call('models.describe', { model });
  const { conversations, settings } = await door.call('app.state', {});
  const earlier = earlierOne(conversations, folder, command);
  const project = conversations.find((entry) => entry.branch?.dir === folder)?.project ?? folder;
  const { id } = earlier ?? (await door.call('conversation.create', { project, fresh: true }));
  try {
    if (branch !== undefined) console.signal.throwIfAborted();
    if (branch !== undefined && !earlier)
      console.err(printable(`${(await startBranch(door, id, branch, message)).join(' ')}\n`));
    else if (earlier?.branch) await reopen(door, id, earlier.branch.name, console);
  } catch (error) {
    if (console.signal.aborted) return null;
    throw error;
  }
  // Rights are never carried over from an earlier command: without the flag, the settings decide.
  const mode = command.mode ?? (earlier?.mode === 'read-only' ? earlier.mode : settings.mode);
  if (!earlier || !isBusy(earlier)) await door.call('conversation.update', { conversationId: id, mode, model });
  return id;
}

/** The command line has no Restore, so it makes a worktree again by itself. One that the user has switched is left alone. */
async function reopen(door: Door, conversationId: string, name: string, console: Console): Promise<void> {
  const fault = await door.call('branch.fault', { conversationId });
  if (!fault || fault.kind === 'switched') return;
  await door.call('branch.restore', { conversationId });
  const how = fault.kind === 'missing' ? ", which had been removed, from the branch's last commit" : '';
  console.err(printable(`Restored the worktree of ${name}${how}.\n`));
}
