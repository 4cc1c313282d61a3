import { CornerUpLeft, ScrollText, Undo2 } from 'lucide-react';
import { type ReactNode } from 'react';
import { taskText } from '../../../src-shared/log/run-names';
import { awaitsReview, type FileChange } from '../../../src-shared/log/runs';
import { plural } from '../../../src-shared/text';
import { useTranscript } from '../../conversation/conversation-store';
import { AttemptFacts } from '../../delegation/attempt-facts';
import { Doer } from '../../outside/card-facts';
import { showTranscript } from '../../panel/panel-store';
import { TryButton } from '../../tryout/try-button';
import { Button, IconButton } from '../../ui/button';
import { useEscape } from '../../ui/use-escape';
import { useAskForChanges } from '../ask-for-changes';
import { ReviewChangeButton } from '../comments/agent-review';
import { SinceSwitch } from '../comments/since-last-look';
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
  const asking = useAskForChanges(run?.id, focusDiffs);
  const turnId = useTranscript(
    ({ record }) => change.kind === 'edits' && record.find((entry) => change.id === `edits:${entry.turnId}`)?.turnId,
  );
  const isLatest = run?.id === change.id;

  const header = useEscape<HTMLDivElement>(() => {
    if (asking.isOpen) asking.close();
    return asking.isOpen;
  });
  useKeys(turnId ? { undo: () => askToUndo({ turnId }) } : {});

  return (
    <div
      ref={header}
      role="group"
      aria-label="This change"
      tabIndex={-1}
      className="@container relative z-10 flex shrink-0 flex-col gap-2 border-b px-4 pt-2 pb-1.5 outline-none"
    >
      <div className="grid grid-cols-[minmax(6rem,1fr)_auto_auto] items-center gap-x-2 @max-5xl:gap-y-1">
        <h2
          title={run ? taskText(run) : change.title}
          className="col-span-2 truncate text-base font-semibold @5xl:col-span-1"
        >
          {change.title}
        </h2>
        <div className="row-start-2 flex h-7 flex-wrap items-center gap-x-2.5 overflow-hidden text-xs whitespace-nowrap text-muted *:flex *:h-7 *:items-center">
          <ChangeBadge change={change} />
          <span>{plural(files.length, 'file')}</span>
          <span>
            <LineCounts files={files} />
          </span>
          {run && <span>{run.agent.name}</span>}
          {run && <Doer run={run} />}
          {run && <AttemptFacts run={run} />}
          {isLatest && <PassNote run={run} />}
        </div>
        {/* In a narrow window these show only their icons. Their words stay, for screen readers. */}
        <div className="flex justify-end @max-5xl:*:gap-0 @max-5xl:*:px-1.75 @max-5xl:*:text-[0px] @5xl:row-span-2">
          {isLatest && <TryButton runs={[run]} />}
          {isLatest && awaitsReview(run) && (
            <Button
              variant="quiet"
              icon={CornerUpLeft}
              title="Ask for changes"
              aria-pressed={asking.isOpen}
              onClick={asking.toggle}
            >
              Ask for changes
            </Button>
          )}
          <ReviewChangeButton change={change} />
          {run && (
            <IconButton
              icon={ScrollText}
              label="Show its transcript"
              onClick={() => {
                closeReview();
                showTranscript(run.id);
              }}
            />
          )}
        </div>
        <div className="col-span-2 flex justify-end @5xl:col-span-1 @5xl:row-span-2">
          {run && <RunActions run={run} change={change} />}
          {turnId && (
            <Button icon={Undo2} onClick={() => askToUndo({ turnId })}>
              Undo turn
            </Button>
          )}
        </div>
      </div>
      <SinceSwitch change={change} />
      {asking.box}
    </div>
  );
}
