import { type ReactNode, useState } from 'react';
import { closeOverlay } from '../app/overlay-store';
import { ProblemNotice } from '../app/problem-notice';
import { useRequest } from '../app/use-request';
import { Modal } from '../ui/modal';
import { useWindowFocus } from '../ui/use-window-focus';
import { PushForm } from './push-form';

export function PushDialog({ conversationId }: { conversationId: string }): ReactNode {
  const [remote, setRemote] = useState<string>();
  const { value, problem, reload } = useRequest('pullRequest.preview', { conversationId, remote });
  // The cure for most problems lies in another program.
  useWindowFocus(reload);
  return (
    <Modal title="Push and pull request" onClose={closeOverlay} className="w-2xl">
      {value ? (
        <PushForm key={value.branch} conversationId={conversationId} preview={value} onRemote={setRemote} />
      ) : (
        <div className="px-5 py-4">
          {problem ? (
            <ProblemNotice problem={problem} onRetry={reload} />
          ) : (
            <p className="text-muted">Reading the repository…</p>
          )}
        </div>
      )}
    </Modal>
  );
}
