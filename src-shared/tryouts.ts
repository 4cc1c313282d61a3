import type { LogEvent } from './log/events';
import type { Run } from './log/runs';

/** Stands for the terminal of the conversation's own folder, where a tryout's id would stand for that tryout's. */
export const FOLDER_TERMINAL = 'folder';

/** The rule by which an edit finds its change, in a tryout of several runs. */
export const SHARING_RULE =
  'Each edit joins the change that is nearest to it: by line in a file that they change, and otherwise by folder.';

export interface TerminalSize {
  cols: number;
  rows: number;
}

/** What a terminal has printed. Pass `end` to the next read. */
export interface Printed {
  text: string;
  end: number;
  /** This is set when `text` draws the whole screen anew, at this size. */
  redraws?: TerminalSize;
}

/** Edits that are saved in a tryout's folder, and are not part of a change yet. */
export interface WaitingEdits {
  runId: string;
  paths: string[];
  /** `busy` means that the run is at work or landing. With `overlap`, the same lines have changed elsewhere. */
  cause: 'busy' | 'overlap';
}

/** A lasting copy of the conversation's folder with pending work merged in, as the window shows it. */
export interface TryoutView {
  id: string;
  runIds: string[];
  /** This is null when the folder is gone. */
  dir: string | null;
  isRunning: boolean;
  /** Whether a run's change is no longer the one that the folder has. */
  isOutdated: boolean;
  isConfined: boolean;
  /** Sentences that say what confines the terminal, and how it differs from the user's own. */
  confinement: string[];
  /** The addresses on which the terminal's own programs serve. */
  addresses: string[];
  waiting: WaitingEdits[];
  /** Why the folder's edits could not be read or saved. They are still in the folder. */
  problem: string | null;
}

export interface TerminalsView {
  tryouts: TryoutView[];
  /** Where the shell of the conversation's own folder was started, or null if it is not running. */
  runningIn: string | null;
}

/** Returns the files of a run's latest change that the user has edited in a tryout. */
export function editedByUser({ id, change, landed }: Run, events: readonly LogEvent[]): string[] {
  const edits = events.flatMap((event) => (event.type === 'tryout_edited' && event.runId === id ? event : []));
  // A file that has landed since the edit is in the latest change for another reason.
  const isNews = (path: string, at: number): boolean =>
    !landed.some(({ seq, files }) => seq > at && files.some((file) => file.path === path));
  const edited = new Set(edits.flatMap(({ paths, seq }) => paths.filter((path) => isNews(path, seq))));
  return (change?.files ?? []).flatMap(({ path }) => (edited.has(path) ? path : []));
}
