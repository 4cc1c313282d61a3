import { GitPullRequestArrow } from 'lucide-react';
import type { ReactNode } from 'react';
import { openEntry, useApp } from '../app/app-store';
import { showOverlay } from '../app/overlay-store';
import { useTranscript } from '../conversation/conversation-store';
import { Button } from '../ui/button';

/** Opens the dialog that pushes. It shows once work has reached the folder. */
export function PullRequestButton(): ReactNode {
  const entry = useApp(openEntry);
  const hasWork = useTranscript(({ record }) => record.some(({ inProject }) => inProject));
  if (!entry || entry.scratch || !hasWork) return null;
  return (
    <Button
      icon={GitPullRequestArrow}
      aria-label="Push changes"
      title="Push, and open a pull request"
      onClick={() => showOverlay({ kind: 'pull-request', conversationId: entry.id })}
    >
      <span className="@max-3xl:hidden">Push</span>
    </Button>
  );
}
