import { GitCommitHorizontal } from 'lucide-react';
import type { ReactNode } from 'react';
import { shortId } from '../../src-shared/commits';
import type { EventOf } from '../../src-shared/log/events';
import { listSome, plural } from '../../src-shared/text';
import { here } from '../app/app-store';
import { useTranscript } from '../conversation/conversation-store';
import { Fold } from '../ui/fold';
import { Output } from '../ui/output';
import { CommitFailureNotice } from './commit-failure';

/** Shows in the chat that a commit was made, or that it was not. */
export function CommitMark({ event }: { event: EventOf<'committed' | 'commit_failed'> }): ReactNode {
  if (event.type === 'commit_failed') return <FailureMark event={event} />;
  const { seq, commit, branch, subject, paths, changedByHook } = event;
  const summary = (
    <>
      <GitCommitHorizontal />
      <span className="shrink-0">
        Committed <code className="text-xs">{shortId(commit)}</code>
      </span>{' '}
      <span title={subject} className="truncate text-ink">
        {subject}
      </span>{' '}
      <span className="ml-auto shrink-0 pl-2 text-xs">
        {plural(paths.length, 'file')}
        {changedByHook && `, ${changedByHook.length} changed by a hook`}
      </span>
    </>
  );
  const lines = [`${commit} on ${branch ?? 'a detached HEAD'}`, '', ...paths];
  if (changedByHook) lines.push('', `A hook changed ${listSome(changedByHook, 50)}.`);
  return (
    <Fold id={`chat-${seq}`} summary={summary}>
      <Output label={`Commit ${shortId(commit)}`}>{lines.join('\n')}</Output>
    </Fold>
  );
}

function FailureMark({ event }: { event: EventOf<'commit_failed'> }): ReactNode {
  const isLatest = useTranscript(
    ({ items }) => items.findLast(({ kind }) => kind === 'commit' || kind === 'user')?.seq === event.seq,
  );
  const summary = (
    <>
      <GitCommitHorizontal />
      <span className="truncate">Not committed: {event.subject}</span>
    </>
  );
  return (
    <Fold
      id={`chat-${event.seq}`}
      summary={summary}
      startsOpen={event.cause === 'interrupted' || event.cause === 'stopped'}
    >
      <CommitFailureNotice failure={event} conversationId={isLatest ? here().conversationId : undefined} />
    </Fold>
  );
}
