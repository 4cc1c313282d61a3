import { PenLine, TriangleAlert } from 'lucide-react';
import { type ReactNode, useMemo } from 'react';
import type { Run } from '../../src-shared/log/runs';
import { listSome } from '../../src-shared/text';
import { editedByUser } from '../../src-shared/tryouts';
import { here } from '../app/app-store';
import { useConversation } from '../conversation/conversation-store';
import { Button } from '../ui/button';
import { showTerminal, useTerminals } from './dock-store';

/** Says which files of a change the user has edited in a tryout, and which edits have yet to join it. */
export function EditsNote({ run }: { run: Run }): ReactNode {
  // Each edit replaces the run, so the events need to be read again only when the run is new.
  const { edited, isLatest } = useMemo(() => {
    const { events } = useConversation.getState().transcript;
    const last = events.findLast(
      (event) => (event.type === 'tryout_edited' || event.type === 'run_captured') && event.runId === run.id,
    );
    return { edited: editedByUser(run, events), isLatest: last?.type === 'tryout_edited' };
  }, [run]);
  const tryout = useTerminals().tryouts.find(({ waiting }) => waiting.some(({ runId }) => runId === run.id));
  const waiting = tryout?.waiting.find(({ runId }) => runId === run.id);
  return (
    <>
      {edited.length > 0 && (
        <p className="flex gap-1.5 text-xs text-muted">
          <PenLine className="mt-px" />
          <span className="min-w-0 wrap-anywhere">
            {isLatest
              ? `Includes your edits to ${listSome(edited, 4)}`
              : `You edited ${listSome(edited, 4)}, and its author went on from there`}
          </span>
        </p>
      )}
      {tryout && waiting && (
        <p className="flex items-center gap-1.5 text-xs text-warn">
          <TriangleAlert />
          <span className="min-w-0 wrap-anywhere">Your edits to {listSome(waiting.paths, 4)} have not joined yet</span>
          <Button variant="quiet" onClick={() => showTerminal(here().conversationId, tryout.id)}>
            Show tryout
          </Button>
        </p>
      )}
    </>
  );
}
