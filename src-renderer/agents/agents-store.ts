import { create } from 'zustand';

/** The kinds of file that the Agents screen lists. Each kind has a tab. */
export type Kind = 'agent' | 'skill' | 'command';

interface Screen {
  open: boolean;
  kind: Kind;
  /** Each tab's selected path, or `NEW_AGENT`. It is kept while the screen is closed, for when the user comes back. */
  selected: Record<Kind, string | null>;
}

export const useAgents = create<Screen>(() => ({
  open: false,
  kind: 'agent',
  selected: { agent: null, skill: null, command: null },
}));

/** Stands for the path of an agent that has no file yet. */
export const NEW_AGENT = '';

export function openAgents(): void {
  useAgents.setState({ open: true });
}

export function closeAgents(): void {
  useAgents.setState({ open: false });
}

export function selectFile(kind: Kind, path: string | null): void {
  useAgents.setState(({ selected }) => ({ selected: { ...selected, [kind]: path } }));
}

export function selectAgent(path: string | null): void {
  selectFile('agent', path);
}
