import type { ShownLines } from '../../../src-shared/commands/comments';
import type { Comment, Notes } from '../../../src-shared/comments';
import type { SavedComment } from '../../../src-shared/log/comments';
import { ProblemError } from '../../../src-shared/problem';
import type { ProjectFolder } from '../../worktrees/worktrees';
import type { Journal } from '../conversation/journal';
import { authorOf } from './authors';
import { latestReviews, type Located } from './findings';
import { quoteOf } from './lines';

/** Folds the log into the comments that have not been removed, oldest first. */
export function commentsOf({ events }: Journal): Map<string, Comment> {
  const comments = new Map<string, Comment>();
  for (const event of events) {
    if (event.type === 'comment_saved') comments.set(event.comment.id, { ...event.comment, isSent: false });
    else if (event.type === 'comment_removed') comments.delete(event.commentId);
    else if (event.type === 'message')
      for (const comment of event.comments?.flatMap((id) => comments.get(id) ?? []) ?? []) comment.isSent = true;
  }
  return comments;
}

export async function notesOf(journal: Journal, folder: ProjectFolder): Promise<Notes> {
  const { reviews, findings } = await latestReviews(journal, folder);
  const closed = closedFindings(journal);
  return {
    comments: [...commentsOf(journal).values()],
    findings: findings.flatMap(({ finding }) => (closed.has(finding.id) ? [] : finding)),
    reviews,
  };
}

/** Deleting the comment that was made of a finding brings the finding back, unless the comment was sent. */
function closedFindings(journal: Journal): Set<string> {
  const standing = commentsOf(journal);
  const sent = new Set(journal.all('message').flatMap(({ comments = [] }) => comments));
  const taken = journal
    .all('comment_saved')
    .flatMap(({ comment: { id, findingId } }) => ((standing.has(id) || sent.has(id)) && findingId) || []);
  return new Set([...taken, ...journal.all('finding_dismissed').map(({ findingId }) => findingId)]);
}

/** Returns the code on the lines that the user names. Throws if the file has no such lines. */
export async function requireQuote(folder: ProjectFolder, { path, lines }: ShownLines): Promise<string> {
  if (!lines) return '';
  const quote = await quoteOf(folder, lines);
  if (quote === null) throw new ProblemError(`${path} has no line ${lines.end}. Choose lines that the diff shows.`);
  return quote;
}

export async function addComment(
  journal: Journal,
  folder: ProjectFolder,
  given: { commentId: string; changeId: string; on: ShownLines; text: string; to?: string | null },
): Promise<void> {
  const { commentId: id, changeId, on, text } = given;
  const quote = await requireQuote(folder, on);
  const to = given.to === undefined ? await authorOf(journal, folder, on) : given.to;
  save(journal, { id, changeId, path: on.path, lines: on.lines, text, quote, to });
}

export function editComment(journal: Journal, id: string, changes: { text?: string; to?: string | null }): void {
  const { isSent: _isSent, ...comment } = requireComment(journal, id);
  const { text = comment.text, to = comment.to } = changes;
  save(journal, { ...comment, text, to });
}

export function removeComment(journal: Journal, id: string): void {
  if (commentsOf(journal).has(id)) journal.append({ type: 'comment_removed', commentId: id });
}

export async function dismissFinding(journal: Journal, folder: ProjectFolder, findingId: string): Promise<void> {
  await requireFinding(journal, folder, findingId);
  if (!closedFindings(journal).has(findingId)) journal.append({ type: 'finding_dismissed', findingId });
}

/** A finding on lines that no subagent wrote, such as a caller that was forgotten, goes to the author of its change. */
export async function takeFinding(journal: Journal, folder: ProjectFolder, findingId: string): Promise<void> {
  const { finding, change } = await requireFinding(journal, folder, findingId);
  const { changeId, path, lines, text, quote } = finding;
  const author = lines && (await authorOf(journal, folder, { path, lines, work: change.work }));
  if (closedFindings(journal).has(findingId)) return;
  save(journal, { id: findingId, findingId, changeId, path, lines, text, quote, to: author ?? change.runId });
}

function save(journal: Journal, comment: SavedComment): void {
  if (comment.to !== null) journal.run(comment.to);
  if (commentsOf(journal).get(comment.id)?.isSent)
    throw new ProblemError('That comment has been sent, so it cannot be changed. Write another one.');
  journal.append({ type: 'comment_saved', comment });
}

function requireComment(journal: Journal, id: string): Comment {
  const comment = commentsOf(journal).get(id);
  if (!comment) throw new ProblemError('That comment has been deleted. Write it again.');
  return comment;
}

async function requireFinding(journal: Journal, folder: ProjectFolder, id: string): Promise<Located> {
  const found = (await latestReviews(journal, folder)).findings.find(({ finding }) => finding.id === id);
  if (!found) throw new ProblemError('That finding is not part of the latest review, which has taken its place.');
  return found;
}
