import { GitCommitHorizontal } from 'lucide-react';
import type { ReactNode } from 'react';
import { openEntry, useApp } from '../app/app-store';
import { showOverlay } from '../app/overlay-store';
import { useTranscript } from '../conversation/conversation-store';
import { Button } from '../ui/button';

/** Opens the commit dialog. It shows once work has reached the folder. */
export function CommitButton(): ReactNode {
  const entry = useApp(openEntry);
  const hasWork = useTranscript(({ record }) => record.some(({ inProject }) => inProject));
  if (!entry || entry.scratch || !hasWork) return null;
  return (
    <Button
      icon={GitCommitHorizontal}
      aria-label="Commit changes"
      title="Commit the agents' work"
      onClick={() => showOverlay({ kind: 'commit', conversationId: entry.id })}
    >
      <span className="@max-3xl:hidden">Commit</span>
    </Button>
  );
}
