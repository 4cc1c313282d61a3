import { Maximize2 } from 'lucide-react';
import { memo } from 'react';
import { runName, taskText } from '../../src-shared/log/run-names';
import { awaitsReview, filesOfRun, isUnlanded, landsInProject, type Run } from '../../src-shared/log/runs';
import { useTranscript } from '../conversation/conversation-store';
import { AttemptFacts } from '../delegation/attempt-facts';
import { StateWord } from '../delegation/card/run-state';
import { Doer } from '../outside/card-facts';
import { useSought } from '../panel/use-sought';
import { EditsNote } from '../tryout/edits-note';
import { TryButton } from '../tryout/try-button';
import { Button, IconButton } from '../ui/button';
import { useAskForChanges } from './ask-for-changes';
import { CompareButton } from './compare';
import { ConvoyLine } from './convoy-line';
import { FileList } from './file-list';
import { LandingActions } from './landing-actions';
import { LandingBadge, LineCounts } from './landing-badge';
import { LandingNotes } from './landing-notes';
import { PassNote } from './pass-note';
import { openReview } from './screen/review-store';

export const ChangeCard = memo(function ChangeCard({ run }: { run: Run }) {
  const asking = useAskForChanges(run.id);
  const card = useSought('Changes', run.id);
  const forParent = useTranscript(({ runs }) => isUnlanded(run) && !landsInProject(run, runs));
  return (
    <section
      ref={card}
      tabIndex={-1}
      role="group"
      aria-label={`Changes: ${runName(run, 500)}`}
      className="overflow-hidden rounded-xl border bg-raised"
    >
      <div className="flex flex-col gap-2 p-3">
        <div className="relative">
          <IconButton
            icon={Maximize2}
            label="Open in the review"
            className="absolute -top-1 -right-1"
            onClick={() => openReview({ kind: 'conversation' }, { changeId: run.id })}
          />
          <p title={taskText(run)} className="line-clamp-2 pr-7 font-medium wrap-anywhere">
            {runName(run, 500)}
          </p>
          <p className="mt-1 flex flex-wrap items-center gap-x-2.5 text-xs text-muted">
            <LandingBadge run={run} />
            <LineCounts files={filesOfRun(run)} />
            <span>{run.agent.name}</span>
            <Doer run={run} />
            <AttemptFacts run={run} />
            {run.state !== 'completed' && <StateWord state={run.state} />}
            {forParent && <span>Lands in its parent's worktree</span>}
            <PassNote run={run} />
          </p>
        </div>
        <ConvoyLine run={run} />
        <EditsNote run={run} />
        <LandingNotes run={run}>
          <LandingActions run={run}>
            {run.group?.kind === 'attempts' && <CompareButton run={run} />}
            <TryButton runs={[run]} />
            {awaitsReview(run) && (
              <Button variant="quiet" aria-pressed={asking.isOpen} onClick={asking.toggle}>
                Ask for changes
              </Button>
            )}
          </LandingActions>
          {asking.box}
        </LandingNotes>
      </div>
      <FileList run={run} place="changes" unfold={isUnlanded(run)} />
    </section>
  );
});
