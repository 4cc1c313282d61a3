import {
  Ellipsis,
  FileDiff,
  GitBranch,
  Hand,
  ListChecks,
  LoaderCircle,
  PencilLine,
  SquareTerminal,
} from 'lucide-react';
import { memo, type ReactNode } from 'react';
import type { ConversationEntry } from '../../src-shared/conversations';
import { ON_CONVERSATION } from '../app/actions';
import { hasJobs, useApp } from '../app/app-store';
import { openConversation } from '../app/navigation';
import { useDraftTitle } from '../composer/drafts';
import { IconButton } from '../ui/button';
import type { MenuRequest } from './row-menu';

const STATUSES = {
  idle: null,
  busy: { icon: LoaderCircle, word: 'Working', style: 'text-accent' },
  waiting: { icon: Hand, word: 'Waiting', style: 'text-warn' },
  review: { icon: FileDiff, word: 'Review', style: 'text-accent' },
  plan: { icon: ListChecks, word: 'Plan waits', style: 'text-warn' },
};

const HAS_JOB = { icon: SquareTerminal, word: 'Job running', style: 'text-accent' };
const HAS_TRYOUT = { ...HAS_JOB, word: 'Tryout running' };

const DRAFT = { icon: PencilLine, word: 'Draft', style: 'text-muted' };

interface Props {
  entry: ConversationEntry;
  open: boolean;
  onMenu: (request: MenuRequest) => void;
}

export const ConversationRow = memo(function ConversationRow({ entry, open, onMenu }: Props): ReactNode {
  const hasJob = useApp((app) => hasJobs(app, entry.id));
  // The open conversation's draft is in sight, and its row need not be drawn again for each key.
  const draft = useDraftTitle(open ? null : entry.id);
  const isTrying = useApp(({ jobs }) => jobs.some((job) => job.conversationId === entry.id && job.isTryout));
  const running = isTrying ? HAS_TRYOUT : HAS_JOB;
  const status = STATUSES[entry.status] ?? (hasJob ? running : draft ? DRAFT : null);
  // The open conversation has a spinner in the chat. A second one would have the whole area between them redrawn.
  const spins = entry.status === 'busy' && !open;
  const begun = entry.title !== '';
  const id = `conversation-${entry.id}`;

  return (
    <div
      className={`group/row mb-px flex ${entry.branch ? 'h-11' : 'h-8'} items-center rounded-md [content-visibility:auto] hover:bg-hover ${open ? 'bg-hover font-medium' : ''}`}
    >
      <button
        id={id}
        data-stop
        type="button"
        title={entry.title}
        aria-current={open ? 'page' : undefined}
        onClick={() => openConversation(entry.id)}
        onContextMenu={(event) => {
          event.preventDefault();
          if (begun) onMenu({ entry, left: event.clientX, top: event.clientY, opener: event.currentTarget });
        }}
        onKeyDown={({ key, metaKey }) => {
          if (begun && key === 'F2') ON_CONVERSATION.rename(entry);
          // Most Macs have no Delete key, and delete with Command and Backspace.
          if (begun && (key === 'Delete' || (key === 'Backspace' && metaKey))) ON_CONVERSATION.delete(entry);
        }}
        className="flex h-full min-w-0 flex-1 items-center gap-2 rounded-md px-2.5 text-left"
      >
        <span className="min-w-0 flex-1">
          <span className="block truncate">{entry.title || draft || 'Untitled'}</span>
          {entry.branch && (
            <span className="flex items-center gap-1 text-xs font-normal text-muted">
              <GitBranch role="img" aria-label="on the branch" className="size-3" />
              <span className="truncate">{entry.branch.name}</span>
            </span>
          )}
        </span>
        {hasJob && status !== running && (
          <SquareTerminal role="img" aria-label={running.word} className="size-3 text-accent" />
        )}
        {status && (
          <span className={`flex items-center gap-1 text-xs font-normal ${status.style}`}>
            <status.icon className={`size-3 ${spins ? 'motion-safe:animate-spin' : ''}`} />
            {status.word}
          </span>
        )}
      </button>
      {begun && (
        <IconButton
          icon={Ellipsis}
          label="Options"
          aria-haspopup="menu"
          aria-describedby={id}
          className="not-group-focus-within/row:not-group-hover/row:hidden"
          onClick={({ currentTarget }) => {
            const { left, bottom } = currentTarget.getBoundingClientRect();
            onMenu({ entry, left, top: bottom, opener: document.getElementById(id) ?? currentTarget });
          }}
        />
      )}
    </div>
  );
});
