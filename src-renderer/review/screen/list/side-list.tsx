import { Search } from 'lucide-react';
import { type ComponentProps, type ReactNode, useMemo } from 'react';
import { grouped } from '../../../../src-shared/text';
import { Button } from '../../../ui/button';
import { isEnter } from '../../../ui/keys';
import { useEscape } from '../../../ui/use-escape';
import type { ListedChange } from '../changes/changes-of';
import { keyOf, useListings } from '../changes/listings';
import { focusDiffs } from '../keys';
import { useReview } from '../review-store';
import { useViewed } from '../viewed';
import { ChangeList } from './change-list';

export const FILTER_ID = 'review-filter';

interface Props extends ComponentProps<typeof ChangeList> {
  sortAgain: (() => void) | undefined;
}

export function SideList({ sortAgain, ...list }: Props): ReactNode {
  return (
    <div className="flex w-64 shrink-0 flex-col border-r bg-sunken xl:w-80">
      <Filter />
      <ChangeList {...list} />
      <div className="flex h-9 shrink-0 items-center gap-2 border-t pr-1 pl-3 text-xs text-muted">
        <Progress changes={list.changes} />
        {sortAgain && (
          <Button variant="quiet" title="Move each change to the group that it is in now" onClick={sortAgain}>
            Regroup
          </Button>
        )}
      </div>
    </div>
  );
}

function Filter(): ReactNode {
  const filter = useReview((state) => state.filter);
  const box = useEscape<HTMLInputElement>((input) => {
    if (!input.value && document.activeElement !== input) return false;
    useReview.setState({ filter: '' });
    focusDiffs();
    return true;
  });
  return (
    <div className="relative m-2 mb-1">
      <Search className="absolute top-1.75 left-2 text-muted" />
      <input
        ref={box}
        id={FILTER_ID}
        aria-label="Filter files"
        placeholder="Filter files"
        spellCheck={false}
        value={filter}
        onChange={({ target }) => useReview.setState({ filter: target.value })}
        onKeyDown={(event) => isEnter(event) && focusDiffs()}
        className="field h-7 w-full pl-7"
      />
    </div>
  );
}

/** The total repeats the other changes' files, and work that was set aside needs no review, so neither counts. */
function Progress({ changes }: { changes: readonly ListedChange[] }): ReactNode {
  const listings = useListings((state) => state.listings);
  const viewed = useViewed((state) => state.viewed);
  const files = useMemo(
    () =>
      changes.flatMap(({ kind, work }) => {
        const listing = listings.get(keyOf(work));
        return listing?.ok && kind !== 'total' && kind !== 'given_up' ? listing.value : [];
      }),
    [changes, listings],
  );
  const seen = useMemo(() => files.filter(({ key }) => viewed.has(key)).length, [files, viewed]);
  if (files.length === 0) return <span className="flex-1" />;
  return (
    <>
      <span role="status" className="shrink-0 tabular-nums">
        {grouped(seen)} of {grouped(files.length)} viewed
      </span>
      <span aria-hidden className="mr-2 h-1 flex-1 overflow-hidden rounded-full bg-line">
        <span className="block h-full bg-accent" style={{ width: `${(seen / files.length) * 100}%` }} />
      </span>
    </>
  );
}
