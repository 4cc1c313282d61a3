import type { ReactNode } from 'react';
import type { ConversationEntry } from '../../src-shared/conversations';
import { archive } from './archiving';
import { LossesDialog, Named } from './losses-dialog';

export function ArchiveDialog({ entry }: { entry: ConversationEntry }): ReactNode {
  const ofBranch = entry.branch
    ? ` Its worktree is removed. The branch ${entry.branch.name} and its commits stay.`
    : '';
  return (
    <LossesDialog
      entry={entry}
      verb="Archive"
      about={`“${entry.title}” leaves the list, and can be restored from Archived.${ofBranch}`}
      act={(accepted) => archive(entry, accepted)}
      warnings={({ worktree, unlanded }) => (
        <>
          <Named tone="warn" names={worktree?.uncommitted}>
            This work is not committed, so the branch does not have it. It comes back only if you restore the
            conversation.
          </Named>
          <Named tone="info" names={unlanded}>
            This work has not landed. It is kept, and can land after you restore the conversation.
          </Named>
        </>
      )}
    />
  );
}
