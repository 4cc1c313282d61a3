import { type ReactNode, useState } from 'react';
import type { ConversationEntry } from '../../src-shared/conversations';
import { act } from '../app/bridge';
import { closeOverlay } from '../app/overlay-store';
import { Button } from '../ui/button';
import { Modal } from '../ui/modal';
import { handleSubmit } from '../ui/submit';

export function RenameDialog({ entry }: { entry: ConversationEntry }): ReactNode {
  const [title, setTitle] = useState(entry.title);

  async function save(): Promise<void> {
    if ((await act('conversation.update', { conversationId: entry.id, title })).ok) closeOverlay();
  }

  return (
    <Modal title="Rename conversation" onClose={closeOverlay} className="w-md">
      <form className="flex flex-col gap-4 px-5 py-4" onSubmit={handleSubmit(save)}>
        <input
          aria-label="Title"
          maxLength={200}
          value={title}
          onChange={(event) => setTitle(event.target.value)}
          className="field"
        />
        <div className="flex justify-end gap-2">
          <Button large onClick={closeOverlay}>
            Cancel
          </Button>
          <Button large type="submit" variant="primary" disabled={!title.trim()}>
            Rename
          </Button>
        </div>
      </form>
    </Modal>
  );
}
