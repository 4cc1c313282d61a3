import { Eye, FileDiff } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Button } from '../ui/button';
import { FileActions, type Outcome, OutcomeNotice } from './file-actions';
import { showPreview } from './preview-store';

interface Props {
  path: string;
  deleted: boolean;
  /** Whether git ignores the file, in which case Undo leaves it alone. */
  ignored: boolean;
  onDiff: (() => void) | undefined;
}

export function FileRow({ path, deleted, ignored, onDiff }: Props): ReactNode {
  const [outcome, setOutcome] = useState<Outcome | null>(null);
  const cut = path.lastIndexOf('/') + 1;
  return (
    <li aria-label={path} className="py-0.5 pr-1 pl-3 [&>[aria-live]>*]:mr-2 [&>[aria-live]>*]:mb-2">
      <div className="flex h-7 items-center">
        <span title={path} className="mr-auto flex min-w-0 items-baseline gap-2 pr-2">
          <span className={`max-w-full shrink-0 truncate ${deleted ? 'text-muted line-through' : ''}`}>
            {path.slice(cut)}
          </span>
          <span className="truncate text-xs text-muted">{path.slice(0, cut)}</span>
          {ignored && <span className="shrink-0 text-xs text-muted">ignored by git</span>}
        </span>
        {deleted ? (
          <span className="pr-2 text-xs text-muted">deleted</span>
        ) : (
          <>
            <FileActions compact path={path} onOutcome={setOutcome} />
            <Button variant="quiet" icon={Eye} onClick={() => showPreview({ place: { path, line: null } })}>
              Preview
            </Button>
          </>
        )}
        {onDiff && (
          <Button variant="quiet" icon={FileDiff} onClick={onDiff}>
            Diff
          </Button>
        )}
      </div>
      <OutcomeNotice outcome={outcome} onDismiss={() => setOutcome(null)} />
    </li>
  );
}
