import { CircleAlert, CircleCheck, LoaderCircle, ScanSearch } from 'lucide-react';
import type { ReactNode } from 'react';
import type { AgentReview } from '../../../src-shared/comments';
import { isActive } from '../../../src-shared/log/runs';
import { plural } from '../../../src-shared/text';
import { here } from '../../app/app-store';
import { act } from '../../app/bridge';
import { useTranscript } from '../../conversation/conversation-store';
import { Button, IconButton } from '../../ui/button';
import { Notice } from '../../ui/notice';
import { useKeys } from '../screen/keys';
import type { ShownChange } from '../screen/shown';
import { asReviewed, changeNotes, useNotes } from './notes-store';

function useIsUnderReview(changes: readonly ShownChange[]): boolean {
  const reviews = useNotes((notes) => notes.reviews);
  return useTranscript(({ runs }) =>
    reviews.some(({ runId, changeIds }) => {
      const run = runs.get(runId);
      return run && isActive(run) && changes.some(({ id }) => changeIds.includes(id));
    }),
  );
}

function review(changes: readonly ShownChange[]): Promise<unknown> {
  return changeNotes('comments.review', { ...here(), changes: changes.map(asReviewed) });
}

/** The button also says how the latest review ended, since `ReviewState` may have been scrolled out of view. */
export function ReviewChangeButton({ change }: { change: ShownChange }): ReactNode {
  const busy = useIsUnderReview([change]);
  const runId = useNotes(({ reviews }) => reviews.find(({ changeIds }) => changeIds.includes(change.id))?.runId);
  const open = useNotes(({ findings }) => findings.filter(({ changeId }) => changeId === change.id).length);
  const state = useTranscript(({ runs }) => runs.get(runId ?? '')?.state);
  const canReview = change.kind !== 'working' && change.work.length > 0;
  useKeys({ agentReview: () => canReview && !busy && review([change]) });
  if (!canReview) return null;
  const hasFailed = state === 'failed' || state === 'timed_out';
  const outcome = hasFailed ? 'failed' : state === 'aborted' ? 'stopped' : open ? plural(open, 'finding') : 'done';
  return (
    <Button
      icon={hasFailed ? CircleAlert : ScanSearch}
      busy={busy}
      variant="quiet"
      aria-label="Review with an agent"
      title={`Review with an agent${state && !busy ? ` (last time: ${outcome})` : ''}`}
      data-acts-on={change.id}
      onClick={() => review([change])}
    >
      Review with an agent
      {state && !busy && <span className={hasFailed ? 'text-bad' : 'text-muted'}>· {outcome}</span>}
    </Button>
  );
}

/** Leaves out work that is unfinished or given up, and the sum of the landed changes, which would be read twice. */
export function ReviewAllButton({ changes }: { changes: readonly ShownChange[] }): ReactNode {
  const standing = changes.filter(({ kind, work }) => ['pending', 'landed', 'edits'].includes(kind) && work.length > 0);
  const busy = useIsUnderReview(standing);
  if (standing.length < 2) return null;
  return <IconButton icon={ScanSearch} label="Review all with an agent" busy={busy} onClick={() => review(standing)} />;
}

/** Says how a review stands: under way, failed, or done with so many findings. */
export function ReviewState({ review: { runId, changeIds, found, notReviewed } }: { review: AgentReview }): ReactNode {
  const run = useTranscript(({ runs }) => runs.get(runId));
  if (!run) return null;
  const what = changeIds.length > 1 ? `${changeIds.length} changes` : 'this change';
  if (isActive(run)) {
    return (
      <div role="status" className="flex min-h-7 items-center gap-1.5 text-muted">
        <LoaderCircle className="motion-safe:animate-spin" />
        <span className="truncate">
          {run.state === 'queued' ? 'The reviewer is waiting for its turn.' : `The reviewer is reading ${what}.`}
        </span>
        <Button variant="quiet" onClick={() => act('run.stop', { ...here(), runId })}>
          Stop the review
        </Button>
      </div>
    );
  }
  if (run.state !== 'completed') {
    const resume = <Button onClick={() => act('run.resume', { ...here(), runIds: [runId] })}>Resume the review</Button>;
    return (
      <Notice tone={run.state === 'aborted' ? 'info' : 'bad'} actions={resume}>
        {run.state === 'aborted' ? 'The review did not finish.' : 'The review failed.'} {run.reason}
      </Notice>
    );
  }
  return (
    <p role="status" className="flex gap-1.5 text-muted">
      {found ? <ScanSearch className="mt-0.75" /> : <CircleCheck className="mt-0.75 text-good" />}
      <span className="min-w-0 wrap-anywhere">
        The reviewer {found ? `made ${plural(found, 'finding')}` : 'found nothing'} in {what}.
        {notReviewed && ` Not reviewed: ${notReviewed}`}
      </span>
    </p>
  );
}
