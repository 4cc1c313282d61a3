export interface Action {
  label: string;
  /** The key is pressed with Command on macOS, and with Control elsewhere. */
  key?: string;
  shift?: boolean;
}

const LIST = {
  newChat: { label: 'New chat', key: 'N' },
  openFolder: { label: 'Open folder…', key: 'O' },
  settings: { label: 'Settings…', key: ',' },
  agents: { label: 'Agents', key: 'A', shift: true },
  palette: { label: 'Command palette…', key: 'K' },
  search: { label: 'Search conversations', key: 'F' },
  write: { label: 'Write a message', key: 'L' },
  previous: { label: 'Previous conversation', key: '[' },
  next: { label: 'Next conversation', key: ']' },
  panel: { label: 'Show or hide the side panel', key: 'J' },
  subagents: { label: 'Show subagents', key: '1' },
  changes: { label: 'Show changes', key: '2' },
  log: { label: 'Show the log', key: '3' },
  review: { label: 'Review changes', key: 'D', shift: true },
  terminal: { label: 'Show or hide the terminal', key: 'T', shift: true },
  stop: { label: 'Stop', key: '.' },
  commit: { label: 'Commit…' },
  push: { label: 'Push and open a pull request…' },
  rename: { label: 'Rename conversation…' },
  pin: { label: 'Pin or unpin conversation' },
  exportMarkdown: { label: 'Export as Markdown…' },
  exportJson: { label: 'Export as JSON…' },
  bring: { label: 'Bring the branch into my folder…' },
  archive: { label: 'Archive or restore conversation' },
  delete: { label: 'Delete conversation…' },
  doctor: { label: 'Check this computer…' },
  showLogs: { label: 'Show logs' },
};

export type ActionId = keyof typeof LIST;

/** What the menus, the shortcuts and the palette offer. The page can carry out all of them. */
export const ACTIONS: Record<ActionId, Action> = LIST;
export const ACTION_IDS = Object.keys(ACTIONS) as ActionId[];
