import { type ReactNode, useState } from 'react';
import type { FilePreview, Undoing } from '../../src-shared/log/record';
import { oneLine } from '../../src-shared/text';
import { useRequest } from '../app/use-request';
import { Button } from '../ui/button';
import { FileDiff } from './file-diff';

const PAGE = 100;

const OUTCOMES: Record<FilePreview['outcome'], string> = {
  changes: '',
  overlap: '',
  removes: 'would be deleted',
  same: 'nothing to do',
  absent: 'nothing to do',
  gone: 'deleted or moved',
};

type Request = Undoing & { conversationId: string };

interface Props {
  label: string;
  remark: string;
  files: readonly FilePreview[];
  request: Request;
  isChosen: (file: FilePreview) => boolean;
  choose: (files: readonly FilePreview[], chosen: boolean) => void;
}

/** Shows one group of an undo's files, each with a checkbox and what would happen to the file. */
export function UndoFiles({ label, remark, files, request, isChosen, choose }: Props): ReactNode {
  const [limit, setLimit] = useState(PAGE);
  if (files.length === 0) return null;
  const all = files.every(isChosen);
  return (
    <section role="group" aria-label={label}>
      <div className="flex items-end justify-between gap-2 pb-1.5">
        <div>
          <p className="font-medium">{label}</p>
          <p className="text-xs text-muted">{remark}</p>
        </div>
        {files.length > 1 && (
          <Button variant="quiet" onClick={() => choose(files, !all)}>
            {all ? 'Tick none' : `Tick all ${files.length}`}
          </Button>
        )}
      </div>
      <ul className="divide-y overflow-hidden rounded-lg border">
        {files.slice(0, limit).map((file) => (
          <Row
            key={file.path}
            file={file}
            request={request}
            chosen={isChosen(file)}
            onChoose={(chosen) => choose([file], chosen)}
          />
        ))}
      </ul>
      {files.length > limit && (
        <Button variant="quiet" onClick={() => setLimit(limit + PAGE * 4)}>
          Show more of the {files.length} files
        </Button>
      )}
    </section>
  );
}

interface RowProps {
  file: FilePreview;
  request: Request;
  chosen: boolean;
  onChoose: (chosen: boolean) => void;
}

function Row({ file, request, chosen, onChoose }: RowProps): ReactNode {
  const { path, outcome, during } = file;
  const [open, setOpen] = useState(false);
  return (
    <li>
      <div className="flex h-8 items-center gap-2 pr-1 pl-3 text-xs">
        <label className="flex min-w-0 items-center gap-2">
          <input type="checkbox" checked={chosen} onChange={({ target }) => onChoose(target.checked)} />
          <span title={path} className="truncate font-mono">
            {path}
          </span>
        </label>
        <span className="shrink-0 text-muted">{OUTCOMES[outcome]}</span>
        <span title={during} className="ml-auto max-w-[35%] truncate font-mono text-muted">
          {during && oneLine(during, 80)}
        </span>
        {['changes', 'removes', 'overlap'].includes(outcome) && (
          <Button variant="quiet" aria-label={`Diff of ${path}`} aria-expanded={open} onClick={() => setOpen(!open)}>
            Diff
          </Button>
        )}
      </div>
      {open && <Diff request={request} path={path} />}
    </li>
  );
}

function Diff({ request, path }: { request: Request; path: string }): ReactNode {
  return <FileDiff answer={useRequest('undo.diff', { ...request, path })} />;
}
