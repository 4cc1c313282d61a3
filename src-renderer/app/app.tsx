import { FlaskConical } from 'lucide-react';
import type { ReactNode } from 'react';
import { AgentsScreen } from '../agents/agents-screen';
import { useAgents } from '../agents/agents-store';
import { ArchiveDialog } from '../branches/archive-dialog';
import { ArchivedDialog } from '../branches/archived-dialog';
import { BringDialog } from '../branches/bring-dialog';
import { CommitDialog } from '../commit/commit-dialog';
import { ConversationView } from '../conversation/conversation-view';
import { Preview } from '../files/preview';
import { Palette } from '../palette/palette';
import { usePanel } from '../panel/panel-store';
import { SidePanel } from '../panel/side-panel';
import { PushDialog } from '../pull-request/push-dialog';
import { ReviewScreen } from '../review/screen/review-screen';
import { useReview } from '../review/screen/review-store';
import { UndoDialog } from '../review/undo-dialog';
import { SettingsDialog } from '../settings/settings-dialog';
import { useSettings } from '../settings/settings-store';
import { Setup } from '../setup/setup';
import { DeleteDialog } from '../sidebar/delete-dialog';
import { RenameDialog } from '../sidebar/rename-dialog';
import { Sidebar } from '../sidebar/sidebar';
import { Dock } from '../tryout/dock';
import { openEntry, useApp } from './app-store';
import { ErrorBoundary } from './error-boundary';
import { useOverlay } from './overlay-store';
import { ProblemNotice } from './problem-notice';
import { useShortcuts } from './shortcuts';
import { Toasts } from './toasts';

export function App(): ReactNode {
  const entry = useApp(openEntry);
  const banner = useApp((state) => state.banner);
  const failure = useApp((state) => state.failure);
  const file = useSettings((state) => state.file);
  const settingsTab = useSettings((state) => state.tab);
  const panelOpen = usePanel((state) => state.open);
  const agentsOpen = useAgents((state) => state.open);
  const isReviewing = useReview((state) => state.scope !== null);
  useShortcuts();

  if (failure) {
    return (
      <main className="mx-auto mt-24 max-w-lg">
        <ProblemNotice problem={failure} onRetry={() => location.reload()} />
      </main>
    );
  }
  if (!file) return null;

  const needsSetup = !file.problem && !file.settings.model && !entry?.model && !entry?.title;
  return (
    <div className="flex h-screen flex-col">
      {banner && (
        <aside
          aria-label="Banner"
          className="flex items-center justify-center gap-2 border-b bg-accent-wash px-4 py-1 text-xs font-medium text-accent"
        >
          <FlaskConical />
          {banner}
        </aside>
      )}
      <div className="relative flex min-h-0 flex-1">
        <div className={`flex min-w-0 flex-1 ${isReviewing ? 'invisible' : ''}`}>
          <Sidebar />
          <ErrorBoundary key={needsSetup ? 'setup' : `chat:${entry?.id}`}>
            {needsSetup ? <Setup /> : entry && <ConversationView entry={entry} file={file} />}
          </ErrorBoundary>
          {panelOpen && !needsSetup && (
            <ErrorBoundary key={`panel:${entry?.id}`}>
              <SidePanel />
            </ErrorBoundary>
          )}
        </div>
        <ReviewScreen />
      </div>
      {entry && <Dock key={entry.id} entry={entry} />}
      {settingsTab && <SettingsDialog tab={settingsTab} file={file} />}
      <Overlays />
      {agentsOpen && <AgentsScreen />}
      <Preview />
      <Toasts />
    </div>
  );
}

function Overlays(): ReactNode {
  const overlay = useOverlay((state) => state.overlay);
  return (
    <>
      {overlay?.kind === 'palette' && <Palette />}
      {overlay?.kind === 'rename' && <RenameDialog entry={overlay.entry} />}
      {overlay?.kind === 'archive' && <ArchiveDialog entry={overlay.entry} />}
      {overlay?.kind === 'archived' && <ArchivedDialog />}
      {overlay?.kind === 'bring' && <BringDialog entry={overlay.entry} />}
      {overlay?.kind === 'delete' && <DeleteDialog entry={overlay.entry} />}
      {overlay?.kind === 'commit' && <CommitDialog conversationId={overlay.conversationId} />}
      {overlay?.kind === 'pull-request' && <PushDialog conversationId={overlay.conversationId} />}
      {overlay?.kind === 'undo' && <UndoDialog conversationId={overlay.conversationId} undoing={overlay.undoing} />}
    </>
  );
}
