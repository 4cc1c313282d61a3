import type { ReactNode } from 'react';
import { PHASES } from '../../src-shared/log/phases';
import { here } from '../app/app-store';
import { act } from '../app/bridge';
import { restoreDraft } from '../composer/drafts';
import { SendBox, useHasTyped } from '../ui/send-box';
import type { DeliberationItem } from './fold-deliberation';
import { Point } from './phase-columns';
import type { Phase } from './phases';

export function AddPoint({ item, phases }: { item: DeliberationItem; phases: readonly Phase[] }): ReactNode {
  const boxId = `point:${item.id}`;
  const hasTyped = useHasTyped(boxId);
  const open = !item.ended && !phases.some(({ title, runs }) => title === PHASES.answer && runs.length > 0);
  const waiting = item.points.slice(phases.flatMap(({ points }) => points).length);
  if (!open && !hasTyped && !waiting.length) return null;

  async function send(text: string): Promise<boolean> {
    if (open) return (await act('deliberation.addPoint', { ...here(), deliberationId: item.id, text })).ok;
    // A point that came too late is moved to the message box, so that it is not lost.
    restoreDraft(here().conversationId, text);
    return true;
  }

  return (
    <div className="flex flex-col gap-2 p-2">
      {waiting.map((point) => (
        <Point
          key={point.seq}
          label={open ? 'Your point, to be taken up next' : 'Your point, not taken up'}
          text={point.text}
        />
      ))}
      {(open || hasTyped) && (
        <SendBox
          id={boxId}
          label="Add a point"
          action={open ? 'Add a point' : 'Debate over: use as a message'}
          placeholder="Something that they should weigh…"
          onSend={send}
        />
      )}
    </div>
  );
}
