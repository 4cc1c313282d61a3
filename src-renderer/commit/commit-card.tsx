import { type ReactNode, useState } from 'react';
import type { CommitChange, CommitFile } from '../../src-shared/commits';
import type { Request } from '../../src-shared/ipc';
import { plural } from '../../src-shared/text';
import { useRequest } from '../app/use-request';
import { FileDiff } from '../review/file-diff';
import { FileStatus } from '../review/screen/file-status';
import { Button } from '../ui/button';
import { keep } from './commit-store';

const FILES_AT_FIRST = 5;
const PAGE = 200;

type DiffRequest = Omit<Request<'commit.diff'>, 'path'>;

interface Props {
  change: CommitChange;
  /** This is undefined until the draft has come. */
  message: string | undefined;
  onMessage: (text: string) => void;
  unticked: readonly string[];
  /** The files that go in with the user's lines. */
  whole: readonly string[];
  onWhole: (paths: string[], isWhole: boolean) => void;
  /** Returns the series of commits that ends with all of this change. */
  diffRequest: () => DiffRequest;
}

/** Shows one commit: its message, and a tick for each of its files. */
export function CommitCard({ change, message, onMessage, unticked, whole, onWhole, diffRequest }: Props): ReactNode {
  const { id, title, files } = change;
  const [limit, setLimit] = useState(FILES_AT_FIRST);
  const without = new Set(unticked);
  const ticked = files.filter(({ path }) => !without.has(path));
  const tick = (some: readonly CommitFile[], isTicked: boolean): void => {
    const paths = new Set(some.map(({ path }) => path));
    keep('unticked', id, [...(isTicked ? without.difference(paths) : without.union(paths))]);
  };
  return (
    <section role="group" aria-label={title} className="overflow-hidden rounded-lg border">
      <label className="flex h-9 items-center gap-2 border-b bg-sunken px-3">
        <input
          type="checkbox"
          aria-label={`Commit ${title}`}
          checked={ticked.length > 0}
          ref={(box) => {
            if (box) box.indeterminate = ticked.length > 0 && ticked.length < files.length;
          }}
          onChange={({ target }) => tick(files, target.checked)}
        />
        <span title={title} className="truncate font-medium">
          {title}
        </span>
        <span className="ml-auto shrink-0 text-xs text-muted tabular-nums">
          {ticked.length < files.length && `${ticked.length} of `}
          {plural(files.length, 'file')}
        </span>
      </label>
      {ticked.length > 0 && (
        <div className="px-3 pt-2.5 pb-1.5">
          <textarea
            aria-label="Commit message"
            aria-busy={message === undefined}
            placeholder={message === undefined ? 'Drafting a message…' : 'Write a message'}
            value={message ?? ''}
            onChange={({ target }) => onMessage(target.value)}
            className="field block field-sizing-content h-auto max-h-48 min-h-8 w-full resize-none py-1.5"
          />
        </div>
      )}
      <ul className="py-1">
        {files.slice(0, limit).map((file) => (
          <Row
            key={file.path}
            file={file}
            isTicked={!without.has(file.path)}
            onTick={(isTicked) => tick([file], isTicked)}
            isWhole={whole.includes(file.path)}
            onWhole={onWhole}
            diffRequest={diffRequest}
          />
        ))}
      </ul>
      {files.length > limit && (
        <Button variant="quiet" className="mb-1 ml-6" onClick={() => setLimit(limit + PAGE)}>
          Show {Math.min(PAGE, files.length - limit)} more
        </Button>
      )}
    </section>
  );
}

interface RowProps extends Pick<Props, 'diffRequest' | 'onWhole'> {
  file: CommitFile;
  isWhole: boolean;
  isTicked: boolean;
  onTick: (isTicked: boolean) => void;
}

function Row({ file, isTicked, onTick, isWhole, onWhole, diffRequest }: RowProps): ReactNode {
  const { path, oldPath, additions, deletions, hasOtherLines } = file;
  const [open, setOpen] = useState(false);
  const name = oldPath === undefined ? path : `${oldPath} → ${path}`;
  return (
    <li>
      <div className="flex h-7 items-center gap-2 pr-1 pl-3 text-xs">
        <label className="flex min-w-0 items-center gap-2">
          <input
            type="checkbox"
            aria-label={path}
            checked={isTicked}
            onChange={({ target }) => onTick(target.checked)}
          />
          <FileStatus file={file} />
          <span title={name} className="truncate font-mono">
            {name}
          </span>
        </label>
        {(hasOtherLines || isWhole) && (
          <Button
            variant="quiet"
            aria-pressed={isWhole}
            title={isWhole ? 'Leave your own lines out' : 'Commit your own uncommitted lines in this file too'}
            className="h-6! font-normal aria-pressed:text-warn"
            onClick={() => onWhole([path], !isWhole)}
          >
            {isWhole ? 'with your lines' : 'your lines stay out'}
          </Button>
        )}
        <span className="ml-auto flex shrink-0 gap-1.5 tabular-nums">
          {additions > 0 && <span className="text-good">+{additions}</span>}
          {deletions > 0 && <span className="text-bad">−{deletions}</span>}
        </span>
        <Button variant="quiet" aria-label={`Diff of ${path}`} aria-expanded={open} onClick={() => setOpen(!open)}>
          Diff
        </Button>
      </div>
      {open && <Diff request={{ ...diffRequest(), path }} />}
    </li>
  );
}

function Diff({ request }: { request: Request<'commit.diff'> }): ReactNode {
  return <FileDiff answer={useRequest('commit.diff', request)} />;
}
