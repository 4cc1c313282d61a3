import { type ReactNode, useEffect, useEffectEvent } from 'react';
import type { ConversationEntry } from '../../src-shared/conversations';
import type { SettingsState } from '../../src-shared/ipc';
import { ErrorBoundary } from '../app/error-boundary';
import { useRequest } from '../app/use-request';
import { ApprovalPrompt } from '../chat/approval-prompt';
import { Chat } from '../chat/chat';
import { Welcome } from '../chat/welcome';
import { Composer } from '../composer/composer';
import { DelegationIndicator } from '../delegation/delegation-indicator';
import { PlanReminder } from '../plan/plan-reminder';
import { PullRequestBar } from '../pull-request/pull-request-bar';
import { useWindowFocus } from '../ui/use-window-focus';
import { useTranscript } from './conversation-store';
import { Header } from './header';
import { Notices } from './notices';

export function ConversationView({ entry, file }: { entry: ConversationEntry; file: SettingsState }): ReactNode {
  const begun = useTranscript(({ items }) => items.length > 0) || entry.title !== '';
  const project = useRequest('project.status', { conversationId: entry.id }, entry.project);

  // Work can change the branch and the files, so the project's status is read again when the work is over.
  const isBusy = entry.status === 'busy';
  const reload = useEffectEvent(project.reload);
  useEffect(() => (isBusy ? () => reload() : undefined), [isBusy]);

  // The user may have changed the branch or the folder in another program while the window was in the background.
  useWindowFocus(project.reload);

  return (
    <main className="@container flex min-w-0 flex-1 flex-col">
      <Header entry={entry} branch={project.value?.branch ?? null} />
      <div className="flex min-h-0 flex-1 flex-col">
        <ErrorBoundary>{begun ? <Chat /> : <Welcome entry={entry} />}</ErrorBoundary>
      </div>
      <div className="mx-auto flex min-h-0 w-full max-w-3xl flex-col gap-2 px-4 pt-1 pb-4">
        <div className="flex flex-col-reverse gap-2 overflow-y-auto empty:hidden">
          <ApprovalPrompt />
          <Notices entry={entry} file={file} project={project.value} onProjectChange={project.reload} />
        </div>
        <PullRequestBar conversationId={entry.id} />
        <PlanReminder />
        <DelegationIndicator />
        <Composer
          entry={entry}
          defaultModel={file.settings.model}
          blocked={file.problem !== null || project.value?.exists === false}
        />
      </div>
    </main>
  );
}
