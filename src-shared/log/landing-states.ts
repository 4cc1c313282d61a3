import { listSome } from '../text';
import type { Captured, Landing, Run } from './runs';

type State = Landing['state'];

const WAITING = ['pending', 'conflict', 'verify_failed'] as const;
/** Work that was given up is kept, so it can still be landed. */
const KEPT = [...WAITING, 'discarded', 'undone'] as const;
const ANY = ['none', ...KEPT, 'landed'] as const;

/** Every way in which the landing of a run's work changes its state. The docs show this table. */
export const TRANSITIONS = {
  capture: { when: 'The run ends with new changes', from: ANY, to: ['pending'] },
  empty: { when: 'The run ends with no changes', from: ['none', ...KEPT], to: ['none', 'landed'] },
  wait: { when: 'It has to wait for you, or for other work', from: KEPT, to: ['pending'] },
  collide: { when: 'It cannot be merged', from: KEPT, to: ['conflict'] },
  fail: { when: 'Verify does not pass it', from: KEPT, to: ['verify_failed'] },
  land: { when: 'It is written to the folder', from: KEPT, to: ['landed'] },
  landPart: { when: 'You land or redo part of it', from: [...KEPT, 'landed'], to: [...WAITING, 'landed'] },
  undoPart: { when: 'You undo a part while the rest waits', from: WAITING, to: WAITING },
  discard: { when: 'You discard it, or another attempt is chosen', from: WAITING, to: ['discarded'] },
  dropFollowUp: { when: 'You discard a follow-up, or the rest of a change', from: WAITING, to: ['landed'] },
  takeUpFollowUp: { when: 'You land that after all', from: ['landed'], to: ['pending'] },
  undo: { when: 'All that it landed is undone', from: ['landed', ...WAITING], to: ['undone'] },
  redo: { when: 'You redo that', from: KEPT, to: ['landed', ...WAITING] },
} as const satisfies Record<string, { when: string; from: readonly State[]; to: readonly State[] }>;

export type Transition = keyof typeof TRANSITIONS;

export function allows(transition: Transition, from: State, to: State): boolean {
  const row: { from: readonly State[]; to: readonly State[] } = TRANSITIONS[transition];
  return row.from.includes(from) && row.to.includes(to);
}

/** Whether the run's latest landing was only part of its work, so that its change is the rest. */
export function hasLandedPart({ landed }: Pick<Run, 'landed'>): boolean {
  return landed.at(-1)?.selected !== undefined;
}

/** Returns the landing of a run whose files have just been captured. */
export function landingOfCapture({ landed }: Run, change: Captured): Landing {
  if (change.files.length === 0) return { state: landed.length > 0 ? 'landed' : 'none' };
  const warning = takesBackWarning(change);
  return warning ? { state: 'pending', warning } : { state: 'pending' };
}

export function takesBackWarning({ takesBack = [], isUnchecked }: Captured): string | undefined {
  if (takesBack.length === 0) return undefined;
  if (isUnchecked) return 'It could not be checked against your uncommitted work, so it waits for you.';
  return `It takes back work in ${listSome(takesBack)} that has not been committed, so it waits for you.`;
}

/** Corrects logs of version 1, which record a discarded follow-up as if all of the run's work were discarded. */
export function landingAsLogged({ landed }: Pick<Run, 'landed'>, landing: Landing): Landing {
  return landing.state === 'discarded' && landed.length > 0 ? { state: 'landed', followUpDiscarded: true } : landing;
}
