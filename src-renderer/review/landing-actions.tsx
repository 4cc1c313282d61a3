import type { MouseEvent, ReactNode } from 'react';
import { redoable } from '../../src-shared/log/record';
import { isUnlanded, isVerifying, type Run } from '../../src-shared/log/runs';
import { here } from '../app/app-store';
import { act } from '../app/bridge';
import { useTranscript } from '../conversation/conversation-store';
import { Button } from '../ui/button';
import { keepPlace } from './keep-place';
import { type LandingAction, landingActions, standingOf } from './landing-view';
import { LandSelected, OutdatedSelection } from './partial/land-selected';
import { useIsSelectionOutdated, useTicks } from './partial/selection-store';
import { openReview } from './screen/review-store';
import { undoOrAsk } from './undo-commands';

interface Props {
  run: Run;
  /** Set on a run's card, which leaves the choices that need a look at the diff to the review. */
  brief?: boolean;
  /** Set beside a diff of discarded work, where Undo would seem to take back the discard. */
  hidesUndo?: boolean;
  children?: ReactNode;
}

export function LandingActions({ run, brief = false, hidesUndo = false, children }: Props): ReactNode {
  const mayRedo = useTranscript(({ record }) => redoable(record, { runId: run.id }) !== undefined);
  const needsDiff = ['conflict', 'verify_failed', 'unjudged', 'held', 'warned'].includes(standingOf(run));
  // Beside ticked files, the other buttons would seem to act on those.
  const hasSelection = useTicks(run, ({ size }) => size > 0) && !brief;
  const isOutdated = useIsSelectionOutdated(run) && !brief && run.activity === null;
  // Discarding calls off a landing that waits in the merge queue or is being verified.
  const mayDiscard = isVerifying(run) || run.queue !== undefined;
  const actions = landingActions(run, mayRedo).filter(({ command }) => !hidesUndo || command !== 'landing.undo');
  function perform(action: LandingAction, event: MouseEvent): Promise<unknown> {
    keepPlace(event);
    if (action.command === 'landing.undo' || action.command === 'landing.redo')
      return undoOrAsk({ runId: run.id, entryId: action.entryId, redo: action.command === 'landing.redo' });
    return action.command === 'landing.land'
      ? act(action.command, { ...here(), runIds: [run.id], ...action.options })
      : act(action.command, { ...here(), runId: run.id });
  }

  return (
    <div className="flex flex-wrap gap-1.5 empty:hidden">
      {brief && (isUnlanded(run) || run.landed.length > 0) && (
        <Button variant={needsDiff ? 'plain' : 'quiet'} onClick={() => openReview({ kind: 'run', runId: run.id })}>
          {needsDiff ? 'Resolve' : 'Review'}
        </Button>
      )}
      {hasSelection && <LandSelected run={run} />}
      {isOutdated && <OutdatedSelection run={run} />}
      {!hasSelection &&
        !isOutdated &&
        !(brief && needsDiff) &&
        actions.map((action) => (
          <Button
            key={action.label}
            variant={action.primary ? 'primary' : 'plain'}
            disabled={run.activity !== null && !(mayDiscard && action.command === 'landing.discard')}
            onClick={(event) => perform(action, event)}
          >
            {action.label}
          </Button>
        ))}
      {children}
    </div>
  );
}
