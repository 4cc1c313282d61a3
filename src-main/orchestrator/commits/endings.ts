import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { shortId } from '../../../src-shared/commits';
import type { Attempt, Commit, CommitFailure } from '../../../src-shared/log/commits';
import type { EventBody } from '../../../src-shared/log/events';
import { type Entry, pathsOf } from '../../../src-shared/log/record';
import { listSome } from '../../../src-shared/text';
import { newId } from '../../storage/ids';
import type { Ending } from '../../worktrees/committing/committer';
import { removeAll } from '../../worktrees/files';
import type { Journal } from '../conversation/journal';
import { replacedFolder } from '../landings/undo/undo-receipt';
import { asUser } from '../projects/as-user';
import type { Uses } from './preview';

const PATHS_NAMED = 20;
export const INDEX_BEHIND =
  "The commit was made, but git's index was locked, so git status shows its changes reversed. Once the other git command has ended, open Commit again to put that right.";

/** This folder is there for as long as a commit of the conversation's is not settled. */
export function scratchOf({ home, conversationId }: Pick<Journal, 'home' | 'conversationId'>): string {
  return join(home, 'commits', conversationId);
}

export function hasUnsettledCommit(journal: Journal): boolean {
  return existsSync(scratchOf(journal));
}

function eventsOfCommit(commit: Commit): EventBody[] {
  const { branch, subject, paths } = commit;
  const text = `From the app: the user has committed the work on ${listSome(paths, PATHS_NAMED)} as ${shortId(commit.commit)} on ${branch ?? 'a detached HEAD'}: ${subject}`;
  return [
    { type: 'committed', ...commit },
    { type: 'message', runId: null, origin: 'notice', topic: 'committed', text },
  ];
}

/** Copies out the files that a hook had changed when it was cut off, because it may have put the user's lines aside. */
async function keepCopies({ journal, project }: Uses, { written }: Ending): Promise<string> {
  const paths = written ? pathsOf(await project.folder().files(written)) : [];
  if (!written || paths.length === 0) return '';
  const dir = join(replacedFolder(journal.home, journal.conversationId), newId());
  await project.folder().copyOut(written.base, paths, dir);
  return ` A hook was cut off, and ${listSome(paths)} changed while it ran. The files as they were are kept in ${dir}.`;
}

/** Makes an entry of what a failing hook rewrote. Without it, the next try would lack the fixes and fail the same way. */
async function entryOfHook(
  { journal, project }: Uses,
  { pieces }: Attempt,
  { written, rewritten }: Ending,
): Promise<Entry | null> {
  const own = new Set(rewritten?.paths);
  if (!written || own.size === 0) return null;
  const folder = project.folder();
  const files = (await folder.files(written)).filter(({ path }) => own.has(path));
  const turnId = journal.record.find(({ id }) => id === pieces.at(-1)?.id)?.turnId ?? journal.spending.turnId;
  const [command, unproven, branch] = ['git commit', rewritten?.unproven, await folder.head()];
  return {
    id: newId(),
    kind: 'edit',
    turnId,
    runId: null,
    change: written,
    files,
    inProject: true,
    command,
    unproven,
    branch,
  };
}

/** Logs how a commit ended, and returns its failure as the user reads it. */
export async function logEnding(uses: Uses, attempt: Attempt, ending: Ending): Promise<CommitFailure | null> {
  const { journal } = uses;
  const { commit, failure } = ending;
  if (commit) journal.appendAll(eventsOfCommit(commit));
  if (commit || !failure) return failure;
  const isCutOff = failure.cause === 'stopped' || failure.cause === 'interrupted';
  const entry = isCutOff ? null : await entryOfHook(uses, attempt, ending);
  const rewrote = entry
    ? ` The hook rewrote ${listSome(pathsOf(entry.files))}, which the next try takes into account.`
    : '';
  const told = { ...failure, message: failure.message + (isCutOff ? await keepCopies(uses, ending) : rewrote) };
  journal.appendAll([
    ...(entry ? [{ type: 'applied', entries: [entry] } satisfies EventBody] : []),
    { type: 'commit_failed', ...told, subject: attempt.subject, hookEntryId: entry?.id },
  ]);
  return told;
}

/** Settles a commit that a crash or a locked index left half done. The caller holds the conversation, and no commit is under way. */
export async function settleCommit(uses: Uses): Promise<void> {
  const { journal, project } = uses;
  const scratch = scratchOf(journal);
  if (!hasUnsettledCommit(journal)) return;
  const attempt = journal.all('commit_started').at(-1);
  const isLogged = journal.events.some(
    ({ type, seq }) => seq > (attempt?.seq ?? 0) && (type === 'committed' || type === 'commit_failed'),
  );
  const ending = attempt && (await project.folder().commits.settle(attempt, { asUser, scratch }));
  if (attempt && ending && !isLogged) await logEnding(uses, attempt, ending);
  if (!ending?.isIndexBehind) await removeAll(scratch);
}
