import type { ReactNode } from 'react';
import { type Attachment, isImage } from '../../src-shared/attachments';
import { ProblemNotice } from '../app/problem-notice';
import { useRequest } from '../app/use-request';
import { Modal } from '../ui/modal';
import { FileDialog } from './file-dialog';
import { ImageView } from './image-view';
import { closePreview, usePreview } from './preview-store';
import { SourceView } from './source-view';

export function Preview(): ReactNode {
  const shown = usePreview((state) => state.shown);
  if (!shown) return null;
  const key = JSON.stringify(shown);
  return 'place' in shown ? <FileDialog key={key} {...shown} /> : <AttachmentDialog key={key} {...shown} />;
}

/** Shows an attachment as the model got it: the image, or the text that was read from the file. */
function AttachmentDialog(props: { conversationId: string; attachment: Attachment }): ReactNode {
  const { id, name, mimeType } = props.attachment;
  const { value, problem } = useRequest('archive.attachment', {
    conversationId: props.conversationId,
    attachmentId: id,
  });
  return (
    <Modal title={name} onClose={closePreview} className="h-200 w-4xl">
      {problem && (
        <div className="p-5">
          <ProblemNotice problem={problem} />
        </div>
      )}
      {value !== undefined &&
        (isImage(props.attachment) ? (
          <ImageView name={name} mimeType={mimeType} data={value} />
        ) : (
          <SourceView path={name} text={value} line={null} />
        ))}
    </Modal>
  );
}
