import type { Attachment } from '../../../src-shared/attachments';
import type { Strategy, Upload } from '../../../src-shared/log/events';
import { withoutReplaced } from '../../../src-shared/log/replaced-turns';
import { MAX_MESSAGE_CHARS } from '../../../src-shared/message-limits';
import { ProblemError } from '../../../src-shared/problem';
import { plural } from '../../../src-shared/text';
import { newId } from '../../storage/ids';
import { requireInOrder } from '../branches/fault';
import { requireNoCaller } from '../callers/presence';
import { requireFolder } from '../projects/require-folder';
import { deliverReports } from '../runs/delivery';
import { saveAttachments } from './attachments';
import type { Conversation } from './conversation';
import { titleOf } from './title';

export interface UserMessage {
  text: string;
  /** For a `/command`, the model reads this instead of `text`. */
  expansion?: string;
  /** The images that come with the expansion. */
  promptImages?: readonly Upload[];
  /** The ids of the comments on lines that the message sends. */
  comments?: string[];
  strategy: Strategy;
  /** The members of a council. */
  agents?: readonly string[];
  uploads?: readonly Upload[];
  /** The id of the turn that this message replaces. */
  replaces?: string;
  /** The ids of that turn's attachments that the user has removed. */
  without?: readonly string[];
  /** Whether nobody is there to answer a question during this turn, as on the command line. */
  unattended?: boolean;
}

/** Checks that a message can be answered, and returns the step that logs it as the start of a turn. */
export async function prepareTurn(
  conversation: Conversation,
  message: UserMessage,
  signal: AbortSignal,
): Promise<() => void> {
  const { journal, project, scheduler, main } = conversation;
  const { text, expansion, promptImages = [], strategy, agents, uploads = [], replaces, without = [] } = message;
  if (Math.max(text.length, expansion?.length ?? 0) > MAX_MESSAGE_CHARS) {
    throw new ProblemError(`The message is over ${plural(MAX_MESSAGE_CHARS, 'character')}. Attach it as a file.`);
  }
  requireNoCaller(journal);
  project.requireSettings();
  await requireInOrder(conversation);
  requireFolder(project.dir);
  main.model();
  // The replaced turn is checked before any file is saved, so that a refusal leaves no copy behind.
  const earlier = replaces === undefined ? [] : replacedTurn(conversation, replaces).attachments;
  const carried = earlier.filter(({ id }) => !without.includes(id));
  const removed = earlier.filter(({ id }) => without.includes(id)).map(({ name }) => name);
  if (!text && carried.length + uploads.length === 0) throw new ProblemError('Write something first.');
  const added = await saveAttachments(
    journal,
    project,
    [...uploads, ...promptImages.filter(({ name }) => !removed.includes(name))],
    signal,
  );

  return () => {
    const replaced = replaces === undefined ? null : replacedTurn(conversation, replaces);
    // A prompt that is sent again brings its own images, so the copies from the replaced turn are dropped.
    const kept = carried.filter(({ name }) => !promptImages.some((image) => image.name === name));
    const attachments = [...kept, ...added];
    const title = conversation.info().title || titleOf(text || (attachments[0]?.name ?? ''));
    conversation.unattended = message.unattended ?? false;
    conversation.update({ title, updatedAt: Date.now() });
    // Reports that a Stop or a crash kept back belong before the new message.
    if (!main.busy) deliverReports(journal, scheduler, main);
    conversation.plans.beforeTurn(main.busy || scheduler.busy);
    journal.append({ type: 'turn_started', turnId: newId(), strategy, replaces, agents: agents && [...agents] });
    if (replaced?.changedFiles) {
      const notice =
        'From the app: the user has rewound this conversation. Files were not rewound, and may hold changes that you do not recall.';
      journal.append({ type: 'message', runId: null, origin: 'notice', text: notice });
    }
    journal.append({
      type: 'message',
      runId: null,
      origin: 'user',
      text,
      ...(expansion ? { expansion } : {}),
      ...(message.comments && { comments: message.comments }),
      ...(attachments.length ? { attachments } : {}),
    });
    conversation.approvals.passOver();
  };
}

function replacedTurn(
  { journal, main, scheduler }: Conversation,
  turnId: string,
): { attachments: Attachment[]; changedFiles: boolean } {
  if (main.busy || scheduler.busy)
    throw new ProblemError('Work is under way in this conversation. Stop it before you resend a message.');
  const standing = withoutReplaced(journal.events);
  const from = standing.findIndex((event) => event.type === 'turn_started' && event.turnId === turnId);
  if (from < 0) throw new ProblemError('That message is no longer part of the conversation.');
  const events = standing.slice(from);
  const message = events.find((event) => event.type === 'message' && event.origin === 'user');
  return {
    attachments: (message?.type === 'message' && message.attachments) || [],
    changedFiles: events.some(({ type }) => type === 'project_edited' || type === 'landing_changed'),
  };
}
