import { type Comment, placeName, type Refusal } from '../../../src-shared/comments';
import { isActive, isUnlanded } from '../../../src-shared/log/runs';
import { ProblemError, problemOf } from '../../../src-shared/problem';
import { plural } from '../../../src-shared/text';
import { prepareTurn } from '../conversation/begin-turn';
import type { Conversation } from '../conversation/conversation';
import type { Journal } from '../conversation/journal';
import { requireBudget } from '../runs/budgets';
import { nameOf } from '../runs/dependencies';
import { commentsOf } from './comments';

/** Sends each agent its unsent comments in one message. An agent that cannot take them does not hold up the others. */
export async function sendComments(conversation: Conversation, signal: AbortSignal): Promise<Refusal[]> {
  const { journal } = conversation;
  const unsent = (): Comment[] => [...commentsOf(journal).values()].filter(({ isSent }) => !isSent);
  const unsentFor = (id: string | null): Comment[] => unsent().filter(({ to }) => to === id);
  const depthOf = (id: string | null): number => (id === null ? 0 : journal.run(id).depth);
  // The main agent's message starts the turn that pays for the rest, and a child works in its parent's worktree.
  const recipients = [...new Set(unsent().map(({ to }) => to))].toSorted((a, b) => depthOf(a) - depthOf(b));
  const refusals: Refusal[] = [];
  for (const to of recipients) {
    signal.throwIfAborted();
    try {
      if (to === null) await sendToMain(conversation, () => unsentFor(null), signal);
      else sendToRun(conversation, to, unsentFor(to));
    } catch (error) {
      if (!(error instanceof ProblemError)) throw error;
      // A run can have its message although one of the runs that wait for it could not be resumed with it.
      if (unsentFor(to).length > 0) refusals.push({ to, problem: problemOf(error) });
      else journal.warn(to, error.message, error.fix);
    }
  }
  return refusals;
}

async function sendToMain(conversation: Conversation, unsent: () => Comment[], signal: AbortSignal): Promise<void> {
  const message = messageWith(conversation.journal, unsent());
  const begin = await prepareTurn(conversation, { ...message, strategy: 'chat' }, signal);
  signal.throwIfAborted();
  // Another call may have sent them meanwhile.
  if (!unsent().some(({ id }) => message.comments.includes(id))) return;
  begin();
  conversation.main.wake();
}

function sendToRun({ journal, project, steering }: Conversation, runId: string, comments: readonly Comment[]): void {
  if (comments.length === 0) return;
  const run = journal.run(runId);
  if (run.sealedFiles) throw new ProblemError('It is sealed, so it cannot change files. Choose another agent.');
  if (run.role || run.reviews || run.group?.kind === 'judge')
    throw new ProblemError('It only reads and advises, so it cannot change files. Choose another agent.');
  if (isActive(run) && run.stopped) throw new ProblemError('It is stopping now. Send them again when it has ended.');
  if (!isActive(run)) requireBudget(journal, project);
  const { text, ...more } = messageWith(journal, comments);
  steering.send(runId, 'user', text, more);
}

/** `text` has only the user's words, for people to read. The agent reads `expansion`. */
function messageWith(
  journal: Journal,
  unordered: readonly Comment[],
): { text: string; expansion: string; comments: string[] } {
  const comments = [...Map.groupBy(unordered, ({ path }) => path).values()].flatMap((ofFile) =>
    ofFile.toSorted((a, b) => (a.lines?.start ?? 0) - (b.lines?.start ?? 0)),
  );
  const opening = `The user has reviewed the changes, and has ${plural(comments.length, 'comment')} for you. Deal with each: change the code, or answer the question, or say why you disagree. The lines are quoted as the user saw them, and may have moved since.`;
  return {
    text: comments.map((comment) => [placeName(comment), comment.text].filter(Boolean).join(': ')).join('\n\n'),
    expansion: [opening, ...comments.map((comment, index) => describe(journal, comment, index + 1))].join('\n\n'),
    comments: comments.map(({ id }) => id),
  };
}

function describe(journal: Journal, comment: Comment, number: number): string {
  const { changeId, quote, text, to, findingId } = comment;
  const shown = journal.runs.get(changeId);
  return [
    `## ${number}. ${placeName(comment) || 'The change as a whole'}`,
    shown &&
      shown.id !== to &&
      isUnlanded(shown) &&
      `This is from the change of run ${nameOf(shown)}, which has not landed, so your copy may differ.`,
    quote,
    `${findingId ? "A reviewer's finding, which the user passes on" : 'Comment'}: ${text}`,
  ]
    .filter(Boolean)
    .join('\n');
}
