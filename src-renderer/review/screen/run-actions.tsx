import { type ReactNode, useRef } from 'react';
import { awaitsReview, landedInProject, type Run } from '../../../src-shared/log/runs';
import { here } from '../../app/app-store';
import { act } from '../../app/bridge';
import { Button } from '../../ui/button';
import { DOUBLE_MS } from '../../ui/double-press/aim';
import { LandingActions } from '../landing-actions';
import { standingOf } from '../landing-view';
import { landTicks } from '../partial/land-selected';
import { useIsSelectionOutdated, useTicks } from '../partial/selection-store';
import { undoOrAsk } from '../undo-commands';
import { useKeys } from './keys';
import type { ShownChange } from './shown';

/** Land, Discard and Undo, as buttons and as keys. No key lands work that is held back: that takes a button. */
export function RunActions({ run, change }: { run: Run; change: ShownChange }): ReactNode {
  const ticks = useTicks(run, (all) => all);
  const isOutdated = useIsSelectionOutdated(run);
  const isWaiting = change.kind === 'pending' && run.activity === null;
  const mayUndo = change.kind === 'landed' && landedInProject(run).length > 0;
  const undo = (): Promise<void> => undoOrAsk({ runId: run.id });
  const landPressedAt = useRef(-Infinity);

  function land(): unknown {
    // By the second of two strokes a part may have landed, and that stroke would land the rest.
    const isDouble = performance.now() - landPressedAt.current < DOUBLE_MS;
    landPressedAt.current = performance.now();
    if (!isWaiting || isOutdated || isDouble) return undefined;
    if (ticks.size === 0) return standingOf(run) === 'pending' && act('landing.land', { ...here(), runIds: [run.id] });
    return landTicks(run, ticks);
  }
  useKeys({
    land,
    discard: () => isWaiting && awaitsReview(run) && act('landing.discard', { ...here(), runId: run.id }),
    undo: () => mayUndo && undo(),
  });

  if (change.id === run.id) return <LandingActions run={run} hidesUndo={change.kind === 'given_up'} />;
  return mayUndo && <Button onClick={undo}>Undo</Button>;
}
