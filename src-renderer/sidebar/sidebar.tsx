import { Archive, Bot, FolderOpen, type LucideIcon, MessagesSquare, Settings, SquarePen } from 'lucide-react';
import { type ReactNode, useSyncExternalStore } from 'react';
import { openAgents } from '../agents/agents-store';
import { useApp } from '../app/app-store';
import { startChatBesideOpen, startChatInFolder } from '../app/navigation';
import { showOverlay } from '../app/overlay-store';
import { ROOMY, togglePanel, usePanel } from '../panel/panel-store';
import { openSettings } from '../settings/settings-store';
import { Logo } from '../ui/logo';
import { ConversationList } from './conversation-list';

const roomy = matchMedia(ROOMY);

function onRoomChange(listener: () => void): () => void {
  roomy.addEventListener('change', listener);
  return () => roomy.removeEventListener('change', listener);
}

/** In a narrow window the sidebar shrinks to its icons, to make way for the side panel. */
export function Sidebar(): ReactNode {
  const hasRoom = useSyncExternalStore(onRoomChange, () => roomy.matches);
  const slim = usePanel((state) => state.open) && !hasRoom;
  const hasArchived = useApp((app) => app.conversations.some((entry) => entry.archived));

  return (
    <nav
      aria-label="Conversations"
      className={`flex shrink-0 flex-col gap-px border-r bg-sunken px-2 pb-2 ${slim ? '' : 'w-56 2xl:w-64'}`}
    >
      <div className="flex h-12 shrink-0 items-center gap-2 px-1.75 text-base font-semibold tracking-tight">
        <Logo className="size-5" />
        {!slim && 'Muster'}
      </div>
      <Action icon={SquarePen} label="New chat" slim={slim} onClick={() => void startChatBesideOpen()} />
      <Action icon={FolderOpen} label="Open folder" slim={slim} onClick={() => void startChatInFolder()} />
      {slim ? (
        <div className="flex-1">
          <Action icon={MessagesSquare} label="Show conversations" slim onClick={togglePanel} />
        </div>
      ) : (
        <ConversationList />
      )}
      {hasArchived && (
        <Action icon={Archive} label="Archived" slim={slim} onClick={() => showOverlay({ kind: 'archived' })} />
      )}
      <Action icon={Bot} label="Agents" slim={slim} onClick={openAgents} />
      <Action icon={Settings} label="Settings" slim={slim} onClick={() => openSettings('General')} />
    </nav>
  );
}

interface ActionProps {
  icon: LucideIcon;
  label: string;
  slim: boolean;
  onClick: () => void;
}

function Action({ icon: Icon, label, slim, onClick }: ActionProps): ReactNode {
  return (
    <button
      type="button"
      title={slim ? label : undefined}
      onClick={onClick}
      className="flex h-8 shrink-0 items-center gap-2 rounded-md px-2.5 hover:bg-hover"
    >
      <Icon className="text-muted" />
      <span className={slim ? 'sr-only' : ''}>{label}</span>
    </button>
  );
}
