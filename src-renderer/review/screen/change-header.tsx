import { MessageSquareText, Undo2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { taskText } from '../../../src-shared/log/run-names';
import { awaitsReview, type FileChange } from '../../../src-shared/log/runs';
import { plural } from '../../../src-shared/text';
import { useTranscript } from '../../conversation/conversation-store';
import { AttemptFacts } from '../../delegation/attempt-facts';
import { MessageRun } from '../../delegation/card/message-run';
import { showTranscript } from '../../panel/panel-store';
import { Button, IconButton } from '../../ui/button';
import { useHasTyped } from '../../ui/send-box';
import { useEscape } from '../../ui/use-escape';
import { CommentActions } from '../comments/change-notes';
import { LineCounts } from '../landing-badge';
import { PassNote } from '../pass-note';
import { askToUndo } from '../undo-commands';
import { ChangeBadge } from './change-badge';
import { focusDiffs, useKeys } from './keys';
import { closeReview } from './review-store';
import { RunActions } from './run-actions';
import type { ShownChange } from './shown';

/** Names the change on screen, and holds what can be done with it. It stays in view while the files scroll. */
export function ChangeHeader({ change, files }: { change: ShownChange; files: readonly FileChange[] }): ReactNode {
  const { run } = change;
  const boxId = `changes:${run?.id}`;
  const hasTyped = useHasTyped(boxId);
  const [box, setBox] = useState<'closed' | 'restored' | 'opened'>(hasTyped ? 'restored' : 'closed');
  const turnId = useTranscript(
    ({ record }) => change.kind === 'edits' && record.find((entry) => change.id === `edits:${entry.turnId}`)?.turnId,
  );
  const isLatest = run?.id === change.id;

  function closeBox(): void {
    setBox('closed');
    focusDiffs();
  }
  const header = useEscape<HTMLDivElement>(() => {
    if (box !== 'closed') closeBox();
    return box !== 'closed';
  });
  useKeys(turnId ? { undo: () => askToUndo({ turnId }) } : {});

  return (
    <div
      ref={header}
      role="group"
      aria-label="This change"
      tabIndex={-1}
      className="flex shrink-0 flex-col gap-2 border-b px-4 py-2.5 outline-none"
    >
      <div className="flex flex-wrap items-center gap-x-4 gap-y-2">
        <div className="min-w-0 flex-1 basis-80">
          <h2 title={run ? taskText(run) : change.title} className="truncate text-base font-semibold">
            {change.title}
          </h2>
          <p className="flex flex-wrap items-center gap-x-2.5 text-xs text-muted">
            <ChangeBadge change={change} />
            <span>{plural(files.length, 'file')}</span>
            <LineCounts files={files} />
            {run && <span>{run.agent.name}</span>}
            {run && <AttemptFacts run={run} />}
            {isLatest && <PassNote run={run} />}
          </p>
        </div>
        <div className="flex flex-wrap items-center gap-1.5">
          {run && <RunActions run={run} change={change} />}
          {turnId && (
            <Button icon={Undo2} onClick={() => askToUndo({ turnId })}>
              Undo turn
            </Button>
          )}
          {/*TRY*/}
          {isLatest && awaitsReview(run) && (
            <Button
              variant="quiet"
              aria-pressed={box !== 'closed'}
              onClick={() => setBox(box === 'closed' ? 'opened' : 'closed')}
            >
              Ask for changes
            </Button>
          )}
          <CommentActions change={change} />
          {run && (
            <IconButton
              icon={MessageSquareText}
              label="Show its transcript"
              onClick={() => {
                closeReview();
                showTranscript(run.id);
              }}
            />
          )}
        </div>
      </div>
      {run && box !== 'closed' && (
        <MessageRun
          id={boxId}
          runId={run.id}
          label="Send back"
          placeholder="What should it change?"
          autoFocus={box === 'opened'}
          onSent={closeBox}
        />
      )}
    </div>
  );
}
