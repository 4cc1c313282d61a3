import { type ReactNode, useState } from 'react';
import { listLosses } from '../../src-shared/commands/branches';
import { type ConversationEntry, isBusy } from '../../src-shared/conversations';
import type { Response, Result } from '../../src-shared/ipc';
import type { Problem } from '../../src-shared/problem';
import { hasJobs, useApp } from '../app/app-store';
import { closeOverlay } from '../app/overlay-store';
import { useRequest } from '../app/use-request';
import { Button } from '../ui/button';
import { Modal } from '../ui/modal';
import { Notice } from '../ui/notice';

const MOST_LISTED = 200;

interface Props {
  entry: ConversationEntry;
  verb: string;
  /** The opening words. */
  about: string;
  /** Says what becomes of the worktree's uncommitted work, and of runs that have not landed. */
  warnings: (losses: Response<'branch.losses'>) => ReactNode;
  act: (accepted: string[]) => Promise<Result<void>>;
}

/** Asks before a conversation is archived or deleted. If more is at stake by the time of the click, it asks again. */
export function LossesDialog({ entry, verb, about, warnings, act }: Props): ReactNode {
  const isAtWork = useApp(
    (app) => hasJobs(app, entry.id) || app.conversations.some((each) => each.id === entry.id && isBusy(each)),
  );
  const { value: losses, problem, reload } = useRequest('branch.losses', { conversationId: entry.id });
  const [failure, setFailure] = useState<Problem>();
  // The dialog waits for its warnings, so that the user cannot confirm without seeing them.
  if (!losses && !problem) return null;

  async function confirm(): Promise<void> {
    const result = await act(losses?.worktree ? listLosses(losses.worktree) : []);
    if (result.ok) return closeOverlay();
    setFailure(result.problem);
    reload();
  }

  return (
    <Modal title={`${verb} this conversation?`} onClose={closeOverlay} className="w-lg">
      <div className="flex min-h-0 flex-col gap-3 overflow-y-auto px-5 pt-4 *:shrink-0">
        <p className="wrap-anywhere">
          {about}
          {isAtWork && ' The work under way will be stopped.'}
        </p>
        {(failure ?? problem) && <Notice tone="bad">{(failure ?? problem)?.message}</Notice>}
        {losses && warnings(losses)}
        <Named tone="warn" names={losses?.worktree?.ignored}>
          Git ignores these files, which were made or changed on the branch. They will be lost.
        </Named>
        <Named tone="warn" names={losses?.worktree?.stranded}>
          These commits are on no branch, and will be lost.
        </Named>
      </div>
      <div className="flex justify-end gap-2 px-5 py-4">
        <Button large autoFocus onClick={closeOverlay}>
          Cancel
        </Button>
        <Button large variant="primary" onClick={confirm}>
          {verb}
        </Button>
      </div>
    </Modal>
  );
}

interface NamedProps {
  tone: 'warn' | 'info';
  names: readonly string[] | undefined;
  children: ReactNode;
}

/** A notice about some files or runs, which it lists. It shows nothing if there are none. */
export function Named({ tone, names = [], children }: NamedProps): ReactNode {
  if (names.length === 0) return null;
  return (
    <Notice tone={tone}>
      {children}
      <ul className="mt-1.5 max-h-24 overflow-y-auto font-mono text-xs text-muted">
        {names.slice(0, MOST_LISTED).map((name, index) => (
          <li key={index}>{name}</li>
        ))}
        {names.length > MOST_LISTED && <li>and {names.length - MOST_LISTED} more</li>}
      </ul>
    </Notice>
  );
}
