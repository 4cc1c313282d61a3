import { Hand } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Answer } from '../../src-shared/log/events';
import { here } from '../app/app-store';
import { act } from '../app/bridge';
import { focusMessageBox } from '../composer/message-box';
import { useTranscript } from '../conversation/conversation-store';
import { Button } from '../ui/button';
import { describeScope, QUESTIONS } from './approval-words';
import { ChangePreview } from './change-preview';

/** The prompt sits above the composer, always in sight. It never takes the focus, so a stray Enter cannot approve. */
export function ApprovalPrompt(): ReactNode {
  const [approval, ...others] = useTranscript(({ approvals }) => approvals);
  // File tools run one at a time, so the call that asks is the latest.
  const isEdit = useTranscript(({ items }) => items.findLast((item) => item.kind === 'tool')?.name === 'edit_file');
  if (!approval) return null;
  const { id, kind, subject, reason, preview, scope } = approval;
  const forProject = kind === 'subagent-terminal';
  const answer = (answer: Answer) => async (): Promise<void> => {
    await act('conversation.answer', { ...here(), approvalId: id, answer });
    focusMessageBox();
  };

  return (
    <section
      key={id}
      aria-label="Approval"
      className="flex flex-col gap-2 rounded-xl border border-warn/40 bg-raised p-3 shadow-sm"
    >
      <p role="status" className="flex items-center gap-2 font-medium">
        <Hand className="text-warn" />
        {kind === 'change' && subject.includes('\n') ? 'Change these files?' : QUESTIONS[kind]}
        {others.length > 0 && (
          <span className="ml-auto text-xs font-normal text-muted">{others.length} more to come</span>
        )}
      </p>
      {forProject ? (
        <p className="text-muted">
          They run commands without asking, and a terminal can reach the network. Without one they still read and edit
          files. Settings can change your answer later.
        </p>
      ) : (
        <p
          tabIndex={0}
          className="max-h-[20vh] overflow-auto font-mono text-xs leading-normal wrap-anywhere whitespace-pre-wrap"
        >
          {subject}
        </p>
      )}
      {reason && <p className="text-warn">{reason}</p>}
      {preview && <ChangePreview {...preview} isExcerpt={isEdit} />}
      <div className="flex flex-wrap gap-1.5">
        <Button variant="primary" onClick={answer(forProject ? 'project' : 'once')}>
          {forProject ? 'Allow in this project' : 'Allow once'}
        </Button>
        {scope !== null && !forProject && (
          <>
            <Button onClick={answer('conversation')}>Always in this conversation</Button>
            <Button onClick={answer('project')}>Always in this project</Button>
          </>
        )}
        <Button onClick={answer('no')}>No</Button>
      </div>
      {scope !== null && !forProject && (
        <p className="text-xs wrap-anywhere text-muted">
          “Always” covers {kind === 'command' ? `commands that begin with “${scope}”` : describeScope(scope)}.
        </p>
      )}
    </section>
  );
}
