import { GitBranch, GitCommitHorizontal } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useEffect, useEffectEvent, useState } from 'react';
import type { CommitChange, CommitPreview } from '../../src-shared/commits';
import { plural } from '../../src-shared/text';
import { act } from '../app/bridge';
import { closeOverlay, useOverlay } from '../app/overlay-store';
import { ProblemNotice } from '../app/problem-notice';
import { useRequest } from '../app/use-request';
import { useTranscript } from '../conversation/conversation-store';
import { Button } from '../ui/button';
import { EmptyState } from '../ui/empty-state';
import { Modal } from '../ui/modal';
import { Notice } from '../ui/notice';
import { useWindowFocus } from '../ui/use-window-focus';
import { CommitCard } from './commit-card';
import { CommitFailureNotice } from './commit-failure';
import { type Failure, forget, keep, makeCommits, useCommits, useWritten, writeMessage } from './commit-store';
import { draftKey, dropDrafting, useDrafts, wantDrafts } from './drafts-store';
import { LeftOutFiles } from './left-out-files';

/** Returns the commits to show: the changes themselves, or one that holds them all. */
function commitsOf(conversationId: string, preview: CommitPreview | undefined, isOneCommit: boolean): CommitChange[] {
  const { changes = [], files = [] } = preview ?? {};
  if (changes.length < 2 || !isOneCommit) return changes;
  return [
    {
      id: conversationId,
      title: `All ${changes.length} changes`,
      files,
      pieces: changes.flatMap(({ pieces }) => pieces),
    },
  ];
}

export function CommitDialog({ conversationId }: { conversationId: string }): ReactNode {
  const { isOneCommit, unticked, underWay, failures, ...store } = useCommits();
  const written = useWritten((all) => all[conversationId]);
  const drafts = useDrafts();
  const [anyway, setAnyway] = useState(false);
  const [isCommitting, failure] = [underWay[conversationId], failures[conversationId]];
  const [includes = [], whole = []] = [store.includes[conversationId], store.whole[conversationId]];
  const asked = { conversationId, includes, whole };
  const setWhole = (paths: string[], isWhole = true): void =>
    keep('whole', conversationId, isWhole ? [...whole, ...paths] : whole.filter((path) => !paths.includes(path)));
  const made = useTranscript(
    ({ items }) => items.filter((item) => item.kind === 'commit' && item.event.type === 'committed').length,
  );
  const [madeBefore, setMadeBefore] = useState(made);
  const entries = useTranscript(({ record }) => record.length);
  const { value: preview, problem, reload } = useRequest('commit.preview', isCommitting ? null : asked, entries);
  useWindowFocus(reload);

  // After a failure, the changes that were committed go at once, without waiting for the next preview.
  const [past, setPast] = useState<{ preview: CommitPreview; done: string[] }>();
  const gone = (past && past.preview === preview && past.done) || [];
  const all = commitsOf(conversationId, preview, isOneCommit).filter(({ id }) => !gone.includes(id));
  const withoutOf = ({ id }: CommitChange): string[] => unticked[id] ?? [];
  const chosen = all.filter((change) => change.files.some(({ path }) => !withoutOf(change).includes(path)));
  const undrafted = (change: CommitChange): string =>
    (change.id === conversationId ? preview?.changes[0]?.title : null) ?? change.title;
  const messageOf = (change: CommitChange): string | undefined =>
    written?.[change.id] ?? drafts.texts[draftKey(change)] ?? (drafts.problem ? undrafted(change) : undefined);
  const selectionOf = (change: CommitChange): { pieces: CommitChange['pieces']; without: string[] } => ({
    pieces: change.pieces,
    without: withoutOf(change),
  });

  const wanted = drafts.problem ? [] : chosen.filter((change) => messageOf(change) === undefined);
  const askForDrafts = useEffectEvent(() => wantDrafts(conversationId, wanted));
  const wantedKeys = wanted.map(draftKey).join('\n');
  useEffect(() => askForDrafts(), [wantedKeys]);
  useEffect(() => () => leave(conversationId), [conversationId]);

  const isUnconfirmed = preview?.landedOn?.isContinued === false && !anyway;
  const isUnwritten = chosen.some((change) => !messageOf(change)?.trim());
  const mayCommit = chosen.length > 0 && !isUnwritten && !isUnconfirmed;
  async function commit(): Promise<void> {
    if (!preview || !mayCommit || isCommitting) return;
    const commits = chosen.map((change) => ({ ...selectionOf(change), message: messageOf(change) ?? '' }));
    setMadeBefore(made);
    const { isDone, done } = await makeCommits({ ...asked, commits, anyway, branch: preview.branch }, chosen);
    setPast({ preview, done });
    if (isDone && useOverlay.getState().overlay?.kind === 'commit') closeOverlay();
  }
  function commitOnKey({ key, metaKey, ctrlKey, repeat }: KeyboardEvent): void {
    if (key === 'Enter' && (metaKey || ctrlKey) && !repeat) void commit();
  }
  function status(): string {
    if (isCommitting && chosen.length < 2) return 'Committing…';
    if (isCommitting) return `Making commit ${Math.min(made - madeBefore + 1, chosen.length)} of ${chosen.length}…`;
    if (wanted.length > 0) return `Drafting ${plural(wanted.length, 'message')}…`;
    if (isUnwritten) return 'Every commit needs a message.';
    const leftOut = preview?.leftOut.length
      ? ` · ${plural(preview.leftOut.length, 'file')} left out, listed at the end`
      : '';
    return all.length > 0 ? plural(chosen.length, 'commit') + leftOut : '';
  }

  return (
    <Modal title="Commit" onClose={closeOverlay} className="w-3xl">
      {preview && all.length > 0 && <Choices preview={preview} disabled={isCommitting} />}
      {/* A new failure starts the list afresh, so that the failure is in view. */}
      <div key={failure?.message} onKeyDown={commitOnKey} className="min-h-0 overflow-y-auto px-5 pt-3 pb-4">
        <fieldset disabled={isCommitting} className="flex min-w-0 flex-col gap-3">
          {failure && (
            <CommitFailureNotice failure={failure} conversationId={conversationId}>
              {whatHolds(failure)}
            </CommitFailureNotice>
          )}
          {problem && problem.message !== failure?.message && <ProblemNotice problem={problem} onRetry={reload} />}
          {!preview && !problem && !isCommitting && <p className="text-muted">Looking at the changes…</p>}
          {preview && <BranchNotice preview={preview} anyway={anyway} onAnyway={setAnyway} />}
          {drafts.problem && all.length > 0 && (
            <Notice tone="warn" actions={<Button onClick={dropDrafting}>Draft again</Button>}>
              No message could be drafted, so the names of the changes stand in. {drafts.problem.message}
            </Notice>
          )}
          {preview && all.length === 0 && (
            <EmptyState
              icon={GitCommitHorizontal}
              title={preview.leftOut.length > 0 ? 'Nothing else to commit' : 'Nothing to commit'}
            >
              The agents' work shows here once it has landed, until it is committed or undone.
            </EmptyState>
          )}
          {all.map((change, at) => (
            <CommitCard
              key={change.id}
              change={change}
              message={messageOf(change)}
              onMessage={(text) => writeMessage(conversationId, change.id, text)}
              unticked={withoutOf(change)}
              whole={whole}
              onWhole={setWhole}
              diffRequest={() => ({
                ...asked,
                commits: all.slice(0, at + 1).map(({ pieces }) => ({ pieces })),
              })}
            />
          ))}
          <LeftOutFiles
            files={preview?.leftOut ?? []}
            onInclude={(paths) => keep('includes', conversationId, [...includes, ...paths])}
            onWhole={setWhole}
          />
        </fieldset>
      </div>
      <div className="flex items-center gap-2 border-t px-5 py-3">
        <p role="status" className="mr-auto truncate text-muted">
          {status()}
        </p>
        {isCommitting ? (
          <Button large onClick={() => act('commit.stop', { conversationId })}>
            Stop
          </Button>
        ) : (
          <Button large autoFocus onClick={closeOverlay}>
            Cancel
          </Button>
        )}
        <Button large variant="primary" busy={isCommitting} disabled={!mayCommit} onClick={commit}>
          Commit
        </Button>
      </div>
    </Modal>
  );
}

/** Closing the dialog ends its drafts. A commit that is under way goes on, and the chat shows how it ends. */
function leave(conversationId: string): void {
  dropDrafting();
  if (useCommits.getState().underWay[conversationId]) return;
  // The user may write more lines before they come back, so they are asked about their own lines afresh.
  for (const part of ['failures', 'whole'] as const) forget(part, [conversationId]);
  void act('commit.stop', { conversationId });
}

function whatHolds({ made, asked }: Failure): string {
  if (made === 0) return asked > 1 ? 'No commit was made.' : '';
  if (made === asked) return '';
  return `${made} of ${asked} commits ${made === 1 ? 'was made, and stands' : 'were made, and stand'}. The rest are below.`;
}

function Choices({
  preview: { branch, changes },
  disabled,
}: {
  preview: CommitPreview;
  disabled?: boolean;
}): ReactNode {
  const isOneCommit = useCommits((state) => state.isOneCommit);
  const choice = (label: string, value: boolean): ReactNode => (
    <label className="flex items-center gap-2">
      <input
        type="radio"
        name="commits"
        disabled={disabled}
        checked={isOneCommit === value}
        onChange={() => useCommits.setState({ isOneCommit: value })}
      />
      {label}
    </label>
  );
  return (
    <div className="flex items-center gap-4 px-5 pt-3">
      {changes.length > 1 ? (
        <div role="radiogroup" aria-label="How to commit" className="flex shrink-0 gap-4">
          {choice('One commit for each change', false)}
          {choice('One commit for all', true)}
        </div>
      ) : (
        <p className="shrink-0 text-muted">Your own lines stay out, unless you add them.</p>
      )}
      <p title={branch ?? undefined} className="ml-auto flex min-w-0 items-center gap-1 text-muted">
        <GitBranch />
        <span className="truncate">{branch ?? 'No branch'}</span>
      </p>
    </div>
  );
}

interface BranchProps {
  preview: CommitPreview;
  anyway: boolean;
  onAnyway: (anyway: boolean) => void;
}

function BranchNotice({ preview: { branch, landedOn, changes }, anyway, onAnyway }: BranchProps): ReactNode {
  const now = branch ?? 'a detached HEAD';
  if (landedOn?.isContinued === false) {
    return (
      <Notice tone="warn">
        The work landed on {landedOn.branch}, and the folder is now on {now}. Switch back to commit it there.
        <label className="mt-1.5 flex items-center gap-2">
          <input type="checkbox" checked={anyway} onChange={({ target }) => onAnyway(target.checked)} />
          Commit it on {now} all the same
        </label>
      </Notice>
    );
  }
  if (branch === null && changes.length > 0)
    return (
      <Notice tone="info">
        HEAD is detached, so the commits will be on no branch. "git switch -c NAME" makes one.
      </Notice>
    );
  return (
    landedOn && (
      <Notice tone="info">
        The work landed on {landedOn.branch}, and will be committed on {now}.
      </Notice>
    )
  );
}
