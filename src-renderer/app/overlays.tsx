import { lazy, type ReactNode, Suspense } from 'react';
import { useOverlay } from './overlay-store';

const Palette = lazy(async () => ({ default: (await import('../palette/palette')).Palette }));
const RenameDialog = lazy(async () => ({ default: (await import('../sidebar/rename-dialog')).RenameDialog }));
const DeleteDialog = lazy(async () => ({ default: (await import('../sidebar/delete-dialog')).DeleteDialog }));
const UndoDialog = lazy(async () => ({ default: (await import('../review/undo-dialog')).UndoDialog }));

export function Overlays(): ReactNode {
  const overlay = useOverlay((state) => state.overlay);
  return (
    <Suspense>
      {overlay?.kind === 'palette' && <Palette />}
      {overlay?.kind === 'rename' && <RenameDialog entry={overlay.entry} />}
      {overlay?.kind === 'delete' && <DeleteDialog entry={overlay.entry} />}
      {overlay?.kind === 'undo' && <UndoDialog conversationId={overlay.conversationId} undoing={overlay.undoing} />}
    </Suspense>
  );
}
