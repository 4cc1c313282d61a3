import { create } from 'zustand';
import { createJSONStorage, persist } from 'zustand/middleware';
import { FOLDER_TERMINAL, type TerminalsView } from '../../src-shared/tryouts';
import { useApp } from '../app/app-store';
import { act, call } from '../app/bridge';
import { focusMessageBox } from '../composer/message-box';

export const DOCK_ID = 'terminal-dock';
const NONE: TerminalsView = { tryouts: [], runningIn: null };

interface DockStore {
  /** The terminal that each conversation showed last, and whether its dock is open. */
  docks: Record<string, { terminalId: string; isOpen: boolean }>;
  /** The dock's height, as a percentage of the window's. */
  height: number;
}

/** This lasts as long as the window, as the terminals do, and so outlasts a reload. */
export const useDock = create<DockStore>()(
  persist(() => ({ docks: {}, height: 42 }), { name: 'dock', storage: createJSONStorage(() => sessionStorage) }),
);

/** The terminal that is to take the focus as soon as it is on screen. */
export const useFocusRequest = create<{ terminalId: string | null }>(() => ({ terminalId: null }));

const useViews = create<Record<string, TerminalsView>>(() => ({}));
let asked = 0;
let answered = 0;

/** Returns the terminals of the open conversation. */
export function useTerminals(): TerminalsView {
  const openId = useApp((app) => app.openId);
  return useViews((views) => views[openId ?? '']) ?? NONE;
}

export function useIsDockOpen(conversationId: string): boolean {
  return useDock(({ docks }) => docks[conversationId]?.isOpen ?? false);
}

export async function refreshTerminals(conversationId: string, looks = false): Promise<void> {
  const number = ++asked;
  const view = await call('tryout.list', { conversationId, looks });
  // A slow answer may tell of a tryout that a later one has seen closed.
  if (!view.ok || number < answered) return;
  answered = number;
  if (JSON.stringify(view.value) !== JSON.stringify(useViews.getState()[conversationId]))
    useViews.setState({ [conversationId]: view.value });
}

function setDock(conversationId: string, terminalId: string, isOpen: boolean): void {
  useDock.setState(({ docks }) => ({ docks: { ...docks, [conversationId]: { terminalId, isOpen } } }));
}

export function showTerminal(conversationId: string, terminalId: string, { takesFocus = true } = {}): void {
  setDock(conversationId, terminalId, true);
  if (takesFocus) useFocusRequest.setState({ terminalId });
  // A tryout's shell starts only when asked, because the user may have stopped it on purpose.
  if (terminalId === FOLDER_TERMINAL) void startShell(conversationId, terminalId);
}

export async function startShell(conversationId: string, terminalId: string): Promise<void> {
  await act('terminal.start', { conversationId, terminalId });
  await refreshTerminals(conversationId);
}

export function hideDock(conversationId: string): void {
  const hadFocus = document.getElementById(DOCK_ID)?.contains(document.activeElement);
  setDock(conversationId, useDock.getState().docks[conversationId]?.terminalId ?? FOLDER_TERMINAL, false);
  if (hadFocus) focusMessageBox();
}

export function toggleDock(): void {
  const { openId } = useApp.getState();
  if (openId === null) return;
  const { terminalId = FOLDER_TERMINAL, isOpen = false } = useDock.getState().docks[openId] ?? {};
  const isThere = useViews.getState()[openId]?.tryouts.some(({ id }) => id === terminalId);
  if (isOpen) hideDock(openId);
  else showTerminal(openId, isThere ? terminalId : FOLDER_TERMINAL);
}

/** Opens these runs' work in a tryout, and shows its terminal. */
export async function tryRuns(conversationId: string, runIds: string[]): Promise<void> {
  const opened = await act('tryout.open', { conversationId, runIds });
  await refreshTerminals(conversationId);
  // Opening can take long, and by then the user may be typing somewhere else.
  const isTyping = document.activeElement?.matches('input, textarea') ?? false;
  if (opened.ok) showTerminal(conversationId, opened.value, { takesFocus: !isTyping });
}
