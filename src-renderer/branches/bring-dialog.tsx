import { CircleCheck, TriangleAlert, Undo2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { BringPreview } from '../../src-shared/commands/branches';
import { type ConversationEntry, isBusy } from '../../src-shared/conversations';
import type { Result } from '../../src-shared/ipc';
import type { Problem } from '../../src-shared/problem';
import { listSome, plural } from '../../src-shared/text';
import { call } from '../app/bridge';
import { closeOverlay } from '../app/overlay-store';
import { useRequest } from '../app/use-request';
import { useTranscript } from '../conversation/conversation-store';
import { LineCounts } from '../review/landing-badge';
import { Button } from '../ui/button';
import { folderName } from '../ui/format';
import { Modal } from '../ui/modal';
import { Notice } from '../ui/notice';

const MOST_LISTED = 300;
const SIDES = { user: 'Keep my lines', branch: "Take the branch's lines" };

export function BringDialog({ entry }: { entry: ConversationEntry }): ReactNode {
  const conversationId = entry.id;
  const { value: preview, problem, reload } = useRequest('branch.previewBring', { conversationId });
  const unlanded = useTranscript((transcript) => transcript.unlanded);
  const [side, setSide] = useState<keyof typeof SIDES>();
  const [failure, setFailure] = useState<Problem>();
  const [brought, setBrought] = useState<string[]>();
  const folder = folderName(entry.project);
  const { files = [], conflicts = [], undoable = [] } = preview ?? {};

  function settle(result: Result<string[] | void>): void {
    setFailure(result.ok ? undefined : result.problem);
    if (result.ok) setBrought(result.value ?? undefined);
    setSide(undefined);
    if (!result.ok || !result.value) reload();
  }

  return (
    <Modal title="Bring into my folder" onClose={closeOverlay} className="w-xl">
      <div className="flex min-h-0 flex-col gap-3 overflow-y-auto px-5 pt-4 *:shrink-0">
        {(failure ?? problem) && <Notice tone="bad">{(failure ?? problem)?.message}</Notice>}
        <p role="status" className="flex gap-2 wrap-anywhere">
          {brought ? (
            <>
              <CircleCheck className="mt-0.75 text-good" />
              Brought {plural(brought.length, 'file')} into {folder}, as uncommitted changes. This conversation goes on
              with its branch, and you can bring its later work too.
            </>
          ) : preview ? (
            describe(preview, entry.branch?.name ?? '', folder)
          ) : (
            !problem && <span className="text-muted">Comparing the branch with your folder…</span>
          )}
        </p>
        {!brought && preview && files.length > 0 && <Files {...preview} />}
        {!brought && conflicts.length > 0 && (
          <Notice tone="warn">
            Your folder has other changes to the same lines in {plural(conflicts.length, 'file')}. Choose whose lines
            stand there. All other changes are merged, and you can undo it.
            <div role="radiogroup" aria-label="Where both changed the same lines" className="mt-2 flex gap-5">
              {(['user', 'branch'] as const).map((each) => (
                <label key={each} className="flex items-center gap-1.5">
                  <input type="radio" name="side" checked={side === each} onChange={() => setSide(each)} />
                  {SIDES[each]}
                </label>
              ))}
            </div>
          </Notice>
        )}
        {!brought && preview && preview.ignored.length > 0 && (
          <p className="text-xs wrap-anywhere text-muted">
            Not brought, because git ignores it: {listSome(preview.ignored, 4)}
          </p>
        )}
        {!brought && preview && (unlanded > 0 || isBusy(entry)) && (
          <Notice tone="info">Work that has not landed on the branch yet is not brought. It stays here.</Notice>
        )}
      </div>
      <div className="flex justify-end gap-2 px-5 py-4">
        {(brought ?? undoable).length > 0 && (
          <Button
            large
            variant="quiet"
            icon={Undo2}
            title={listSome(brought ?? undoable)}
            className="mr-auto -ml-3"
            onClick={() => call('branch.takeBack', { conversationId }).then(settle)}
          >
            Undo last bring
          </Button>
        )}
        <Button key={String(brought !== undefined)} large autoFocus onClick={closeOverlay}>
          {brought ? 'Done' : 'Cancel'}
        </Button>
        {!brought && (
          <Button
            large
            variant="primary"
            disabled={files.length === 0 || (conflicts.length > 0 && !side)}
            onClick={() => call('branch.bring', { conversationId, side, settles: conflicts }).then(settle)}
          >
            Bring
          </Button>
        )}
      </div>
    </Modal>
  );
}

function describe({ files, onto }: BringPreview, branch: string, folder: string): string {
  if (files.length === 0) return `${folder} has all the work of ${branch} already.`;
  return `The work of ${branch}, committed or not, goes into ${folder}${onto ? ` on ${onto}` : ''} as uncommitted changes. Your own edits stay, and so does the branch.`;
}

function Files({ files, conflicts }: BringPreview): ReactNode {
  const clashing = new Set(conflicts);
  const ordered = files.toSorted((a, b) => Number(clashing.has(b.path)) - Number(clashing.has(a.path)));
  return (
    <ul aria-label="Files to bring" className="max-h-[36vh] divide-y overflow-y-auto rounded-lg border text-xs">
      {ordered.slice(0, MOST_LISTED).map((file) => (
        <li key={file.path} className="flex h-7 items-center gap-2 px-3">
          <span title={file.path} className="truncate font-mono">
            {file.path}
          </span>
          <span className="mr-auto text-muted">{file.status !== 'modified' && file.status}</span>
          {clashing.has(file.path) ? (
            <span className="flex shrink-0 items-center gap-1 text-warn">
              <TriangleAlert className="size-3" />
              Conflict
            </span>
          ) : (
            !file.binary && <LineCounts files={[file]} />
          )}
        </li>
      ))}
      {files.length > MOST_LISTED && <li className="px-3 py-1.5 text-muted">and {files.length - MOST_LISTED} more</li>}
    </ul>
  );
}
