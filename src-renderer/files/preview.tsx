import type { ReactNode } from 'react';
import { AttachmentDialog } from './attachment-dialog';
import { FileDialog } from './file-dialog';
import { usePreview } from './preview-store';

export function Preview(): ReactNode {
  const shown = usePreview((state) => state.shown);
  if (!shown) return null;
  const key = JSON.stringify(shown);
  return 'place' in shown ? <FileDialog key={key} {...shown} /> : <AttachmentDialog key={key} {...shown} />;
}
