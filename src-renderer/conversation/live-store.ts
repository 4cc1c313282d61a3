import { useEffect } from 'react';
import { create } from 'zustand';
import type { Delta } from '../../src-shared/log/events';
import { here } from '../app/app-store';
import { act } from '../app/bridge';
import { applyDeltas, liveKey, type LiveText, NO_LIVE_TEXT } from './live-text';

export const useLive = create<LiveText>(() => NO_LIVE_TEXT);

export function useLiveText(runId: string | null, kind: Delta['kind']): string {
  return useLive(({ texts }) => texts.get(liveKey(runId, kind)) ?? '');
}

export function receiveDeltas(deltas: readonly Delta[], lastSeq: number): void {
  useLive.setState((live) => applyDeltas(live, deltas, lastSeq));
}

export function clearLive(): void {
  useLive.setState(NO_LIVE_TEXT);
}

/** A run has one entry for each component that watches it, because a card and a deliberation can both show the run. */
const watched: string[] = [];

/** Asks the main process to send a subagent's live output for as long as the calling component is mounted. */
export function useWatch(runId: string): void {
  useEffect(() => {
    const announce = (): void => void act('conversation.watch', { ...here(), runIds: [...new Set(watched)] });
    watched.push(runId);
    announce();
    return () => {
      watched.splice(watched.indexOf(runId), 1);
      announce();
    };
  }, [runId]);
}
