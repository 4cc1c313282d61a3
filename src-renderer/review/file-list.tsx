import { type ReactNode, useState } from 'react';
import { filesOfRun, type Run } from '../../src-shared/log/runs';
import { here } from '../app/app-store';
import { useRequest } from '../app/use-request';
import { Button } from '../ui/button';
import { Fold } from '../ui/fold';
import { FileDiff, NO_BINARY_DIFF, Remark } from './file-diff';
import { LineCounts } from './landing-badge';

const PAGE = 50;
/** Only the first few small diffs open by themselves, since each needs a git process and has to be highlighted. */
const UNFOLDED = { files: 3, lines: 200 };

interface Props {
  run: Run;
  /** Names the view that shows the list. Each view remembers for itself which files are open. */
  place: string;
  unfold: boolean;
}

export function FileList({ run, place, unfold }: Props): ReactNode {
  const files = filesOfRun(run);
  const [shown, setShown] = useState(PAGE);
  return (
    <div className="divide-y border-t">
      {files.slice(0, shown).map((file, index) => (
        <Fold
          key={`${file.entryId} ${file.path}`}
          id={`${place}-${run.id}-${file.path}`}
          startsOpen={unfold && index < UNFOLDED.files && file.additions + file.deletions <= UNFOLDED.lines}
          className="h-8 px-3"
          summary={
            <>
              <span title={file.path} className="truncate font-mono text-xs text-ink">
                {file.path}
              </span>
              <span className="mr-auto text-xs">{file.status !== 'modified' && file.status}</span>
              {!file.binary && <LineCounts files={[file]} />}
            </>
          }
        >
          {file.binary ? <Remark>{NO_BINARY_DIFF}</Remark> : <Diff run={run} path={file.path} entryId={file.entryId} />}
        </Fold>
      ))}
      {files.length > shown && (
        <div className="p-1">
          <Button variant="quiet" onClick={() => setShown(shown + PAGE * 4)}>
            Show more of the {files.length} files
          </Button>
        </div>
      )}
    </div>
  );
}

function Diff({ run, path, entryId }: { run: Run; path: string; entryId?: string }): ReactNode {
  const request = { ...here(), runId: run.id, path, entryId };
  return <FileDiff answer={useRequest('run.diff', request, run.change?.result)} />;
}
