import type { ReactNode } from 'react';
import { Palette } from '../palette/palette';
import { UndoDialog } from '../review/undo-dialog';
import { DeleteDialog } from '../sidebar/delete-dialog';
import { RenameDialog } from '../sidebar/rename-dialog';
import { useOverlay } from './overlay-store';

export function Overlays(): ReactNode {
  const overlay = useOverlay((state) => state.overlay);
  return (
    <>
      {overlay?.kind === 'palette' && <Palette />}
      {overlay?.kind === 'rename' && <RenameDialog entry={overlay.entry} />}
      {overlay?.kind === 'delete' && <DeleteDialog entry={overlay.entry} />}
      {overlay?.kind === 'undo' && <UndoDialog conversationId={overlay.conversationId} undoing={overlay.undoing} />}
    </>
  );
}
