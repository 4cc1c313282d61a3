import { Columns2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useShallow } from 'zustand/react/shallow';
import { attemptName } from '../../src-shared/log/run-names';
import { filesOfRun, type Run } from '../../src-shared/log/runs';
import { oneLine } from '../../src-shared/text';
import { useTranscript } from '../conversation/conversation-store';
import { statusLine } from '../delegation/card/run-facts';
import { StateWord } from '../delegation/card/run-state';
import { byRank } from '../delegation/run-tree';
import { Doer } from '../outside/card-facts';
import { Button } from '../ui/button';
import { Modal } from '../ui/modal';
import { FileList } from './file-list';
import { LandingActions } from './landing-actions';
import { LandingBadge, LineCounts } from './landing-badge';
import { LandingNotes } from './landing-notes';
import { standingOf } from './landing-view';

/** Opens the diffs of an attempt and its rivals, side by side. */
export function CompareButton({ run }: { run: Run }): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button icon={Columns2} onClick={() => setOpen(true)}>
        Compare
      </Button>
      {open && (
        <Modal title={`Attempts: ${oneLine(run.goal, 200)}`} onClose={() => setOpen(false)} className="h-200 w-350">
          <Columns groupId={run.group?.id} />
        </Modal>
      )}
    </>
  );
}

function Columns({ groupId }: { groupId: string | undefined }): ReactNode {
  const attempts = useTranscript(
    useShallow(({ runs }) =>
      [...runs.values()].filter(({ group }) => group?.kind === 'attempts' && group.id === groupId),
    ),
  );
  return (
    <div className="flex min-h-0 flex-1 divide-x overflow-x-auto">
      {byRank(attempts).map((run) => {
        const name = attemptName(run, attempts) ?? '';
        return (
          <section key={run.id} aria-label={name} className="min-w-68 flex-1 overflow-y-auto">
            <div className="flex min-h-40 flex-col gap-2 p-4">
              <p className="flex flex-wrap items-center gap-x-2.5 text-xs text-muted">
                <span className="text-sm font-medium text-ink">{name}</span>
                <Doer run={run} />
                {run.rank === null ? 'Not ranked' : `Rank ${run.rank}`}
                {run.state !== 'completed' && <StateWord state={run.state} />}
                <LineCounts files={filesOfRun(run)} />
                <span className="w-full pt-1">
                  <LandingBadge run={run} />
                </span>
              </p>
              <p className="line-clamp-2 flex-1 text-muted">{statusLine(run)}</p>
              {standingOf(run) !== 'discarded' && <LandingNotes run={run} />}
              <LandingActions run={run} />
            </div>
            <FileList run={run} place="compare" unfold />
          </section>
        );
      })}
    </div>
  );
}
