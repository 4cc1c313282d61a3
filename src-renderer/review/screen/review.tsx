import { FileDiff, SearchX } from 'lucide-react';
import { type ReactNode, useEffect, useMemo } from 'react';
import { flushSync } from 'react-dom';
import { holdsEveryWord } from '../../../src-shared/text';
import { here } from '../../app/app-store';
import { ProblemNotice } from '../../app/problem-notice';
import { EmptyState } from '../../ui/empty-state';
import { ChangeNotes } from '../comments/change-notes';
import { useSinceLastLook } from '../comments/since-last-look';
import { ChangeDetails } from './change-details';
import { ChangeHeader } from './change-header';
import type { ListedChange } from './changes/changes-of';
import { forgetListings, loadListings, retryListing, useListing } from './changes/listings';
import { type Changes, useChanges } from './changes/use-changes';
import { forgetBodies, loadBodies } from './diffs/bodies';
import { Diffs } from './diffs/diffs';
import { useKeys } from './keys';
import { useLayout } from './layout-store';
import { FILTER_ID, SideList } from './list/side-list';
import { goToChange, goToFile, useReview } from './review-store';
import type { Scope, ShownFile } from './shown';
import { Toolbar } from './toolbar';
import { loadViewed, markViewed, useViewed } from './viewed';

const NO_FILES: readonly ShownFile[] = [];

export function Review({ scope }: { scope: Scope }): ReactNode {
  const all = useChanges(scope);
  const filter = useReview((state) => state.filter);
  const changeId = useReview((state) => state.changeId);
  const soughtPath = useReview((state) => state.sought?.path);
  const hasMarks = useViewed(({ conversationId }) => conversationId === here().conversationId);
  const changes = useMemo(
    () => all.changes.filter(({ files }) => !filter || files.some(({ path }) => holdsEveryWord(path, filter))),
    [all.changes, filter],
  );
  const current =
    changes.find(({ id }) => id === changeId) ??
    changes.find(({ kind, files }) => kind !== 'pending' && files.some(({ path }) => path === soughtPath)) ??
    changes[0] ??
    all.changes.find(({ id }) => id === changeId);

  // The first change is held by its id, so that another that comes to be first does not take its place on screen.
  useEffect(() => {
    if (current && current.id !== changeId) useReview.setState({ changeId: current.id, fileId: null });
  }, [current, changeId]);
  useEffect(() => {
    void loadViewed();
    return () => {
      forgetListings();
      forgetBodies();
    };
  }, []);

  return (
    <>
      <Toolbar scope={scope} changes={all.changes} current={current} />
      {current ? (
        hasMarks && <Reading {...all} changes={changes} change={current} />
      ) : (
        <EmptyState icon={FileDiff} title="No changes to review">
          What the agents change shows here, as soon as they have changed it.
        </EmptyState>
      )}
    </>
  );
}

function Reading({ changes, ranks, sortAgain, change }: Changes & { change: ListedChange }): ReactNode {
  const showsList = useLayout((layout) => layout.showsList);
  const filter = useReview((state) => state.filter);
  const sinceLastLook = useSinceLastLook(change);
  const work = sinceLastLook === null ? change.work : sinceLastLook;
  const listing = useListing(change.id, work);
  const whole = listing?.ok ? listing.value : NO_FILES;
  const files = useMemo(() => whole.filter(({ path }) => holdsEveryWord(path, filter)), [whole, filter]);
  const isSelectable = change.kind === 'pending' && sinceLastLook === null;
  const place = changes.indexOf(change);
  const [previous, next] = [changes[place - 1], changes[place + 1]];

  // Once this change is on screen, the others are listed for their viewed marks, and the next is made ready.
  const isListed = listing !== undefined;
  useEffect(() => {
    if (!isListed) return undefined;
    const idle = requestIdleCallback(() => {
      void loadListings(changes.filter(({ kind }) => kind !== 'total').map((other) => other.work));
      if (next) void loadListings([next.work]).then(([ahead]) => loadBodies(ahead?.ok ? ahead.value.slice(0, 32) : []));
    });
    return () => cancelIdleCallback(idle);
  }, [isListed, changes, next]);

  function currentIndex(): number {
    const { fileId } = useReview.getState();
    return Math.max(
      0,
      files.findIndex(({ id }) => id === fileId),
    );
  }
  function step(by: 1 | -1): void {
    const [file, beyond] = [files[currentIndex() + by], by === 1 ? next : previous];
    if (file) goToFile(file.id);
    else if (beyond && isListed) goToChange(beyond.id, by === -1);
  }
  useKeys({
    nextFile: () => step(1),
    previousFile: () => step(-1),
    nextChange: () => next && goToChange(next.id),
    previousChange: () => previous && goToChange(previous.id),
    viewed() {
      const [file, ...later] = files.slice(currentIndex());
      if (!file) return;
      const { viewed } = useViewed.getState();
      markViewed([file], !viewed.has(file.key));
      if (viewed.has(file.key)) return;
      const unread = [...later, ...files].find(({ key }) => key !== file.key && !viewed.has(key));
      if (unread) goToFile(unread.id);
      else if (next) goToChange(next.id);
    },
    allViewed() {
      const wasViewed = files.every(({ key }) => useViewed.getState().viewed.has(key));
      markViewed(files, !wasViewed);
      if (next && !wasViewed) goToChange(next.id);
    },
    filter() {
      flushSync(() => useLayout.setState({ showsList: true }));
      document.getElementById(FILTER_ID)?.focus();
    },
  });

  return (
    <div className="flex min-h-0 flex-1">
      {showsList && <SideList {...{ changes, ranks, sortAgain, files, isSelectable }} current={change} />}
      <div key={change.id} className="flex min-w-0 flex-1 flex-col">
        <ChangeHeader change={change} files={listing?.ok ? whole : change.files} />
        <Diffs {...{ change, files, isListed, isSelectable }} onPastEnd={(by) => step(by)}>
          <ChangeDetails change={change}>
            {listing?.ok && <ChangeNotes change={change} files={whole} />}
            {listing?.ok === false && (
              <ProblemNotice problem={listing.problem} onRetry={() => void retryListing(work ?? [])} />
            )}
            {listing?.ok && files.length === 0 && <NoFiles change={change} isFiltered={whole.length > 0} />}
          </ChangeDetails>
        </Diffs>
      </div>
    </div>
  );
}

function NoFiles({ change, isFiltered }: { change: ListedChange; isFiltered: boolean }): ReactNode {
  if (isFiltered) {
    return (
      <EmptyState icon={SearchX} title="No file matches">
        Change the filter, or press Escape to clear it.
      </EmptyState>
    );
  }
  return (
    <EmptyState icon={FileDiff} title={change.kind === 'working' ? 'Still working' : 'No file differs'}>
      {change.kind === 'working' ? 'Its diff shows here when it has finished.' : 'The files are as they were before.'}
    </EmptyState>
  );
}
