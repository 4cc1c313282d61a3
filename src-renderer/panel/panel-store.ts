import { create } from 'zustand';

export type PanelTab = 'Subagents' | 'Changes' | 'Log';

/** The Log tab is filtered by one of these two values, or by a run's id. */
export const EVERYONE = 'everyone';
export const MAIN_AGENT = 'main';

/** Matches a window that is wide enough for the sidebar, the chat and the panel together. */
export const ROOMY = '(min-width: 1120px)';

interface PanelStore {
  open: boolean;
  tab: PanelTab;
  /** Runs whose cards are open. */
  expanded: ReadonlySet<string>;
  /** Runs that the user has asked to see, which show even if they were cleared. */
  recalled: ReadonlySet<string>;
  /** A run or a group that the open tab has yet to scroll to. */
  sought: string | null;
  logFilter: string;
}

const FRESH = { expanded: new Set<string>(), recalled: new Set<string>(), sought: null, logFilter: EVERYONE };

export const usePanel = create<PanelStore>(() => ({ open: false, tab: 'Subagents', ...FRESH }));

/** Holds what the panel showed of each conversation that the user has left. */
const left = new Map<string, Pick<PanelStore, 'expanded' | 'recalled' | 'logFilter'>>();

export function switchPanel(fromId: string | null, toId: string): void {
  const { expanded, recalled, logFilter } = usePanel.getState();
  if (fromId !== null) left.set(fromId, { expanded, recalled, logFilter });
  usePanel.setState({ ...FRESH, ...left.get(toId) });
}

export function togglePanel(): void {
  usePanel.setState(({ open }) => ({ open: !open }));
}

export function showTab(tab: PanelTab): void {
  usePanel.setState({ open: true, tab });
}

export function openPanelIfRoomy(): void {
  if (!usePanel.getState().open && matchMedia(ROOMY).matches) showTab('Subagents');
}

export function toggleCard(runId: string): void {
  usePanel.setState(({ expanded }) => ({ expanded: expanded.symmetricDifference(new Set([runId])) }));
}

/** Opens a run's card, and closes the cards of the runs in `instead`. */
export function showCard(runId: string, instead: readonly string[] = []): void {
  usePanel.setState(({ expanded }) => ({ expanded: expanded.difference(new Set(instead)).add(runId) }));
  showRuns([runId], runId);
}

/** Brings runs into the panel, and scrolls to one of them or to their group. */
export function showRuns(runIds: readonly string[], sought: string): void {
  usePanel.setState(({ recalled }) => ({
    open: true,
    tab: 'Subagents',
    recalled: recalled.union(new Set(runIds)),
    sought,
  }));
}

/** Closes these runs' cards, and stops showing the cleared runs that were recalled. Other cards stay as they are. */
export function dismissCards(runIds: readonly string[]): void {
  usePanel.setState(({ expanded }) => ({ expanded: expanded.difference(new Set(runIds)), recalled: new Set() }));
}

export function showChanges(runId: string): void {
  usePanel.setState({ open: true, tab: 'Changes', sought: runId });
}

export function showTranscript(logFilter: string): void {
  usePanel.setState({ open: true, tab: 'Log', logFilter });
}
