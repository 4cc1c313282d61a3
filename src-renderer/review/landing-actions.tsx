import type { MouseEvent, ReactNode } from 'react';
import { redoable } from '../../src-shared/log/record';
import { isUnlanded, isVerifying, type Run } from '../../src-shared/log/runs';
import { here } from '../app/app-store';
import { act } from '../app/bridge';
import { useTranscript } from '../conversation/conversation-store';
import { showChanges } from '../panel/panel-store';
import { Button } from '../ui/button';
import { type LandingAction, landingActions, standingOf } from './landing-view';
import { undoOrAsk } from './undo-commands';

interface Props {
  run: Run;
  /** Set on a run's card, which leaves the choices that need a look at the diff to the Changes tab. */
  brief?: boolean;
  children?: ReactNode;
}

export function LandingActions({ run, brief = false, children }: Props): ReactNode {
  const mayRedo = useTranscript(({ record }) => redoable(record, { runId: run.id }) !== undefined);
  const needsDiff = ['conflict', 'verify_failed', 'unjudged', 'held', 'warned'].includes(standingOf(run));
  function perform(action: LandingAction, { currentTarget }: MouseEvent): Promise<unknown> {
    // The button is about to be removed, so the focus moves to its card to keep the keyboard user's place.
    currentTarget.closest<HTMLElement>('[tabindex="-1"]')?.focus({ preventScroll: true });
    if (action.command === 'landing.undo' || action.command === 'landing.redo')
      return undoOrAsk({ runId: run.id, redo: action.command === 'landing.redo' });
    return action.command === 'landing.land'
      ? act(action.command, { ...here(), runIds: [run.id], ...action.options })
      : act(action.command, { ...here(), runId: run.id });
  }

  return (
    <div className="flex flex-wrap gap-1.5 empty:hidden">
      {brief && isUnlanded(run) && (
        <Button variant={needsDiff ? 'plain' : 'quiet'} onClick={() => showChanges(run.id)}>
          {needsDiff ? 'Resolve' : 'Diff'}
        </Button>
      )}
      {!(brief && needsDiff) &&
        landingActions(run, mayRedo).map((action) => (
          <Button
            key={action.label}
            variant={action.primary ? 'primary' : 'plain'}
            disabled={run.activity !== null && !(isVerifying(run) && action.command === 'landing.discard')}
            onClick={(event) => perform(action, event)}
          >
            {action.label}
          </Button>
        ))}
      {children}
    </div>
  );
}
