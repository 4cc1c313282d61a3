import { ChevronRight, UnfoldVertical } from 'lucide-react';
import type { ReactNode } from 'react';
import { runName } from '../../../../src-shared/log/run-names';
import { listSome } from '../../../../src-shared/text';
import { useTranscript } from '../../../conversation/conversation-store';
import { IconButton } from '../../../ui/button';
import { CopyButton } from '../../../ui/copy-button';
import { LineCounts } from '../../landing-badge';
import { FileCheckbox } from '../../partial/checkboxes';
import { FileStatus } from '../file-status';
import { useReview } from '../review-store';
import type { ShownChange, ShownFile } from '../shown';
import { markViewed, useViewed } from '../viewed';

export const HEADER_HEIGHT = 36;

interface Props {
  change: ShownChange;
  file: ShownFile;
  isFirst: boolean;
  isFolded: boolean;
  isSelectable: boolean;
  onFold: () => void;
  /** This is absent if all of the file shows already. */
  onShowWhole: (() => void) | undefined;
}

export function FileHeader({ change, file, isFirst, isFolded, isSelectable, onFold, onShowWhole }: Props): ReactNode {
  const isViewed = useViewed(({ viewed }) => viewed.has(file.key));
  const isCurrent = useReview(({ fileId }) => (fileId === null ? isFirst : fileId === file.id));
  const cut = file.path.lastIndexOf('/') + 1;
  return (
    <div
      role="group"
      aria-label={`File: ${file.path}`}
      aria-current={isCurrent || undefined}
      style={{ height: HEADER_HEIGHT }}
      onPointerDown={() => useReview.setState({ fileId: file.id })}
      className="group/file flex items-center gap-1.5 border-y bg-sunken pr-3 pl-1.5 font-sans text-sm text-ink aria-[current]:shadow-[inset_2px_0_var(--color-accent)]"
    >
      <IconButton
        icon={ChevronRight}
        label={isFolded ? 'Unfold' : 'Fold'}
        aria-expanded={!isFolded}
        data-repeatable
        className={isFolded ? '' : '*:rotate-90'}
        onClick={onFold}
      />
      {isSelectable && change.run && <FileCheckbox run={change.run} file={file} />}
      <FileStatus file={file} />
      <span title={file.oldPath ? `${file.oldPath} → ${file.path}` : file.path} className="flex min-w-0 whitespace-pre">
        {file.oldPath && <span className="shrink-2 truncate text-muted">{file.oldPath}</span>}
        {file.oldPath && <span className="text-muted"> → </span>}
        <span className="truncate text-muted">{file.path.slice(0, cut)}</span>
        <span className="max-w-full shrink-0 truncate font-medium">{file.path.slice(cut)}</span>
      </span>
      <span className="mr-auto opacity-0 group-focus-within/file:opacity-100 group-hover/file:opacity-100">
        <CopyButton text={file.path} label="Copy the path" />
      </span>
      {change.kind === 'total' && <Authors file={file} />}
      {file.additions + file.deletions > 0 && <LineCounts files={[file]} />}
      {onShowWhole && <IconButton icon={UnfoldVertical} label="Show the whole file" onClick={onShowWhole} />}
      <label className="ml-1 flex h-7 shrink-0 items-center gap-1.5 text-xs text-muted select-none hover:text-ink">
        <input type="checkbox" checked={isViewed} onChange={() => markViewed([file], !isViewed)} />
        Viewed
      </label>
    </div>
  );
}

function Authors({ file }: { file: ShownFile }): ReactNode {
  const names = useTranscript(({ runs }) => {
    const authors = [...new Set(file.work.map(({ runId }) => runs.get(runId ?? '')))];
    return listSome(
      authors.map((run) => (run ? runName(run, 40) : 'Main agent')),
      3,
    );
  });
  return (
    <span title={`Written by: ${names}`} className="max-w-[30%] shrink-4 truncate text-xs text-muted">
      {names}
    </span>
  );
}
