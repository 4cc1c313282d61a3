import type { ReactNode } from 'react';
import { type Attachment, isImage } from '../../src-shared/attachments';
import { AttachmentButton } from '../chat/sent-attachments';

/** Shows the images that a model was given with a message or a tool's result. */
export function AttachedImages({ attachments = [] }: { attachments: readonly Attachment[] | undefined }): ReactNode {
  const images = attachments.filter(isImage);
  if (images.length === 0) return null;
  return (
    <ul aria-label="Images" className="flex flex-wrap gap-1.5">
      {images.map((image) => (
        <li key={image.id} className="flex">
          <AttachmentButton attachment={image} />
        </li>
      ))}
    </ul>
  );
}
