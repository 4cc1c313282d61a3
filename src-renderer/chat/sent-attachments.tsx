import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { type Attachment, isImage } from '../../src-shared/attachments';
import { here } from '../app/app-store';
import { useRequest } from '../app/use-request';
import { FileChip } from '../files/file-chip';
import { showPreview } from '../files/preview-store';
import { IconButton } from '../ui/button';
import { formatBytes } from '../ui/format';

interface Props {
  attachments: readonly Attachment[];
  /** With this, each attachment has a button that removes it. */
  onRemove?: (id: string) => void;
}

export function SentAttachments({ attachments, onRemove }: Props): ReactNode {
  if (!attachments.length) return null;
  return (
    <ul aria-label="Attachments" className="flex max-w-[85%] flex-wrap items-end justify-end gap-1.5">
      {attachments.map((attachment) => (
        <li key={attachment.id} className="flex max-w-52 items-start">
          <AttachmentButton attachment={attachment} />
          {onRemove && (
            <IconButton icon={X} label={`Remove ${attachment.name}`} onClick={() => onRemove(attachment.id)} />
          )}
        </li>
      ))}
    </ul>
  );
}

export function AttachmentButton({ attachment }: { attachment: Attachment }): ReactNode {
  return (
    <button
      type="button"
      onClick={() => showPreview({ attachment })}
      className="min-w-0 overflow-hidden rounded-lg border bg-sunken hover:border-edge focus-visible:outline-offset-1"
    >
      {isImage(attachment) ? (
        <Thumbnail attachment={attachment} />
      ) : (
        <span className="block pr-2">
          <FileChip name={attachment.name} detail={formatBytes(attachment.size)} />
        </span>
      )}
    </button>
  );
}

/** The thumbnail has a fixed size, so that the chat does not jump when the image arrives. */
function Thumbnail({ attachment: { id, name, mimeType } }: { attachment: Attachment }): ReactNode {
  const { value } = useRequest('archive.attachment', { ...here(), attachmentId: id });
  if (value === undefined) return <span className="block h-20 w-28 truncate p-2 text-xs text-muted">{name}</span>;
  return (
    <img
      src={`data:${mimeType};base64,${value}`}
      alt={name}
      title={name}
      decoding="async"
      className="h-20 w-28 object-cover"
    />
  );
}
