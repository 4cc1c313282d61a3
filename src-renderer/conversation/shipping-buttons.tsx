import { GitCommitHorizontal, GitPullRequestArrow } from 'lucide-react';
import type { ReactNode } from 'react';
import { openEntry, useApp } from '../app/app-store';
import { showOverlay } from '../app/overlay-store';
import { Button } from '../ui/button';
import { useTranscript } from './conversation-store';

const BUTTONS = [
  { kind: 'commit', icon: GitCommitHorizontal, word: 'Commit', title: "Commit the agents' work" },
  { kind: 'pull-request', icon: GitPullRequestArrow, word: 'Push', title: 'Push, and open a pull request' },
] as const;

/** These buttons open the dialogs that commit and push. They show once work has reached the folder. */
export function ShippingButtons(): ReactNode {
  const entry = useApp(openEntry);
  const hasWork = useTranscript(({ record }) => record.some(({ inProject }) => inProject));
  if (!entry || entry.scratch || !hasWork) return null;
  return BUTTONS.map(({ kind, icon, word, title }) => (
    <Button
      key={kind}
      icon={icon}
      aria-label={`${word} changes`}
      title={title}
      onClick={() => showOverlay({ kind, conversationId: entry.id })}
    >
      <span className="@max-3xl:hidden">{word}</span>
    </Button>
  ));
}
