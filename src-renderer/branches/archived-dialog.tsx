import { Archive, ArchiveRestore, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { ConversationEntry } from '../../src-shared/conversations';
import { useApp } from '../app/app-store';
import { act } from '../app/bridge';
import { openConversation } from '../app/navigation';
import { closeOverlay, showOverlay } from '../app/overlay-store';
import { projectName } from '../sidebar/projects';
import { Button, IconButton } from '../ui/button';
import { Modal } from '../ui/modal';

function placeOf(entry: ConversationEntry): string {
  return [projectName(entry), entry.branch?.name].filter(Boolean).join(' · ');
}

function open(id: string): void {
  closeOverlay();
  openConversation(id);
}

export function ArchivedDialog(): ReactNode {
  const [query, setQuery] = useState('');
  const entries = useApp((app) => app.conversations).filter(
    (entry) => entry.archived && `${entry.title} ${placeOf(entry)}`.toLowerCase().includes(query.trim().toLowerCase()),
  );
  return (
    <Modal title="Archived conversations" onClose={closeOverlay} className="w-xl">
      <input
        type="search"
        aria-label="Filter by title, project or branch"
        placeholder="Filter by title, project or branch"
        value={query}
        onChange={({ target }) => setQuery(target.value)}
        className="field mx-5 mt-4 shrink-0"
      />
      <ul className="min-h-24 overflow-y-auto px-3 py-3">
        {entries.map((entry) => (
          <li key={entry.id} className="flex items-center gap-1.5 rounded-lg pr-2 hover:bg-hover">
            <button
              type="button"
              onClick={() => open(entry.id)}
              className="min-w-0 flex-1 rounded-lg px-2 py-1.5 text-left"
            >
              <span className="block truncate">{entry.title}</span>
              <span className="block truncate text-xs text-muted">
                {placeOf(entry)} · {new Date(entry.updatedAt).toLocaleDateString(undefined, { dateStyle: 'medium' })}
              </span>
            </button>
            <Button
              icon={ArchiveRestore}
              onClick={async () => (await act('branch.restore', { conversationId: entry.id })).ok && open(entry.id)}
            >
              Restore
            </Button>
            <IconButton icon={Trash2} label="Delete…" onClick={() => showOverlay({ kind: 'delete', entry })} />
          </li>
        ))}
        {entries.length === 0 && (
          <li className="flex items-center justify-center gap-2 py-6 text-muted">
            <Archive />
            No archived conversation matches.
          </li>
        )}
      </ul>
    </Modal>
  );
}
