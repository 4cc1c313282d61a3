import type { ReactNode } from 'react';
import { create } from 'zustand';
import { persist } from 'zustand/middleware';
import type { ConversationEntry, ProjectStatus } from '../../src-shared/conversations';
import type { SettingsState } from '../../src-shared/ipc';
import { listSome } from '../../src-shared/text';
import { act } from '../app/bridge';
import { ProblemNotice } from '../app/problem-notice';
import { BranchNotice } from '../branches/branch-notice';
import { SettingsFileProblem } from '../settings/settings-file-problem';
import { Button } from '../ui/button';
import { Notice } from '../ui/notice';
import { loadConversation, useConversation } from './conversation-store';
import { ProposalNotice } from './proposal-notice';

const useDismissed = create(persist<Record<string, true>>(() => ({}), { name: 'dismissed-notices' }));

interface Props {
  entry: ConversationEntry;
  file: SettingsState;
  project: ProjectStatus | undefined;
  onProjectChange: () => void;
}

/** Shows, above the composer, the problems that block the conversation and the offers that would help it. */
export function Notices({ entry, file, project, onProjectChange }: Props): ReactNode {
  const unreadable = useConversation((state) => state.problem);
  const dismissed = useDismissed();
  const offers = project?.includeOffers ?? [];
  const offerKey = JSON.stringify([entry.project, offers]);
  const problemKey = JSON.stringify([entry.id, project?.problem]);
  const proposalKey = JSON.stringify([entry.project, 'proposal']);
  const missing = `The folder ${entry.project} is gone. If it has moved, locate it to go on.`;

  async function include(): Promise<void> {
    await act('project.include', { conversationId: entry.id, paths: offers });
    onProjectChange();
  }

  return (
    <>
      <SettingsFileProblem file={file} />
      {unreadable && <ProblemNotice problem={unreadable} onRetry={() => loadConversation(entry.id)} />}
      {project?.exists === false && <ProblemNotice problem={{ message: missing, fix: 'folder' }} />}
      {project?.exists && <BranchNotice entry={entry} onCured={onProjectChange} />}
      {project?.exists && project.problem && !dismissed[problemKey] && (
        <Notice tone="warn" onDismiss={() => useDismissed.setState({ [problemKey]: true })}>
          {project.problem}
        </Notice>
      )}
      {project?.exists && !entry.archived && !file.problem && !dismissed[proposalKey] && (
        <ProposalNotice
          entry={entry}
          settings={file.settings}
          onDismiss={() => useDismissed.setState({ [proposalKey]: true })}
        />
      )}
      {offers.length > 0 && !dismissed[offerKey] && (
        <Notice
          tone="info"
          actions={<Button onClick={include}>Add to .worktreeinclude</Button>}
          onDismiss={() => useDismissed.setState({ [offerKey]: true })}
        >
          Subagents do not get ignored files that look like secrets: {listSome(offers, 4)}. A file listed in
          .worktreeinclude is copied into each worktree, and never lands.
        </Notice>
      )}
    </>
  );
}
