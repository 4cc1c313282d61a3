import { type ReactNode, useEffect, useEffectEvent } from 'react';
import { create } from 'zustand';
import type { Work } from '../../../src-shared/review';
import { here } from '../../app/app-store';
import { act } from '../../app/bridge';
import { useConversation, useTranscript } from '../../conversation/conversation-store';
import { useKeys } from '../screen/keys';
import { useReview } from '../screen/review-store';
import type { ShownChange } from '../screen/shown';
import { asReviewed } from './notes-store';

interface Look {
  version: number;
  /** The work since the last look, or null if there is none. */
  work: Work[] | null;
  isOn: boolean;
}

/** The changes that have been shown since the review was opened, by their ids. */
const useLooks = create<Record<string, Look | undefined>>(() => ({}));
useReview.subscribe(({ scope }) => scope === null && useLooks.setState({}, true));

/** Counts how often a change has been written. Landing it does not count, so the reader's view stays as it is. */
function useVersion({ id, run, work }: ShownChange): number {
  return useTranscript(({ events }) =>
    id === run?.id ? events.filter((event) => event.type === 'run_captured' && event.runId === id).length : work.length,
  );
}

/**
 * Notes that the user looks at this change. Returns the work to show in place of the whole change, null to show the
 * whole, or undefined while that is not yet known.
 */
export function useSinceLastLook(change: ShownChange): Work[] | null | undefined {
  const { id, kind, run } = change;
  const version = useVersion(change);
  const look = useLooks((looks) => looks[id]);
  const isDue = kind !== 'working' && look?.version !== version;

  const ask = useEffectEvent(async () => {
    const saw = useConversation.getState().transcript.events.at(-1)?.seq ?? 0;
    const result = await act('comments.look', { ...here(), change: asReviewed(change), saw });
    const since = result.ok ? result.value : null;
    // Work that grows while the user reads it keeps its view, and the sum of all work is nobody's rework.
    const opensOnIt = id === run?.id || (kind !== 'total' && (look?.isOn ?? true));
    const isOn = opensOnIt && since?.isNew === true;
    if (useReview.getState().scope === null || (useLooks.getState()[id]?.version ?? -1) === version) return;
    useLooks.setState({ [id]: { version, work: since?.work ?? null, isOn } });
  });
  useEffect(() => {
    if (isDue) void ask();
  }, [id, version, isDue]);

  if (kind === 'working' || version < 2) return null;
  if (isDue && (id === run?.id || !look)) return undefined;
  return look?.isOn ? look.work : null;
}

/** Switches between the whole change and what is new in it. */
export function SinceSwitch({ change: { id, kind } }: { change: ShownChange }): ReactNode {
  const look = useLooks((looks) => looks[id]);
  const show = (isOn: boolean): void => useLooks.setState({ [id]: look && { ...look, isOn } });
  useKeys({ since: () => look?.work && show(!look.isOn) });
  if (!look?.work || kind === 'working') return null;
  return (
    <div role="group" aria-label="What the diff shows" className="flex h-7 self-start rounded-md bg-hover p-0.5">
      {[true, false].map((isOn) => (
        <button
          key={String(isOn)}
          type="button"
          aria-pressed={look.isOn === isOn}
          onClick={() => show(isOn)}
          className="rounded-sm px-2 text-xs font-medium text-muted hover:text-ink aria-pressed:bg-raised aria-pressed:text-ink aria-pressed:shadow-xs"
        >
          {isOn ? 'Since your last look' : 'Whole change'}
        </button>
      ))}
    </div>
  );
}
