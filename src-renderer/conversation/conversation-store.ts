import { create } from 'zustand';
import type { Push } from '../../src-shared/ipc';
import type { LogEvent } from '../../src-shared/log/events';
import type { Problem } from '../../src-shared/problem';
import { call } from '../app/bridge';
import { openPanelIfRoomy } from '../panel/panel-store';
import { foldTranscript } from './fold-transcript';
import { clearLive, receiveDeltas } from './live-store';
import { EMPTY_TRANSCRIPT, type Transcript } from './transcript';

type Frame = Extract<Push, { type: 'frame' }>;

export const useConversation = create<{ transcript: Transcript; problem: Problem | null }>(() => ({
  transcript: EMPTY_TRANSCRIPT,
  problem: null,
}));

export function useTranscript<Part>(select: (transcript: Transcript) => Part): Part {
  return useConversation((state) => select(state.transcript));
}

let feed: { id: string; take: (frame: Frame) => void } | null = null;

export function receiveFrame(frame: Frame): void {
  if (frame.conversationId === feed?.id) feed.take(frame);
}

let loading = Promise.resolve();

export function loadConversation(id: string): void {
  loading = load(id);
}

export function whenLoaded(): Promise<void> {
  return loading;
}

async function load(id: string): Promise<void> {
  const early: Frame[] = [];
  const own = { id, take: (frame: Frame): void => void early.push(frame) };
  feed = own;
  useConversation.setState({ transcript: EMPTY_TRANSCRIPT, problem: null });
  clearLive();

  const opened = await call('conversation.open', { conversationId: id });
  if (feed !== own) return;
  if (!opened.ok) return useConversation.setState({ problem: opened.problem });

  useConversation.setState({ transcript: foldTranscript(EMPTY_TRANSCRIPT, JSON.parse(opened.value) as LogEvent[]) });
  own.take = ({ events, deltas }) => {
    const before = useConversation.getState().transcript;
    const transcript = foldTranscript(before, events);
    if (transcript !== before) useConversation.setState({ transcript });
    if (deltas.length) receiveDeltas(deltas, transcript.events.at(-1)?.seq ?? 0);
    if (!before.runs.size && transcript.runs.size) openPanelIfRoomy();
  };
  early.forEach(own.take);
}
