import { Check, ChevronRight, CircleCheck, TriangleAlert } from 'lucide-react';
import { memo, type ReactNode } from 'react';
import { pathsOf } from '../../../../src-shared/log/record';
import { plural } from '../../../../src-shared/text';
import { CommentCount } from '../../comments/comment-count';
import { LineCounts } from '../../landing-badge';
import { FileCheckbox } from '../../partial/checkboxes';
import { ChangeBadge } from '../change-badge';
import type { ListedChange } from '../changes/changes-of';
import { CONCERNS } from '../changes/concerns';
import { keyOf, useListings } from '../changes/listings';
import { FileStatus } from '../file-status';
import type { ShownFile } from '../shown';
import { useViewed } from '../viewed';

export const ChangeRow = memo(function ChangeRow({ change }: { change: ListedChange }) {
  const listing = useListings(({ listings }) => listings.get(keyOf(change.work)));
  const files = listing?.ok ? listing.value : undefined;
  const seen = useViewed(({ viewed }) => files?.filter(({ key }) => viewed.has(key)).length ?? 0);
  const count = files?.length ?? pathsOf(change.files).length;
  const [concern] = change.concerns;
  // Where the landing itself is the concern, its badge says so in finer words.
  const isOwnReason = concern?.why !== undefined && change.kind === 'pending';
  return (
    <div className="min-w-0 flex-1">
      <div className="flex items-center gap-1.5">
        <span title={change.title} className="mr-auto truncate font-medium">
          {change.title}
        </span>
        <CommentCount change={change} />
        {count > 0 && seen === count && <CircleCheck role="img" aria-label="All viewed" className="text-good" />}
      </div>
      <div className="flex items-center gap-2 text-xs whitespace-nowrap text-muted">
        <span className="mr-auto flex min-w-0 items-center gap-1.5 overflow-hidden">
          {isOwnReason ? (
            <span className="flex items-center gap-1 font-medium text-warn">
              <TriangleAlert />
              {CONCERNS[concern.kind]}
            </span>
          ) : (
            <ChangeBadge change={change} />
          )}
          {concern?.why && !isOwnReason && <span className="truncate">{CONCERNS[concern.kind]}</span>}
        </span>
        {count > 0 && (
          <span className="tabular-nums">
            {seen > 0 && seen < count && `${seen}/`}
            {plural(count, 'file')}
          </span>
        )}
      </div>
    </div>
  );
});

export function FolderRow({ name, isOpen }: { name: string; isOpen: boolean }): ReactNode {
  return (
    <>
      <ChevronRight className={`text-muted ${isOpen ? 'rotate-90' : ''}`} />
      <span title={name} className="truncate text-muted">
        {name}
      </span>
    </>
  );
}

interface FileProps {
  name: string;
  file: ShownFile;
  change: ListedChange;
  isSelectable: boolean;
}

export const FileRow = memo(function FileRow({ name, file, change, isSelectable }: FileProps) {
  const isViewed = useViewed(({ viewed }) => viewed.has(file.key));
  return (
    <>
      {isSelectable && change.run && <FileCheckbox run={change.run} file={file} />}
      <FileStatus file={file} />
      <span title={file.path} className={`mr-auto truncate ${isViewed ? 'text-muted' : ''}`}>
        {name}
        {file.part && <span className="text-muted"> · {file.part}</span>}
      </span>
      <CommentCount change={change} file={file} />
      {isViewed ? (
        <Check role="img" aria-label="Viewed" className="text-good" />
      ) : (
        file.additions + file.deletions > 0 && <LineCounts files={[file]} />
      )}
    </>
  );
});
